"""Learning, for several classes together, where their objects are and how they look."""
