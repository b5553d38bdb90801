"""What a network must offer, and the pieces that any network can use."""
