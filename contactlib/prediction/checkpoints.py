"""Models on disk: the weights to predict with, and the fuller state that resumes training."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from contactlib.features.inputs import FEATURE_VERSION
from contactlib.genetic.ensemble import Ensemble
from contactlib.io.locations import WEIGHTS
from contactlib.io.tensors import read_arrays, write_arrays
from contactlib.io.text import PathLike, naming
from contactlib.network.architecture import Architecture
from contactlib.network.baselines import build_network
from contactlib.network.extended import ContactNetwork
from contactlib.types.errors import ContactlibError

MODEL_FILE = "model.safetensors"
STATE_FILE = "checkpoint.safetensors"
MODELS = ("raptorx", "esm", "esm-small", "shallow", "couplings", "mi", "ga")


def find_model(model: PathLike) -> Path:
    """The weights of a packaged model, or the path that was given."""
    path = WEIGHTS / f"{model}.safetensors" if model in MODELS else Path(model)
    if model in MODELS and not path.exists():
        raise ContactlibError(f"{model} is a statistic of the alignment, and has no weights")
    if not path.exists():
        raise ContactlibError(
            f"unknown model {str(model)!r}: choose from {', '.join(MODELS)}, or give a checkpoint's path"
        )
    return path


def save_network(
    path: PathLike, network: ContactNetwork, notes: Mapping[str, Any], extra: Mapping[str, Tensor] | None = None
) -> None:
    """Write the weights and the architecture, with ``notes`` (JSON) and ``extra`` tensors beside them."""
    tensors = {f"network.{name}": tensor for name, tensor in network.state_dict().items()} | dict(extra or {})
    settings = {"architecture": asdict(network.architecture), "feature_version": FEATURE_VERSION, **notes}
    write_arrays(path, {name: tensor.detach().cpu().numpy() for name, tensor in tensors.items()}, settings)


def save_ensemble(path: PathLike, ensemble: Ensemble, notes: Mapping[str, Any] | None = None) -> None:
    """Write a genetic-algorithm ensemble."""
    settings = {
        "ensemble": {"voting": ensemble.voting, "ranking": ensemble.ranking},
        "feature_version": FEATURE_VERSION,
    }
    write_arrays(path, {"centres": ensemble.centres, "chromosomes": ensemble.chromosomes}, settings | dict(notes or {}))


def load_checkpoint(path: PathLike) -> tuple[ContactNetwork | Ensemble, dict[str, Any], dict[str, Tensor]]:
    """The model, the notes and the extra tensors of a file, or of a training folder's ``model.safetensors``."""
    file = Path(path, MODEL_FILE) if Path(path).is_dir() else path
    arrays, settings = read_arrays(file)
    with naming(file):
        if (version := settings.get("feature_version")) != FEATURE_VERSION:
            raise ContactlibError(f"the model reads features of version {version}, not {FEATURE_VERSION}")
        try:
            if "ensemble" in settings:
                return Ensemble(arrays["centres"], arrays["chromosomes"], **settings["ensemble"]), settings, {}
            tensors = {name: torch.from_numpy(array) for name, array in arrays.items()}
            network = build_network(Architecture(**settings["architecture"]))
            network.load_state_dict({name: tensors.pop(f"network.{name}") for name in network.state_dict()})
        except (TypeError, KeyError, RuntimeError) as error:
            raise ContactlibError("the file does not hold a model, or its weights do not fit its settings") from error
    return network, settings, tensors
