"""Trained networks with all that they need to take raw images."""
