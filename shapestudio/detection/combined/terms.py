"""The names of the terms of a combined model's score."""

LOCATOR, CLOSE_UP, DINO_TERM, STANDS_OUT_TERM = LOOKS = "locator", "close-up", "DINOv2", "stands out"
"""What the locator, the small judge, the large judge and the object network say."""
SHAPE = "window", "matched points", "whole chains", "bending"
"""How well the view's template fits, and how well its shape is matched."""
PIECE, HIDDEN = "piece of another", "partly hidden"
"""What its neighbours say. The second is the logits that its shape is forgiven, since they may cover some of it."""
