"""Tell a map of distances, in which small is near, from one of scores."""

import numpy as np

from contactlib.types.errors import ContactlibError
from contactlib.types.geometry import Floats
from contactlib.types.prediction import MIN_SEPARATION, Prediction


def as_distances(values: Floats) -> Floats | None:
    """(L, L) in Å, from Å or nm, or None for scores. A pair filled in with 0, -1 or NaN, say, is infinitely far."""
    given = np.where(values > 0, values, np.inf)
    given = np.minimum(given, given.T)
    apart, steps = (part[(part > 0) & (part < np.inf)] for part in (np.triu(given, MIN_SEPARATION), given.diagonal(1)))
    if len(apart) < 20 or len(np.unique(values[(values < 0) & np.isfinite(values)])) > 1:
        return None
    marks = np.r_[np.median(steps) if len(steps) else np.nan, np.percentile(apart, [0, 5, 45, 50, 100])]
    unit = 10 if marks[1] < 1 < marks[4] < 5 else 1
    step, least, low, below_middle, middle, most = unit * marks
    if 3 < step < 8 < middle:  # neighbours in the chain are about 5 Å apart, and most pairs far more
        return unit * given
    # Failing that, distances start near 4 Å and are seldom so low, whereas most scores are low.
    sure = len(apart) >= 5 * len(values)
    seldom_low = low - least > (1.5 if sure else 0.8) * (middle - below_middle)
    if not (2 < least < 6 and middle > 5 and seldom_low) or middle <= step < most:
        return None
    beside = unit * given[:, 1:][np.triu(unit * given < least + 2, MIN_SEPARATION)[:, :-1]]
    if unit == 10 and ((beside > 9) & (beside < most)).sum() > len(beside) / 2:
        return None  # raw couplings may have the range of nm, but the pair next to a contact would be near too
    if not sure and np.isnan(step):
        raise ContactlibError("these may be distances: list the pairs under a line `i j distance`, or `i j score`")
    return unit * given


def closeness(distances: Floats) -> Floats:
    """A score that falls with distance, through one half at 8 Å. A distance of 0 is one that was not given."""
    return np.where(distances > 0, 1 / (1 + (distances.astype(float) / 8) ** 6), 0)


def from_map(sequence: str, values: Floats) -> Prediction:
    """The prediction that an (L, L) array of scores or of distances stands for."""
    return Prediction(sequence, values if (distances := as_distances(values)) is None else closeness(distances))
