"""Whether an alignment's rows are relatives of its query."""

import numpy as np

from contactlib.types import GAP, Alignment, ContactlibError

N_ROWS = 500  # spread over the alignment: more would not change the verdict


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
