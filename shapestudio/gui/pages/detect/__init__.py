"""The Detect page: what a model finds in an image, and how."""
