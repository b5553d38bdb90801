"""Layers joined on a GPU, so that a feature map makes fewer trips through memory."""
