"""Worse inputs than a chain has, as users bring. Each follows from the chain alone, so it can be cached."""

import numpy as np

from contactlib.types import AMINO_ACIDS, Alignment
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


def ragged(alignment: Alignment) -> Alignment:
    """No homologue in up to 30% of the columns at one end, and most rows cut down to a stretch of the chain."""
    codes, place = alignment.codes, np.linspace(0, 1, alignment.length)
    random = np.random.default_rng([*codes.shape, *codes[0]])
    spans = np.where(random.random(len(codes)) < 0.7, random.uniform(0.2, 0.7, len(codes)), 1)[:, None]
    starts = random.random(spans.shape) * (1 - spans)
    kept = (place >= starts) & (place <= starts + spans) & (abs(place - random.integers(2)) >= random.uniform(0, 0.3))
    kept[0] = True
    return Alignment(alignment.query, np.where(kept, codes, GAP), alignment.name)


def mutated(query: str) -> str:
    """With 20% to 60% of the residues drawn afresh."""
    random = np.random.default_rng(list(query.encode()))
    changed = random.random(len(query)) < random.uniform(0.2, 0.6)
    return "".join(np.where(changed, random.choice(list(AMINO_ACIDS), len(query)), list(query)))
