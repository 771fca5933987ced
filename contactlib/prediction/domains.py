"""Domains: which residues they hold, how their maps go into the whole chain's, and where a map suggests cutting."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from contactlib.types import ContactlibError, Floats, Ints, Prediction
from contactlib.types.prediction import PAIR_FIELDS, RESIDUE_FIELDS


def parse_domains(domains: Sequence[str], length: int) -> list[Ints]:
    """The residues, counted from 0, of ranges that are written from 1.

    Examples
    --------
    >>> [residues.tolist() for residues in parse_domains(["1-2,6-7", "3-5"], 7)]
    [[0, 1, 5, 6], [2, 3, 4]]
    """
    parsed = []
    for text in [domains] if isinstance(domains, str) else domains:
        if not re.fullmatch(r"\s*\d+\s*-\s*\d+(\s*[,+]\s*\d+\s*-\s*\d+)*\s*", str(text)):
            raise ContactlibError(f"the domain {text!r} is not of the form 24-113 or 24-113,299-622")
        ranges = [(int(first), int(last)) for first, last in re.findall(r"(\d+)\s*-\s*(\d+)", text)]
        if not all(1 <= first <= last <= length for first, last in ranges):
            raise ContactlibError(f"the domain {text!r} does not lie within residues 1 to {length}")
        parsed.append(np.unique(np.concatenate([np.arange(first - 1, last) for first, last in ranges])))
    return parsed


def merge_domain(whole: Prediction, part: Prediction, residues: Ints) -> Prediction:
    """The whole chain's prediction, with one domain's own in place of its residues and the pairs among them.

    Neighbours across the join of a domain in two pieces keep the whole chain's values: the domain's alignment
    shows them as adjacent, which they are not.
    """
    steps = np.arange(len(residues))
    joined = (abs(steps[:, None] - steps) < 6) & (residues[:, None] - residues != steps[:, None] - steps)
    block = (..., residues[:, None], residues)
    merged = {}
    for name in PAIR_FIELDS:
        if (values := getattr(whole, name)) is not None:
            merged[name] = values.copy()
            merged[name][block] = np.where(joined, values[block], getattr(part, name))
    for name in RESIDUE_FIELDS:
        if (values := getattr(whole, name)) is not None:
            items = np.array(list(values))
            items[residues] = list(getattr(part, name))
            merged[name] = "".join(items) if isinstance(values, str) else items
    return replace(whole, **merged)


def suggest_domains(prediction: Prediction, min_size: int = 40, threshold: float = 0.12) -> list[str]:
    """Ranges such as ``["1-95,210-260", "96-209"]``, between which few contacts are predicted.

    A stretch is split from the rest when the contacts that cross, as a share of each side's own, add up to less than
    ``threshold`` (a normalised cut). Both sides are then tried again.
    """
    i, j = prediction.top(2 * len(prediction))
    weights = np.zeros(prediction.scores.shape)
    weights[i, j] = weights[j, i] = 1 if prediction.probabilities is None else prediction.probabilities[i, j]
    domains = _split(weights, np.arange(len(prediction)), min_size, threshold)
    return [as_ranges(residues) for residues in sorted(domains, key=min)]


def as_ranges(residues: Ints) -> str:
    """The reverse of `parse_domains`, for one domain."""
    runs = np.split(residues + 1, np.flatnonzero(np.diff(residues) > 1) + 1)
    return ",".join(f"{run[0]}-{run[-1]}" for run in runs)


def _split(weights: Floats, residues: Ints, min_size: int, threshold: float) -> list[Ints]:
    n = len(residues)
    totals = np.pad(weights[residues[:, None], residues].cumsum(0).cumsum(1), (1, 0))
    start, end = np.triu_indices(n + 1, min_size)
    inside = totals[end, end] - 2 * totals[start, end] + totals[start, start]
    volume = totals[end, n] - totals[start, n]
    crossing, rest = volume - inside, totals[n, n] - volume
    size = end - start
    # Each side must be a folded unit, with contacts of its own, and no piece may be a mere tail.
    allowed = (n - size >= min_size) & (volume > size / 2) & (rest > (n - size) / 2)
    allowed &= ((start == 0) | (start >= 15)) & ((end == n) | (end <= n - 15))
    cost = np.where(allowed, crossing / volume.clip(1e-9) + crossing / rest.clip(1e-9), np.inf)
    if not len(cost) or cost.min() >= threshold:
        return [residues]
    best = np.argmin(cost + 1e-6 * ((start > 0) & (end < n)))  # one cut is preferred to two
    inner = residues[start[best] : end[best]]
    outer = np.setdiff1d(residues, inner)
    return _split(weights, inner, min_size, threshold) + _split(weights, outer, min_size, threshold)
