"""The parts of the Annotate page's inspector. Each is a `Panel` in a file of its own, which the inspector lists."""
