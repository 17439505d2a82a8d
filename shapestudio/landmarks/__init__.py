"""Named landmarks, carried from a few examples to other objects, and corresponding points on outlines."""
