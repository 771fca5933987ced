"""Predictions as arrays: a matrix of scores or distances, trRosetta's ``.npz`` and our own ``contacts.npz``."""

import io
import zipfile
import zlib
from dataclasses import fields, replace
from tokenize import TokenError
from typing import Any

import numpy as np

from contactlib.types import MIN_SEPARATION, ContactlibError, Floats, Prediction
from contactlib.types.alphabet import agreed_sequence
from contactlib.types.limits import MAX_FILE_BYTES

FORMAT_VERSION = 1
_DAMAGE = (ValueError, KeyError, TypeError, EOFError, MemoryError, RuntimeError, TokenError, zlib.error)


def are_distances(values: Floats, length: int) -> bool:
    """Whether the values are distances in Å, which start near 4 and are seldom so low. Most scores are low."""
    if len(values) < 20:
        return False
    least, low, below_middle, middle = np.percentile(values, [0, 5, 45, 50])
    sure = len(values) >= 5 * length
    alike = 2 < least < 6 and middle > 5 and low - least > (1.5 if sure else 0.8) * (middle - below_middle)
    if alike and not sure:
        raise ContactlibError("these may be distances: list the pairs under a line `i j distance`, or `i j score`")
    return bool(alike)


def closeness(distances: Floats) -> Floats:
    """A score that falls with distance, through one half at 8 Å. A distance of 0 is one that was not given."""
    return np.where(distances > 0, 1 / (1 + (distances.astype(float) / 8) ** 6), 0)


def from_matrix(matrix: Floats, given: str | None) -> Prediction:
    """From (L, L) scores or distances, or trRosetta's (L, L, 37) classes: far, then 2-20 Å in steps of 0.5."""
    if matrix.shape[2:] not in ((), (37,)) or matrix.shape[:1] != matrix.shape[1:2] or matrix.dtype.kind not in "fiub":
        raise ContactlibError(f"a table of shape {matrix.shape} is no list of pairs or square matrix: is it cut off?")
    sequence = agreed_sequence("X" * len(matrix), agreed_sequence(None, given))
    if matrix.ndim == 3:
        prediction = Prediction(sequence, matrix[:, :, 1:13].sum(2, dtype=np.float32).clip(0, 1))
        return replace(prediction, probabilities=prediction.scores)
    prediction = Prediction(sequence, matrix)
    if are_distances(prediction.scores[np.triu(prediction.scores, MIN_SEPARATION) != 0], len(matrix)):
        return Prediction(sequence, closeness(prediction.scores))
    return prediction


def from_numpy(content: bytes, given: str | None) -> Prediction:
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
