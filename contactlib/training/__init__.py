"""Recipes, the training loop, and building a corpus."""
