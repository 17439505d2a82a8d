"""Which of a data set's objects are likely to be wrong, and why."""
