"""What differs between jobs: their data, losses and evaluation."""
