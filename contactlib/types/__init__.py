"""The objects that flow through the library. NumPy only."""
