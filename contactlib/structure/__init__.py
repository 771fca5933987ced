"""The geometry of a backbone."""
