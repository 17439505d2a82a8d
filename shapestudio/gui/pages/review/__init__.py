"""The Review page: all objects of the project, the most doubtful first."""
