"""Read and write predictions: CASP RR, CCMpred's matrix, NumPy arrays and our own ``contacts.npz``."""

from __future__ import annotations

import io
import re
import zipfile
import zlib
from dataclasses import fields, replace
from tokenize import TokenError
from typing import Any

import numpy as np

from contactlib.io.alignments import read_sequence
from contactlib.io.text import PathLike, atomic, decode, naming, one_line, read_bytes, read_text, stem, write_text
from contactlib.types.errors import ContactlibError
from contactlib.types.geometry import Floats
from contactlib.types.limits import MAX_FILE_BYTES, MAX_PREDICTION_LINES, check_length
from contactlib.types.prediction import Prediction

FORMAT_VERSION = 1
_KEYWORDS = {"PFRMAT", "TARGET", "AUTHOR", "METHOD", "REMARK", "MODEL", "RMODE", "PARENT", "SCORE"}
_RANKS_ONLY = "REMARK Scores rank the pairs and are not probabilities"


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
            prediction = _numpy(content, given, stem(path))
        else:
            prediction = _text(decode(content, MAX_PREDICTION_LINES), given, stem(path))
    if ss2 is None:
        return prediction
    return replace(prediction, secondary_structure=read_ss2(ss2, prediction.sequence))


def read_ss2(path: PathLike, sequence: str) -> str:
    """H, E or C for each residue of ``sequence``, from PSIPRED's ``.ss2``."""
    rows = re.findall(r"(?m)^[ \t]*\d+[ \t]+([A-Za-z])[ \t]+([HEC])\b", read_text(path))
    with naming(path):
        if not rows:
            raise ContactlibError("this is not a PSIPRED .ss2 file, whose rows are a number, a residue and H, E or C")
        _agreed("".join(residue for residue, _ in rows).upper(), sequence)
    return "".join(state for _, state in rows)


def _agreed(own: str | None, given: str | None) -> str:
    """The sequence, from the file or the caller. If both have one, they must agree."""
    if own and given:
        if len(own) != len(given):
            raise ContactlibError(f"the file is about {len(own)} residues and the sequence has {len(given)}")
        for k, (a, b) in enumerate(zip(own, given, strict=True), 1):
            if a != b and "X" not in (a, b):
                raise ContactlibError(f"residue {k} is {a} in the file and {b} in the sequence")
    if not (sequence := given or own):
        raise ContactlibError("the file has no sequence: give it with --sequence (in Python, sequence=)")
    check_length(len(sequence))
    return sequence


def _from_matrix(matrix: Floats, given: str | None, name: str) -> Prediction:
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1] or matrix.dtype.kind not in "fiub":
        raise ContactlibError(f"the array, of shape {matrix.shape}, is not a square matrix of numbers: is it cut off?")
    return Prediction(_agreed("X" * len(matrix), _agreed(None, given)), matrix, name=name, model=name)


def _numpy(content: bytes, given: str | None, name: str) -> Prediction:
    try:
        loaded = np.load(io.BytesIO(content), allow_pickle=False)
        if isinstance(loaded, np.ndarray):
            return _from_matrix(loaded, given, name)
        if sum(member.file_size for member in loaded.zip.infolist()) > MAX_FILE_BYTES:
            raise ContactlibError("the archive unpacks to more than any prediction holds")
        if "format_version" not in loaded:
            raise ContactlibError("contactlib did not write this archive: save the (L, L) scores alone, as .npy")
        if loaded["format_version"] > FORMAT_VERSION:
            raise ContactlibError(f"format version {loaded['format_version']} needs a newer contactlib")
        arrays = {field.name: loaded[field.name] for field in fields(Prediction) if field.name in loaded}
        values: dict[str, Any] = {key: array if array.ndim else array.item() for key, array in arrays.items()}
        _agreed(values["sequence"], given)
        return Prediction(**values)
    except (
        ValueError,
        KeyError,
        TypeError,
        EOFError,
        MemoryError,
        RuntimeError,
        TokenError,
        zipfile.BadZipFile,
        zlib.error,
    ) as error:
        raise ContactlibError("the NumPy file is damaged or cut off") from error


def _text(text: str, given: str | None, name: str) -> Prediction:
    lines = [(number, line.replace(",", " ").split()) for number, line in enumerate(text.split("\n"), 1)]
    lines = [
        (number, words) for number, words in lines if words and words[0][0] not in "#>" and words[0] not in _KEYWORDS
    ]
    rows: list[list[float]] = []
    letters, numbers = "", []
    for number, words in lines:
        if words[0] in ("END", "ENDMDL") and (rows or number == lines[-1][0]):  # else the sequence ends in E, N, D
            break
        if not rows and len(words) == 1 and words[0].isascii() and words[0].isalpha():
            letters += words[0].upper()
            continue
        try:
            rows.append(list(map(float, words)))
        except ValueError as error:
            raise ContactlibError(
                f"line {number}: {one_line(' '.join(words), 30)!r} is not a row of a prediction"
            ) from error
        numbers.append(number)
        if len(words) != len(rows[0]):
            raise ContactlibError(
                f"line {number} has {len(words)} columns and line {numbers[0]} has {len(rows[0])}: is the file cut off?"
            )
    if not rows and not (letters and "PFRMAT" in text):
        raise ContactlibError("there are no contacts: this is not an RR file or a matrix")
    table = np.array(rows) if rows else np.empty((0, 3))
    if not letters and (table.shape[1] not in (3, 5, 13) or table[0, 0] < 1 or (table[:, :2] % 1).any()):
        return _from_matrix(table, given, name)
    return _from_rr(table, numbers, _agreed(letters, given), name, ranks_only=_RANKS_ONLY in text)


def _from_rr(table: Floats, numbers: list[int], sequence: str, name: str, ranks_only: bool) -> Prediction:
    if table.shape[1] not in (3, 5, 13):
        raise ContactlibError(f"line {numbers[0]}: an RR row has 3, 5 or 13 columns, not {table.shape[1]}")
    length, values = len(sequence), table[:, 4 if table.shape[1] == 5 else 2]
    for wrong, cause in (
        (~np.isin(table[:, :2], np.arange(1, length + 1)).all(1), f"a residue is outside the sequence's 1 to {length}"),
        (~np.isfinite(values), "the score is not a finite number"),
    ):
        if wrong.any():
            raise ContactlibError(f"line {numbers[wrong.argmax()]}: {cause}")
    scores = np.full((length, length), -np.inf)
    np.maximum.at(scores, tuple(table[:, :2].T.astype(int) - 1), values)
    scores = np.maximum(scores, scores.T)
    listed = np.isfinite(scores)
    scores[~listed] = 0
    probable = not ranks_only and scores.min() >= 0 and scores.max() <= 1
    return Prediction(sequence, scores, scores if probable else None, listed=listed, name=name, model=name)


def write_rr(prediction: Prediction, path: PathLike) -> None:
    """Write CASP RR, with every pair 6 or more apart, best first. Scores that only rank are scaled to 0-1."""
    i, j = prediction.top()
    lines = ["PFRMAT RR", f"TARGET {one_line(prediction.name)}"]
    if prediction.probabilities is None:
        values = prediction.scores[i, j] - prediction.scores[i, j].min(initial=0)
        values = values / (values.max(initial=0) or 1)
        lines.append(_RANKS_ONLY)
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
