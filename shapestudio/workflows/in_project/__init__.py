"""What the window asks of an open project.

The core is slow to import, so these modules import it inside their functions, which run on a job's thread.
"""
