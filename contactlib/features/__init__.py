"""Meff, and all else that is computed from an alignment."""
