"""Results that take too long for a lesson: computed once by ``scripts/record.py``, and kept in the package."""

import pandas as pd

from contactlib.io.locations import RECORDED
from contactlib.io.predictions import read_prediction
from contactlib.types import Prediction, UnavailableError

PROVENANCE = ("command", "seed", "data", "hardware")


def recorded(name: str) -> pd.DataFrame:
    """A recorded table. Its ``attrs`` say which command wrote it, with what seed, data and hardware."""
    if not (path := RECORDED / f"{name}.csv").exists():
        raise UnavailableError(f"no result named {name!r} has been recorded")
    table = pd.read_csv(path)
    result = table.drop(columns=list(PROVENANCE))
    sources = {column: table[column].unique() for column in PROVENANCE}  # seeds may have been added since
    result.attrs = {column: ", then ".join(some) if len(some) > 1 else some[0] for column, some in sources.items()}
    return result


def recorded_prediction(domain: str, model: str) -> Prediction:
    """A map of one of the case studies that is too dear to compute in a lesson."""
    return read_prediction(RECORDED / f"{domain}_{model}.npz")


def published(name: str) -> pd.DataFrame:
    """One of the first paper's tables: ``table_1``, ``table_2``, ``table_3`` or ``case_studies`` (Tables 4 to 6)."""
    return pd.read_csv(RECORDED.with_name("published") / f"{name}.csv")
