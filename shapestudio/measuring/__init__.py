"""From outlines and landmarks to numbers: sizes, named distances and angles, and the shape space."""
