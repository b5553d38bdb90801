"""Run folders, model files, and the chaining of stages."""
