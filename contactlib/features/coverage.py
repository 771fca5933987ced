"""Which columns of an alignment belong to the family, and which to a tag, a linker or a fusion partner."""

import numpy as np

from contactlib.types import GAP, Alignment, Bools, Ints

STRETCH = 10  # columns: the ragged ends of an ordinary family are shorter
LONG_STRETCH = 30


def homologues_by_column(alignment: Alignment) -> Ints:
    """(L,) how many rows have a residue in each column, the query and its repeats aside."""
    codes = alignment.codes
    return (codes != GAP).sum(0) - (codes == codes[0]).all(1).sum() * (codes[0] != GAP)


def bare_stretches(alignment: Alignment, length: int = STRETCH, share: float = 0.02) -> Bools:
    """(L,) True in each stretch of ``length`` columns or more that only the query and stray rows have.

    Strays are a row or two, or this ``share`` of the rows, as long as they are a minority.
    """
    counts = homologues_by_column(alignment)
    bare = (counts <= max(2, share * counts.max())) & (2 * counts < counts.max())
    runs = np.cumsum(~bare)  # the columns of one stretch share a number
    return bare & (np.bincount(runs, bare)[runs] >= length)


def family_columns(alignment: Alignment, share: float = 0.02) -> Bools:
    """(L,) False in the `bare_stretches`. One of 30 columns or more may have a tenth of the rows.

    Examples
    --------
    >>> tagged = Alignment.from_rows(["MHHHHHHSSGKVLW", "----------RVLF"])
    >>> tagged.take_columns(np.flatnonzero(family_columns(tagged))).rows
    ['KVLW', 'RVLF']
    """
    return ~(bare_stretches(alignment, STRETCH, share) | bare_stretches(alignment, LONG_STRETCH, 0.1))
