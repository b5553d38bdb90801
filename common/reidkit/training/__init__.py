"""The one training loop and its fast path."""
