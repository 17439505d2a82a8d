"""Widgets and dialogs that every page uses."""
