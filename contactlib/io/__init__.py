"""Readers, writers and downloads. No torch."""
