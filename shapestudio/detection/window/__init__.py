"""The kAS window detector."""
