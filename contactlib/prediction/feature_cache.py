"""Features kept on disk, so that each alignment's are computed once and memory does not fill with them."""

import hashlib
from collections.abc import Callable
from functools import partial
from pathlib import Path

from contactlib.devices import Device
from contactlib.features.inputs import FEATURE_VERSION, Features, compute_features
from contactlib.io.tensors import read_arrays, write_arrays
from contactlib.io.text import PathLike
from contactlib.network.interface import Network
from contactlib.network.language_features import Reduction
from contactlib.types import Alignment, ContactlibError


class FeatureCache:
    """A folder of features, each file named after what they were computed from.

    With no folder, nothing is kept. With no device, nothing is computed.
    """

    def __init__(self, folder: PathLike | None = None, device: Device | None = "auto") -> None:
        self.folder = None if folder is None else Path(folder)
        self.device = device
        self._latest_reading: dict[bytes, Features] = {}

    def __getitem__(self, alignment: Alignment) -> Features:
        source = f"{alignment.length} ".encode() + alignment.codes.tobytes()
        return self._once(source, partial(compute_features, alignment))

    def reading(self, reduction: Reduction, sequence: str) -> Features:
        """A language model's features. The latest are remembered, since alignments that are averaged share a query."""
        weights = b"".join(buffer.cpu().numpy().tobytes() for buffer in reduction.buffers())
        source = f"{reduction.name} {sequence} ".encode() + weights
        if source not in self._latest_reading:
            self._latest_reading = {source: self._once(source, partial(reduction.features, sequence))}
        return self._latest_reading[source]

    def inputs(self, network: Network, alignment: Alignment) -> Features:
        """All that a network reads."""
        if network.language is None:
            return self[alignment]
        return self[alignment] + self.reading(network.language.reduction, alignment.query)

    def _once(self, source: bytes, compute: Callable[[Device], Features]) -> Features:
        key = hashlib.sha256(f"{FEATURE_VERSION} ".encode() + source)
        path = self.folder and self.folder / f"{key.hexdigest()[:32]}.safetensors"
        if path and path.exists():
            return Features(**read_arrays(path)[0])
        if self.device is None:
            raise ContactlibError("these features have not been computed")
        features = compute(self.device)
        if path:
            write_arrays(path, vars(features), {"feature_version": FEATURE_VERSION})
        return features
