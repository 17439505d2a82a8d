"""The Measure page: sizes, landmarks and the shape space."""
