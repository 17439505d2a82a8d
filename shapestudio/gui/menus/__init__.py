"""The commands that open, import and export files."""
