"""Quicker forms of layers: joined on a GPU, for fewer trips through memory, or undilated."""
