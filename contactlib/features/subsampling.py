"""Shallower alignments of the same structure, to train on."""

import numpy as np

from contactlib.types import Alignment
from contactlib.types.alphabet import GAP, SYMBOLS

_CLOSE = 0.4  # the share of the query's residues that a row must have, to be trusted to fold alike


def shallower(alignment: Alignment, seed: int) -> Alignment:
    """Up to half of the rows, with 1-10 as likely as 10-100, under the query or a close homologue in its place.

    The homologue's gaps are filled from the query. A new query keeps a network from knowing the chain by heart.
    """
    codes = alignment.codes
    random = np.random.default_rng([seed, *codes.shape, *codes[0]])
    depth = round(max(len(codes) / 2, 1) ** random.random())
    first = random.choice(np.flatnonzero((codes == codes[0]).mean(1) >= _CLOSE))
    others = random.permutation(np.delete(np.arange(len(codes)), first))[: depth - 1]
    row = np.where(codes[first] == GAP, codes[0], codes[first])
    query = "".join(SYMBOLS[code] for code in row).replace("-", "X")
    return Alignment(query, np.vstack([row, codes[others]]), alignment.name)
