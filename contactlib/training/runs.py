"""A training run's folder: starting it, saving to it, and resuming only what is the same run."""

import hashlib
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import pandas as pd
import torch
from torch import nn

from contactlib.features.esm import read_sequence
from contactlib.io.tables import write_csv
from contactlib.io.text import PathLike
from contactlib.network.build import build_network
from contactlib.network.interface import Network
from contactlib.prediction.checkpoints import (
    MODEL_FILE,
    STATE_FILE,
    find_model,
    load_checkpoint,
    read_notes,
    save_network,
)
from contactlib.prediction.feature_cache import FeatureCache
from contactlib.training.distributed import rank
from contactlib.training.recipes import Recipe
from contactlib.training.trainer import Trainer
from contactlib.types import ContactlibError, Protein

REDUCTION_CHAINS = 250  # the first so many are what a language model's attention heads are reduced on
Log = dict[str, Any]  # what the run is, and how far it has come


def first_network(recipe: Recipe, start_from: PathLike | None, own: nn.Module | None) -> Network:
    """A new network, with the weights of ``start_from`` if that is given."""
    network, a = build_network(recipe.architecture, recipe.seed, own), recipe.architecture
    if start_from is not None:
        trained = load_checkpoint(find_model(start_from), own)[0]
        if not isinstance(trained, Network) or replace(
            trained.architecture, largest_crop=a.largest_crop, own_network=a.own_network
        ) not in (a, replace(a, language_model="")):
            raise ContactlibError(f"{start_from}: cannot start from a model whose architecture is not the recipe's")
        network.load_state_dict(trained.state_dict(), strict=False)
        network.trained_on = trained.trained_on
    return network


def describe_run(
    recipe: Recipe, proteins: Sequence[Protein], validation: Sequence[Protein], start: Network | None
) -> Log:
    """The log of a run that has yet to begin."""
    weights = (
        b"".join(weight.cpu().float().numpy().tobytes() for weight in start.state_dict().values()) if start else b""
    )
    data = {"proteins": len(proteins), "data": digest(proteins, weights), "validation": digest(validation)}
    progress = {"step": 0, "seconds": 0.0, "core_seconds": 0.0, "labels": 0, "loss": 0.0, "history": []}
    return {"recipe": asdict(recipe)} | data | progress


def digest(proteins: Sequence[Protein], first: bytes = b"") -> str:
    """A hash of the proteins' alignments and coordinates, in their order."""
    hashed = hashlib.sha256(first)
    for protein in proteins:
        hashed.update(protein.alignment.codes.tobytes() + protein.structure.coordinates.tobytes())
    return hashed.hexdigest()


def start_run(
    folder: Path, network: Network, log: Log, proteins: Sequence[Protein], features: FeatureCache, device: torch.device
) -> Trainer:
    """Begin in a folder that holds no other model."""
    if (folder / MODEL_FILE).exists():
        raise ContactlibError(f"{folder}: holds a model and no checkpoint to resume it from: choose another folder")
    recipe = Recipe.stored(log["recipe"])
    if network.language and not (reduction := network.language.reduction).fitted:
        chains = proteins[:REDUCTION_CHAINS]
        readings = (read_sequence(protein.alignment.query, reduction.name, device=device) for protein in chains)
        reduction.fit(zip(readings, (protein.structure for protein in chains), strict=True), recipe.seed)
    return Trainer(network, recipe, features, device)


def resume_run(folder: Path, network: Network, log: Log, features: FeatureCache, device: torch.device) -> Trainer:
    """Bring the network and the log to where the folder's checkpoint stands, if that is of the same run."""
    recipe, notes = Recipe.stored(log["recipe"]), read_notes(folder / STATE_FILE)
    stored = log | notes["log"]
    if Recipe.stored(stored["recipe"]) != recipe or stored["data"] != log["data"]:
        raise ContactlibError(f"{folder}: holds a run with other settings or proteins: choose another folder")
    if stored["validation"] != log["validation"]:
        raise ContactlibError(f"{folder}: holds a run with other validation proteins: choose another folder")
    saved, _, tensors = load_checkpoint(folder / STATE_FILE, getattr(network, "own", None))
    assert isinstance(saved, Network)
    network.load_state_dict(saved.state_dict())
    log.update(stored)
    trainer = Trainer(network, recipe, features, device)
    trainer.restore(tensors, notes["scaler"])
    return trainer


def save_run(folder: Path, trainer: Trainer, log: Log) -> None:
    """The checkpoint, the weights alone, and the history."""
    if rank() == 0:
        notes = {"log": log, "scaler": trainer.scaler.state_dict()}
        save_network(folder / STATE_FILE, trainer.network, notes, trainer.state())
        save_network(folder / MODEL_FILE, trainer.network, {"log": log})
        write_csv(folder / "history.csv", pd.DataFrame(log["history"]))
