"""Each method of the papers, once."""
