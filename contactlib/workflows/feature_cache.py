"""Features kept on disk, so that each alignment's are computed once and none stays in memory."""

from __future__ import annotations

import hashlib
from pathlib import Path

from contactlib.files.tensors import read_arrays, write_arrays
from contactlib.files.text import PathLike
from contactlib.methods.devices import Device
from contactlib.methods.features import FEATURE_VERSION, Features, compute_features
from contactlib.types.alignment import Alignment


class FeatureCache:
    """A folder of features, each file named after its alignment's content. With no folder, nothing is kept."""

    def __init__(self, folder: PathLike | None = None, device: Device = "auto") -> None:
        self.folder = None if folder is None else Path(folder)
        self.device = device

    def __getitem__(self, alignment: Alignment) -> Features:
        if self.folder is None:
            return compute_features(alignment, self.device)
        key = hashlib.sha256(f"{FEATURE_VERSION} {alignment.length} ".encode() + alignment.codes.tobytes())
        path = self.folder / f"{key.hexdigest()[:32]}.safetensors"
        if path.exists():
            return Features(**read_arrays(path)[0])
        features = compute_features(alignment, self.device)
        write_arrays(path, vars(features), {"feature_version": FEATURE_VERSION})
        return features
