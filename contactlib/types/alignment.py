"""A multiple sequence alignment."""

from __future__ import annotations

import html
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from contactlib.types.alphabet import GAP, SYMBOLS, clean_sequence, encode
from contactlib.types.errors import ContactlibError

N_ROWS = 500  # that an alignment is judged by: more would not change the verdict


@dataclass(frozen=True, eq=False, repr=False)
class Alignment:
    """Homologues of a query, one column for each of its residues.

    Attributes
    ----------
    query
        The sequence whose contacts are wanted. It is row 0.
    codes
        (N, L) indices into ``ARNDCQEGHILKMFPSTWYV-``. Any other letter is stored as a gap.
    name
        What to call the protein in files and plots.

    Examples
    --------
    >>> alignment = Alignment.from_rows(["MKVL", "MRV-"], name="toy")
    >>> alignment
    Alignment('toy', 2 rows x 4 columns)
    >>> alignment.take_columns([1, 3]).rows
    ['KL', 'R-']
    """

    query: str
    codes: NDArray[np.uint8]
    name: str = "query"

    @classmethod
    def from_rows(cls, rows: Sequence[str], name: str = "query") -> Alignment:
        """From rows of equal length, the first being the query, without gaps."""
        if not rows or not rows[0].isalpha():
            raise ContactlibError("the first row must be the query, in letters and without gaps")
        if any(len(row) != len(rows[0]) for row in rows):
            raise ContactlibError("the rows differ in length")
        return cls(rows[0].upper(), encode("".join(rows).upper()).reshape(len(rows), -1), name)

    @classmethod
    def from_sequence(cls, sequence: str, name: str = "query") -> Alignment:
        """The one-row alignment of a typed or pasted sequence."""
        return cls.from_rows([clean_sequence(sequence)], name)

    def __len__(self) -> int:
        return len(self.codes)

    def __repr__(self) -> str:
        return f"Alignment({self.name!r}, {len(self):,} rows x {self.length} columns)"

    def _repr_html_(self) -> str:
        shown = Alignment(self.query, self.codes[:8]).rows + ["..."] * (len(self) > 8)
        lines = [repr(self), *(row if len(row) <= 80 else f"{row[:77]}..." for row in shown)]
        return "<pre>" + html.escape("\n".join(lines)) + "</pre>"

    @property
    def length(self) -> int:
        """L, the number of columns."""
        return len(self.query)

    @property
    def rows(self) -> list[str]:
        """The rows as text."""
        letters = np.frombuffer(SYMBOLS.encode(), np.uint8)
        return [self.query, *(row.tobytes().decode() for row in letters[self.codes[1:]])]

    def take_columns(self, columns: Iterable[int]) -> Alignment:
        """The given columns, counted from 0."""
        index = list(columns)
        return Alignment("".join(self.query[i] for i in index), self.codes.take(index, axis=1), self.name)

    def subsample(self, n_rows: int, seed: int = 0) -> Alignment:
        """The query and a random choice of other rows, ``n_rows`` in all. A larger sample contains a smaller one."""
        others = 1 + np.random.default_rng(seed).permutation(len(self) - 1)[: max(n_rows - 1, 0)]
        return Alignment(self.query, self.codes[np.r_[0, np.sort(others)]], self.name)


def check_relatives(alignment: Alignment) -> None:
    """Raise if the rows match the query no better than they would match it shuffled. Thin evidence passes."""
    query, rows = alignment.codes[0], alignment.codes[1 :: len(alignment) // N_ROWS + 1]
    query, rows = query[query != GAP], rows[:, query != GAP]
    rows = rows[((rows != query) & (rows != GAP)).any(1)]  # a copy of the query proves nothing
    if not len(rows):
        return
    counts = np.stack([(rows == residue).sum(0) for residue in range(GAP)], axis=1)  # (L, 20)
    shares = counts / counts.sum()
    weights = shares.sum(1)  # (L,) a column counts as far as the rows cover it
    composition = np.bincount(query, weights, GAP)
    identity, chance = shares[np.arange(len(query)), query].sum(), shares @ composition
    variance = (shares**2 @ composition - chance**2).sum()  # of the identity to a shuffled query
    excess = max(identity - chance.sum(), 0)
    # Over n = 1 / sum(weights²) columns, real families beat chance by 0.2 - 1.3 / √n, or by three standard deviations.
    if identity < 0.2 and excess < 0.2 - 1.3 * np.linalg.norm(weights) and excess**2 < 9 * variance:
        raise ContactlibError(
            f"the rows are no relatives of the query ({identity:.0%} identical, and {chance.sum():.0%} by chance): "
            "check that the query is the right row and that the rows are aligned to it, as `contactlib search` does"
        )
    _check_one_family(alignment.codes)


def _check_one_family(codes: NDArray[np.uint8]) -> None:
    """Raise if the rows from some place on resemble each other, but neither the query nor the rows above them."""
    n = len(codes)
    sample = np.unique(np.r_[np.linspace(0, n - 1, 80), n - np.geomspace(1, n, 20)].round().astype(int))
    onehot = np.eye(GAP + 1, GAP, dtype=np.float32)[codes[sample]]  # (rows, L, 20)
    covered = onehot.sum(2)
    centred = (onehot - covered[..., None] * onehot.sum((0, 1)) / max(covered.sum(), 1)).reshape(len(sample), -1)
    # Matches beyond chance, and shared columns. Unlike @, einsum leaves no thread of BLAS spinning on another core.
    pairs = np.triu([np.einsum("ak,bk->ab", x, x) for x in (centred, covered)], 1)
    onwards = pairs[..., ::-1].cumsum(2)[..., ::-1]  # (2, rows, rows) between a row and all from another on
    sums = np.array([onwards[:, 0], np.triu(onwards, 1).sum(1), np.tril(onwards).sum(1)])
    query, above, within = sums[:, 0] / np.maximum(sums[:, 1], 1)  # identity beyond chance, for each place to cut
    enough = (sample > 1) & (sample <= n - 3) & (onwards[1, 0] >= 30 * np.arange(len(sample), 0, -1))  # rows, columns
    for k in np.flatnonzero(enough & (query < 0.07) & (above < 0.035) & (within > 0.1)):
        # A search may drift into another family near its end. A second query has no gaps.
        if sample[k] < 0.75 * n or (codes[sample[k - 1] + 1 : sample[k] + 1] != GAP).all(1).any():
            raise ContactlibError(
                f"the rows from about row {sample[k] + 1} on are another family, and no relatives of the query: "
                "if these are two alignments, give them in separate files"
            )
