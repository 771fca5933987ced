"""Readers, writers, downloads and the corpus. No torch."""
