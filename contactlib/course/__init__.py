"""What the notebooks need around their story."""
