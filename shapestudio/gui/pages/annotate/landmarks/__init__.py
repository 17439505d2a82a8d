"""Naming, placing, proposing and reviewing landmarks."""
