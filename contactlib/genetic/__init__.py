"""The genetic-algorithm ensemble."""
