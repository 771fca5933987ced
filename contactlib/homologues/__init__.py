"""From a sequence to its relatives."""
