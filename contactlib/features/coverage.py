"""Which columns of an alignment belong to the family, and which to a tag, a linker or a fusion partner."""

import numpy as np

from contactlib.types import GAP, Alignment, Bools, Ints

STRETCH = 10  # columns: the ragged ends of an ordinary family are shorter
STRAY_SHARE = 0.02


def homologues_by_column(alignment: Alignment) -> Ints:
    """(L,) how many rows have a residue in each column, the query and its repeats aside."""
    codes = alignment.codes
    return (codes != GAP).sum(0) - (codes == codes[0]).all(1).sum() * (codes[0] != GAP)


def family_columns(alignment: Alignment, stray_share: float = STRAY_SHARE) -> Bools:
    """(L,) False in each stretch of ten or more columns that only the query and stray rows have.

    Strays are a row or two, or ``stray_share`` of the rows, as long as they are a minority.

    Examples
    --------
    >>> tagged = Alignment.from_rows(["MHHHHHHSSGKVLW", "----------RVLF"])
    >>> tagged.take_columns(np.flatnonzero(family_columns(tagged))).rows
    ['KVLW', 'RVLF']
    """
    counts = homologues_by_column(alignment)
    bare = (counts <= max(2, stray_share * counts.max())) & (2 * counts < counts.max())
    runs = np.cumsum(~bare)  # the columns of one stretch share a number
    return ~bare | (np.bincount(runs, bare)[runs] < STRETCH)
