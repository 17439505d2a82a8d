"""Widgets that show the scenes of `render`. All but `plots` load OpenCV, so import them late."""
