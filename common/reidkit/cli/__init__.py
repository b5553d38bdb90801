"""The `reid` command."""
