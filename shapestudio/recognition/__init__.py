"""Where objects are, and of which class, by their looks. The shape is then matched to each."""
