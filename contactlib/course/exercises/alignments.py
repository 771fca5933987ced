"""Lesson 3: from the text of an alignment to its weights, and a first pair of columns that vary together."""

import numpy as np

from contactlib.course.exercises.exercise import Inputs, exercise
from contactlib.course.exercises.samples import noise, protein
from contactlib.types.alphabet import SYMBOLS


@exercise(
    lambda: {f"the row {row}": (row,) for row in ("MRVggsLWDEF", "-KIL-EQ-", "mkMKvl-WE..eF")},
    {
        "a dash is a column too: keep it": (' or letter == "-"', ""),
        "a dot pads an insertion, and is no column": ('letter.isupper() or letter == "-"', "not letter.islower()"),
        "drop the lower-case letters, rather than making capitals of them": ("in row", "in row.upper()"),
    },
)
def a3m_columns(row: str) -> str:
    """One A3M row -> one character for each column of the query: its capitals and dashes, in order."""
    kept = [letter for letter in row if letter.isupper() or letter == "-"]
    return "".join(kept)


@exercise(
    lambda: {"two rows": (["ARN-", "VYWA"],), "one row": (["MKV"],), "rows with X and B": (["MXKL", "BK-L"],)},
    {
        "find() gives -1 for an unknown letter, which should count as a gap, 20": (
            "numbers.get(letter, 20)",
            "SYMBOLS.find(letter)",
        ),
        "an unknown letter should count as a gap, 20": (", 20)", ", 0)"),
    },
)
def encode(rows: list[str]) -> np.ndarray:
    """N rows of L letters -> (N, L) integers: each letter's place in SYMBOLS. Any other letter counts as a gap, 20."""
    numbers = {letter: number for number, letter in enumerate(SYMBOLS)}
    return np.array([[numbers.get(letter, 20) for letter in row] for row in rows])


def _codes() -> list[np.ndarray]:
    toy = encode(["MKVLWEEFGH", "MKVLWEEAAA", "MKVLYDDFGH", "AKILYDQF--", "AKILYDQW--", "GHSTEPPRNC"])
    return [toy, protein().alignment.codes[:40].astype(int), toy[:1]]


def _alignments(*cutoffs: float) -> Inputs:
    names = ("six toy rows", "40 real rows", "a single row")
    return {name: (codes, *cutoffs[k : k + 1]) for k, (name, codes) in enumerate(zip(names, _codes(), strict=True))}


@exercise(
    _alignments,
    {
        "divide the number of matches by the number of columns": (".mean(", ".sum("),
        "a gap matches a gap": ("(codes == row)", "((codes == row) & (row != 20))"),
    },
)
def identity_matrix(codes: np.ndarray) -> np.ndarray:
    """(N, L) codes -> (N, N) the share of columns in which two rows agree. A gap matches a gap."""
    identity = np.empty((len(codes), len(codes)))
    for n, row in enumerate(codes):
        identity[n] = (codes == row).mean(axis=1)
    return identity


@exercise(
    lambda: _alignments(0.7, 0.8, 0.7),
    {
        "rows at exactly the cut-off are neighbours": (">= cutoff", "> cutoff"),
        "a row is its own neighbour, and the diagonal has counted it already": (
            "1 / neighbours",
            "1 / (1 + neighbours)",
        ),
        "use the cutoff that you are given": (">= cutoff", ">= 0.7"),
        "the weight is one over the number of neighbours": ("1 / neighbours", "neighbours"),
    },
)
def row_weights(codes: np.ndarray, cutoff: float) -> np.ndarray:
    """(N, L) codes -> (N,) one over the number of rows, itself included, whose identity to it is cutoff or more."""
    neighbours = (identity_matrix(codes) >= cutoff).sum(axis=1)
    return 1 / neighbours


@exercise(
    lambda: {
        "two columns that swap charges": (np.array([[1.0, -1], [-1, 1], [1, -1], [-1, 1]]), np.ones(4)),
        "columns that never change": (np.array([[1.0, -1, 0]] * 5), np.ones(5)),
        "rows of unequal weight": (np.sign(noise(9, 4)), abs(noise(9))),
    },
    {
        "subtract each column's mean first": ("charges - mean", "charges"),
        "the mean is weighted too": ("shares @ charges", "charges.mean(axis=0)"),
        "to scale rows, the weights need shape (N, 1)": ("shares[:, None] * centred", "centred * shares"),
        "scale the weights so that they add up to 1": ("weights / weights.sum()", "weights"),
        "you have not used the weights": ("weights / weights.sum()", "np.ones(len(weights)) / len(weights)"),
    },
)
def charge_covariance(charges: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """(N, L) charges and (N,) row weights -> (L, L) the weighted covariance of every two columns."""
    shares = weights / weights.sum()
    mean = shares @ charges  # (L,)
    centred = charges - mean
    return centred.T @ (shares[:, None] * centred)
