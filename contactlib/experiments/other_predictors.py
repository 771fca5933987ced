"""Score folders of other predictors' files beside one of our models."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from contactlib.datasets.casp12 import domains
from contactlib.datasets.corpus import has_split
from contactlib.datasets.folders import ATOMS_ALONE
from contactlib.datasets.recorded import recorded
from contactlib.experiments.benchmark import Proteins, benchmark, load_proteins, score
from contactlib.io.predictions import read_prediction
from contactlib.io.residue_matching import match_residues
from contactlib.io.text import PathLike, naming
from contactlib.prediction.models import Model
from contactlib.types import ContactlibError, Prediction, Protein, Structure

COVERAGE = 0.9  # of the resolved residues, which a prediction must hold so that L is much the same for all


def benchmark_predictions(
    folders: PathLike | Sequence[PathLike], proteins: Proteins = "casp12", model: Model = "raptorx", **options: Any
) -> pd.DataFrame:
    """The rows of `benchmark` for ``model``, then those of each folder. ``error`` says why a protein has no scores.

    A file's name starts with its protein's, or with a CASP domain's target: ``T0864.rr``, ``T0864-D1.mat``,
    ``T0864RR451_1`` or ``T0864/contacts.npz``. Without the corpus, our scores on ``casp12`` are the recorded ones.
    """
    paths = [Path(folders)] if isinstance(folders, str | os.PathLike) else list(dict.fromkeys(map(Path, folders)))
    if absent := [path for path in paths if not path.is_dir()]:
        raise ContactlibError(f"{absent[0]}: there is no such folder")
    targets, past = load_proteins(proteins), recorded("accuracy").query("split == 'casp12'")
    if proteins == "casp12" and not has_split("casp12") and model in list(past.model):
        ours = past[past.model == model].drop(columns="split").assign(model=f"{model} (recorded)")
    else:
        ours = benchmark(model, targets, **options)
    names = [path.resolve().name for path in paths]
    if len({*names, ours.model.iloc[0]}) <= len(names):
        names = [f"{path}/" for path in paths]
    tools = zip(paths, names, strict=True)
    rows = [_row(folder, protein, targets) | {"model": name} for folder, name in tools for protein in targets]
    return pd.concat([ours, pd.DataFrame(rows)], ignore_index=True)


def _row(folder: Path, protein: Protein, targets: Sequence[Protein]) -> dict[str, Any]:
    try:
        file, prediction = _read(folder, protein, targets)
        with naming(file):
            native = _renumbered(protein.structure, prediction.sequence)
        return score(prediction, Protein.unlabelled(protein.alignment, native), "cpu") | {"meff": np.nan}
    except ContactlibError as error:
        return {"id": protein.id, "error": str(error)}


def _read(folder: Path, protein: Protein, targets: Sequence[Protein]) -> tuple[Path, Prediction]:
    """The protein's one prediction: under its own name, or else under its target's."""
    query, whole, errors = protein.alignment.query, getattr(domains().get(protein.id), "target_sequence", None), []
    longer = tuple(other.id.lower() for other in targets if len(other.id) > len(protein.id))
    for name, sequences in {protein.id: (query, whole), **({protein.id[:5]: (whole,)} if whole else {})}.items():
        pattern, found = re.compile(rf"{re.escape(name)}(\.|_|RR\d|$)", re.IGNORECASE), {}
        for path in sorted(folder.iterdir()):
            if pattern.match(path.name) and not path.name.lower().startswith(longer):
                for sequence in (None, *filter(None, sequences)):  # a file's own sequence comes first
                    try:
                        prediction = read_prediction(path, sequence)
                        if sequence and protein.source == ATOMS_ALONE and prediction.listed is not None:
                            raise ContactlibError(f"{path}: put the sequence that it counts along beside the native")
                        found[path] = prediction
                        break
                    except ContactlibError as error:
                        errors.append(error)
        if len(found) > 1:
            raise ContactlibError(f"{' and '.join(map(str, found))} are all for {name}: keep one")
        if found:
            return found.popitem()
    raise errors[-1] if errors else ContactlibError("no file")


def _renumbered(native: Structure, sequence: str) -> Structure:
    """The native on the residues of a prediction, which may be of a longer chain."""
    if sequence == native.sequence:
        return native
    resolved = np.flatnonzero(native.resolved)
    letters, breaks = np.array(list(native.sequence))[resolved], np.r_[0, ~native.bonded()][resolved]
    own, theirs = match_residues("".join(letters), sequence, breaks)[0].T
    if (same := (letters[own] == np.array(list(sequence))[theirs]).sum()) < COVERAGE * len(resolved):
        raise ContactlibError(f"its sequence has only {same} of the native's {len(resolved)} residues")
    coordinates = np.full((len(sequence), 5, 3), np.nan)
    coordinates[theirs] = native.coordinates[resolved[own]]
    return replace(native, sequence=sequence, coordinates=coordinates, numbers=None)
