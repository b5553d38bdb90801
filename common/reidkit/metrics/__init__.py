"""Scores for retrieval, parsing and super-resolution."""
