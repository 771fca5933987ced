"""Arrays with their settings, as safetensors: weights, checkpoints and cached features. Nothing is unpickled."""

import json
import zlib
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from contactlib.io.text import PathLike, atomic, naming
from contactlib.types import ContactlibError

FORMAT_VERSION = 1
Arrays = dict[str, NDArray[Any]]


def write_arrays(path: PathLike, arrays: Mapping[str, NDArray[Any]], settings: Mapping[str, Any]) -> None:
    """Write atomically, with a format version and checksums. ``settings`` must be fit for JSON."""
    arrays = {name: np.require(array, requirements="C") for name, array in arrays.items()}
    header = {"format_version": FORMAT_VERSION, "checksum": _checksum(arrays), "settings": settings}
    header["header_checksum"] = _header_checksum(FORMAT_VERSION, settings, arrays)
    with atomic(path) as temporary:
        temporary.write_bytes(save(arrays, {"contactlib": json.dumps(header)}))


def read_arrays(path: PathLike) -> tuple[Arrays, dict[str, Any]]:
    """What `write_arrays` wrote."""
    with naming(path):
        try:
            with safe_open(path, "numpy") as file:
                header = json.loads((file.metadata() or {})["contactlib"])
                arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
            version, checksum, settings = header["format_version"], header["checksum"], header["settings"]
        except (SafetensorError, KeyError, TypeError, ValueError) as error:
            raise ContactlibError("the file is damaged, or contactlib did not write it") from error
        if version > FORMAT_VERSION:
            raise ContactlibError(f"format version {version} needs a newer contactlib")
        expected = _header_checksum(version, settings, arrays)
        if checksum != _checksum(arrays) or header.get("header_checksum", expected) != expected:  # 0.3.0 wrote none
            raise ContactlibError("the file is damaged: its checksum does not match")
    return arrays, settings


def _header_checksum(version: int, settings: Mapping[str, Any], arrays: Mapping[str, NDArray[Any]]) -> int:
    layout = [(name, arrays[name].dtype.name, arrays[name].shape) for name in sorted(arrays)]
    return zlib.crc32(json.dumps([version, settings, layout]).encode())


def _checksum(arrays: Mapping[str, NDArray[Any]]) -> int:
    checksum = 0
    for name in sorted(arrays):
        checksum = zlib.crc32(arrays[name].data, checksum)
    return checksum
