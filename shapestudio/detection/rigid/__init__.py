"""Rigid parts: their exact pose, and how they depart from their drawing. No trained network takes part."""
