"""The default kind of model: shape and appearance."""
