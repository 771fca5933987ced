"""One prediction from several of the same protein."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import mode
from typing import Any

import numpy as np

from contactlib.types import ContactlibError, Prediction
from contactlib.types.prediction import PAIR_FIELDS, RESIDUE_FIELDS


def average(predictions: Sequence[Prediction]) -> Prediction:
    """The mean of each array that all of them have, and the commonest letter of each string, the first on a tie."""
    first = predictions[0]
    check_one_query([(prediction.name, prediction.sequence) for prediction in predictions])
    if len(predictions) == 1:
        return first
    merged: dict[str, Any] = {"listed": None, "expected_precision": None, "advice": None}
    for name in PAIR_FIELDS + RESIDUE_FIELDS:
        values = [getattr(prediction, name) for prediction in predictions]
        if any(value is None or np.shape(value) != np.shape(values[0]) for value in values):
            merged[name] = None
        elif isinstance(values[0], str):
            merged[name] = "".join(map(mode, zip(*values, strict=True)))
        else:
            merged[name] = np.mean(values, axis=0)
    return replace(first, **merged)


def check_one_query(named_sequences: Sequence[tuple[str, str]]) -> None:
    """Refuse to average different proteins."""
    first, query = named_sequences[0]
    for name, sequence in named_sequences:
        if sequence != query:
            raise ContactlibError(f"{first} and {name} have different queries, so they cannot be averaged")
