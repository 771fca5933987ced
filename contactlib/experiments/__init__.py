"""Benchmarks, and arms that differ in one thing."""
