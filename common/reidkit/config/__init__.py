"""Typed settings, and the YAML files and overrides that fill them. Imports no torch."""
