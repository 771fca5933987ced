"""What a researcher opens first: what was scored, the table of top pairs, and a script for PyMOL."""

from collections.abc import Sequence

import numpy as np

from contactlib.io.tables import write_csv
from contactlib.io.text import PathLike, write_text
from contactlib.types import Prediction, Structure
from contactlib.types.residues import CONFIDENCE_BANDS, residue_numbers

PAIR_COLUMNS = ("i", "j", "residue_i", "residue_j", "score", "probability", "expected_distance", "native_distance")
VIEW_HEADER = "# Open this in PyMOL. contactlib wrote it, and a rerun replaces it."


def describe_native(native: Structure) -> str:
    """Which chain is scored against, how much of the query it has, and whether it has copies."""
    chain = "" if native.chain is None else f", chain {native.chain or '(blank)'}"
    text = f"Native: {native.name}{chain}, {native.resolved.sum()} of {len(native)} residues matched"
    if native.copies:
        text += f"\nOther chains match too ({', '.join(native.copies)}): contacts between the copies count as wrong"
    return text


def write_pairs(prediction: Prediction, native: Structure | None, path: PathLike) -> None:
    """Write the best 3L pairs that are 6 or more apart. What is not known is left empty."""
    i, j = prediction.top(3 * len(prediction))
    numbers, letters = np.array(residue_numbers(prediction)), np.array(list(prediction.sequence))
    unknown = np.full(len(i), np.nan)
    probability = unknown if prediction.probabilities is None else prediction.probabilities[i, j]
    true, expected = unknown if native is None else native.distances()[i, j], unknown
    if prediction.distances is not None and (edges := prediction.distance_edges) is not None:
        centres = np.r_[edges[0], (edges[:-1] + edges[1:]) / 2, edges[-1]]  # an open-ended class counts as its edge
        expected = (centres[:, None] * prediction.distances[:, i, j]).sum(0)
    measures = [
        ["" if np.isnan(value) else format(value, form) for value in values]
        for values, form in ((prediction.scores[i, j], ".6g"), (probability, ".4f"), (expected, ".2f"), (true, ".2f"))
    ]
    write_csv(path, [PAIR_COLUMNS, *zip(numbers[i], numbers[j], letters[i], letters[j], *measures, strict=True)])


def write_view(models: Sequence[Structure], prediction: Prediction | None, path: PathLike) -> None:
    """Write a script that shows the first model, coloured by confidence, with the best L/2 long-range pairs."""
    lines = [VIEW_HEADER, "/import os, pymol; here = os.path.dirname(pymol.__script__)"]
    lines += [f'/cmd.load(os.path.join(here, "model_{k}.pdb"), "model_{k}")' for k in range(1, len(models) + 1)]
    lines += ["dss model_*", "as cartoon, model_*", "disable model_*", "enable model_1", "bg_color white"]
    lines += [f"align model_{k} and name CA, model_1, quiet=1" for k in range(2, len(models) + 1)]
    if models[0].confidence is not None:
        lines += [f"color 0x{colour[1:]}, model_* and not b < {low}" for low, colour, _ in CONFIDENCE_BANDS]
        lines.append('/print("Confidence: dark blue over 90, light blue 70-90, yellow 50-70, orange under 50")')
    numbers = [number.replace("-", r"\-") for number in residue_numbers(models[0])]  # a bare minus makes a range
    atoms = [f"model_1 and name CA and resi {number}" for number in numbers]
    for i, j in zip(*prediction.top(len(prediction) // 2, 24), strict=True) if prediction else ():
        lines.append(f"distance pairs, {atoms[i]}, {atoms[j]}, label=0")
    write_text(path, "\n".join([*lines, "set dash_color, grey40", "orient model_1", "zoom model_1, complete=1", ""]))
