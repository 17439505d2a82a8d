"""A drawing as a model."""
