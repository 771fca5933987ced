"""Proteins with known structures, and recorded results."""
