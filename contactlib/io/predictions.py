"""Read any predictor's contacts, and write ours as CASP RR and ``contacts.npz``."""

import io
import re
import zipfile
import zlib
from dataclasses import fields, replace
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np

from contactlib import __version__
from contactlib.io.alignments import read_sequence
from contactlib.io.pair_lists import RANKS_ONLY, from_matrix, parse_prediction
from contactlib.io.text import PathLike, atomic, decode, naming, one_line, read_bytes, read_text, stem, write_text
from contactlib.types import ContactlibError, Prediction
from contactlib.types.alphabet import agreed_sequence
from contactlib.types.limits import MAX_FILE_BYTES, MAX_PREDICTION_LINES, MAX_RR_ROWS

FORMAT_VERSION = 1
_DAMAGE = (ValueError, KeyError, TypeError, EOFError, MemoryError, RuntimeError, TokenError, zlib.error)


def read_prediction(path: PathLike, sequence: PathLike | None = None, ss2: PathLike | None = None) -> Prediction:
    """Read any predictor's contacts, or a folder that `predict` wrote. The content tells the format.

    Parameters
    ----------
    sequence
        The query, as text or a FASTA file. Needed where the file has none.
    ss2
        PSIPRED's secondary structure, which replaces any that the file has.
    """
    given = None if sequence is None else read_sequence(sequence)
    content = read_bytes(path := prediction_file(path))
    with naming(path):
        if content.startswith((b"\x93NUMPY", b"PK\x03\x04")):
            prediction = _from_numpy(content, given)
        else:
            prediction = parse_prediction(decode(content, MAX_PREDICTION_LINES), given, str(path))
    if (prediction.name, prediction.model) == ("query", ""):  # only our own archives say
        prediction = replace(prediction, name=stem(path), model=stem(path))
    if ss2 is None:
        return prediction
    return replace(prediction, secondary_structure=read_ss2(ss2, prediction.sequence))


def prediction_file(path: PathLike) -> Path:
    """The file itself, or the one that holds a result folder's prediction."""
    return Path(path, "contacts.npz") if Path(path).is_dir() else Path(path)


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


def _from_numpy(content: bytes, given: str | None) -> Prediction:
    """From the bytes of an ``.npy`` or ``.npz`` file."""
    try:
        loaded = np.load(io.BytesIO(content), allow_pickle=False)
        if isinstance(loaded, np.ndarray):
            return from_matrix(loaded, given)
        if sum(member.file_size for member in loaded.zip.infolist()) > MAX_FILE_BYTES:
            raise ContactlibError("the archive unpacks to more than any prediction holds")
        # NumPy may stop short of an array's checksum, and zip has none for its list of arrays, only their number.
        end = content.rindex(b"PK\x05\x06")
        if loaded.zip.testzip() or len(loaded.files) != int.from_bytes(content[end + 10 : end + 12], "little"):
            raise ContactlibError("the file is damaged: its checksums do not match")
        if "format_version" not in loaded:
            if "dist" not in loaded and len(loaded.files) != 1:
                raise ContactlibError("this archive is not ours or trRosetta's: save the (L, L) scores alone, as .npy")
            return from_matrix(loaded["dist" if "dist" in loaded else loaded.files[0]], given)
        if loaded["format_version"] > FORMAT_VERSION:
            raise ContactlibError(f"format version {loaded['format_version']} needs a newer contactlib")
        arrays = {field.name: loaded[field.name] for field in fields(Prediction) if field.name in loaded}
        values: dict[str, Any] = {key: array if array.ndim else array.item() for key, array in arrays.items()}
        agreed_sequence(values["sequence"], given)
        return Prediction(**values)
    except (*_DAMAGE, zipfile.BadZipFile) as error:
        raise ContactlibError("the NumPy file is damaged or cut off") from error
