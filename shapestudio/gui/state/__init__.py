"""What the window holds and does in the background, without widgets."""
