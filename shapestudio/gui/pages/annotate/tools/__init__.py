"""The tools of the Annotate page. Each is a `Tool` in a file of its own, which the page lists."""
