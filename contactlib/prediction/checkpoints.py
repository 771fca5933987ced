"""Models on disk: the weights to predict with, and the fuller state that resumes training."""

import hashlib
import logging
from collections.abc import Mapping
from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from contactlib.features.inputs import FEATURE_VERSION
from contactlib.genetic.ensemble import Ensemble
from contactlib.io.locations import RECORDED, WEIGHTS
from contactlib.io.tensors import read_arrays, write_arrays
from contactlib.io.text import PathLike, naming
from contactlib.network.architecture import Architecture
from contactlib.network.build import build_network
from contactlib.network.interface import Network
from contactlib.threads import torch_threads
from contactlib.types import ContactlibError

MODEL_FILE = "model.safetensors"
STATE_FILE = "checkpoint.safetensors"
MODELS = ("raptorx", "esm", "esm-small", "paper", "pixel", "patch", "shallow", "couplings", "mi", "ga")


def find_model(model: PathLike) -> Path:
    """The weights of a packaged model, or the path that was given."""
    path = WEIGHTS / f"{model}.safetensors" if model in MODELS else Path(model)
    if model in MODELS and not path.exists():
        raise ContactlibError(f"{model} is a statistic of the alignment, and has no weights")
    if model in MODELS and Path(model, MODEL_FILE).exists():
        logging.getLogger("contactlib").warning(
            "%s is the packaged model; your folder of that name is ./%s", model, model
        )
    if not path.exists():
        raise ContactlibError(
            f"unknown model {str(model)!r}: choose from {', '.join(MODELS)}, or give a checkpoint's path"
        )
    return path


def fingerprint(sequence: str) -> str:
    """What a checkpoint remembers of each chain that it was trained on. The sequence cannot be read from it."""
    return hashlib.sha256(sequence.encode()).hexdigest()[:10]


@cache
def packaged_training_chains() -> frozenset[str]:
    """The `fingerprint` of each chain in the ``train`` split of our corpus."""
    return frozenset((RECORDED / "training_chains.txt").read_text().split())


@torch_threads(1)
def save_network(
    path: PathLike, network: Network, notes: Mapping[str, Any], extra: Mapping[str, Tensor] | None = None
) -> None:
    """Write the weights and the architecture, with ``notes`` (JSON) and ``extra`` tensors beside them."""
    tensors = {f"network.{name}": tensor for name, tensor in network.state_dict().items()} | dict(extra or {})
    settings = {"architecture": asdict(network.architecture), "feature_version": FEATURE_VERSION}
    settings = {**notes, **settings, "trained_on": " ".join(sorted(network.trained_on))}
    widened = {name: one.float() if one.dtype == torch.bfloat16 else one for name, one in tensors.items()}  # for NumPy
    write_arrays(path, {name: tensor.numpy(force=True) for name, tensor in widened.items()}, settings)


def save_ensemble(path: PathLike, ensemble: Ensemble, notes: Mapping[str, Any] | None = None) -> None:
    """Write a genetic-algorithm ensemble."""
    settings = {
        "ensemble": {"voting": ensemble.voting, "ranking": ensemble.ranking},
        "feature_version": FEATURE_VERSION,
    }
    write_arrays(path, {"centres": ensemble.centres, "chromosomes": ensemble.chromosomes}, settings | dict(notes or {}))


def read_notes(path: PathLike) -> dict[str, Any]:
    """What a checkpoint says of itself."""
    return read_arrays(_file(path))[1]


@torch_threads(1)
def load_checkpoint(
    path: PathLike, own: nn.Module | None = None
) -> tuple[Network | Ensemble, dict[str, Any], dict[str, Tensor]]:
    """The model, the notes and the extra tensors of a file, or of a training folder's ``model.safetensors``.

    With ``own``, the weights are loaded into that network.
    """
    arrays, settings = read_arrays(file := _file(path))
    with naming(file):
        if (version := settings.get("feature_version")) != FEATURE_VERSION:
            raise ContactlibError(f"the model reads features of version {version}, not {FEATURE_VERSION}")
        try:
            if "ensemble" in settings and own is None:
                return Ensemble(arrays["centres"], arrays["chromosomes"], **settings["ensemble"]), settings, {}
            network = build_network(_architecture(settings), own=own)
            tensors = {name: torch.from_numpy(array) for name, array in arrays.items()}
            weights = {name: tensors.pop(name) for name in arrays if name.startswith("network.")}
            network.load_state_dict({name.removeprefix("network."): weight for name, weight in weights.items()})
        except (TypeError, KeyError, RuntimeError) as error:
            cause = "its settings" if own is None else f"this {type(own).__name__}"
            raise ContactlibError(f"the file does not hold a model, or its weights do not fit {cause}") from error
    network.trained_on = frozenset(settings.get("trained_on", "").split())
    if Path(file).parent == WEIGHTS:
        network.trained_on |= packaged_training_chains()
    return network, settings, tensors


def _file(path: PathLike) -> PathLike:
    return Path(path, MODEL_FILE) if Path(path).is_dir() else path


def _architecture(settings: Mapping[str, Any]) -> Architecture:
    """A checkpoint of 0.3.0 or before has the size of its crops in its training log alone."""
    recipe = settings.get("log", {}).get("recipe")
    crop = {"largest_crop": min(max(recipe["crop"], recipe["final_crop"]), recipe["max_length"])} if recipe else {}
    return Architecture(**crop | settings["architecture"])
