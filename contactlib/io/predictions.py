"""Read any predictor's contacts, and write ours as CASP RR and ``contacts.npz``."""

import re
from dataclasses import fields, replace

import numpy as np

from contactlib import __version__
from contactlib.io.alignments import read_sequence
from contactlib.io.matrices import FORMAT_VERSION, from_numpy
from contactlib.io.pair_lists import RANKS_ONLY, parse_prediction
from contactlib.io.text import PathLike, atomic, decode, naming, one_line, read_bytes, read_text, stem, write_text
from contactlib.types import ContactlibError, Prediction
from contactlib.types.alphabet import agreed_sequence
from contactlib.types.limits import MAX_PREDICTION_LINES, MAX_RR_ROWS


def read_prediction(path: PathLike, sequence: PathLike | None = None, ss2: PathLike | None = None) -> Prediction:
    """Read any predictor's contacts. The content tells the format.

    Parameters
    ----------
    sequence
        The query, as text or a FASTA file. Needed where the file has none.
    ss2
        PSIPRED's secondary structure, which replaces any that the file has.
    """
    given = None if sequence is None else read_sequence(sequence)
    content = read_bytes(path)
    with naming(path):
        if content.startswith((b"\x93NUMPY", b"PK\x03\x04")):
            prediction = from_numpy(content, given)
        else:
            prediction = parse_prediction(decode(content, MAX_PREDICTION_LINES), given)
    if (prediction.name, prediction.model) == ("query", ""):  # only our own archives say
        prediction = replace(prediction, name=stem(path), model=stem(path))
    if ss2 is None:
        return prediction
    return replace(prediction, secondary_structure=read_ss2(ss2, prediction.sequence))


def read_ss2(path: PathLike, sequence: str) -> str:
    """H, E or C for each residue of ``sequence``, from PSIPRED's ``.ss2``."""
    rows = re.findall(r"(?m)^[ \t]*\d+[ \t]+([A-Za-z])[ \t]+([HEC])\b", read_text(path))
    with naming(path):
        if not rows:
            raise ContactlibError("this is not a PSIPRED .ss2 file, whose rows are a number, a residue and H, E or C")
        agreed_sequence("".join(residue for residue, _ in rows).upper(), sequence)
    return "".join(state for _, state in rows)


def write_rr(prediction: Prediction, path: PathLike) -> None:
    """Write CASP RR, with the best 300,000 pairs 6 or more apart. Scores that only rank are scaled to 0-1."""
    i, j = prediction.top(MAX_RR_ROWS)
    lines = ["PFRMAT RR", f"TARGET {one_line(prediction.name)}", "AUTHOR contactlib"]
    lines.append(f"METHOD contactlib {__version__}, model {one_line(prediction.model or 'unknown')}")
    if prediction.probabilities is None:
        values = prediction.scores[i, j] - prediction.scores[i, j].min(initial=0)
        values = values / (values.max(initial=0) or 1)
        lines.append(RANKS_ONLY)
    else:
        values = prediction.probabilities[i, j]
    lines += ["MODEL 1", *re.findall(".{1,50}", prediction.sequence)]
    lines += [f"{a + 1} {b + 1} 0 8 {p:.7f}" for a, b, p in zip(i.tolist(), j.tolist(), values.tolist(), strict=True)]
    write_text(path, "\n".join([*lines, "END", ""]))


def write_npz(prediction: Prediction, path: PathLike, compress: bool = False) -> None:
    """Write everything that a `Prediction` holds, for `read_prediction` or ``numpy.load``."""
    values = {
        field.name: value for field in fields(prediction) if (value := getattr(prediction, field.name)) is not None
    }
    with atomic(path) as temporary, temporary.open("wb") as file:
        (np.savez_compressed if compress else np.savez)(file, format_version=FORMAT_VERSION, **values)
