"""Ways in: the command line, and helpers for notebooks."""
