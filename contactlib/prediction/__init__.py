"""From alignments to a result folder."""
