"""The demo: drawn scenes and sample photographs, and a project for each of the four jobs."""
