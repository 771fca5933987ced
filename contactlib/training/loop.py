"""Train a network: seeded, validated, saved as it goes, and resumed exactly."""

from __future__ import annotations

import hashlib
import math
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd
import torch
from tqdm.auto import tqdm

from contactlib.datasets.corpus import read_corpus
from contactlib.devices import Device
from contactlib.features.esm import read_sequence
from contactlib.io.text import PathLike, write_text
from contactlib.metrics import precision
from contactlib.network.architecture import Architecture
from contactlib.network.baselines import build_network
from contactlib.network.extended import ContactNetwork
from contactlib.network.inference import run_network
from contactlib.prediction.checkpoints import MODEL_FILE, STATE_FILE, find_model, load_checkpoint, save_network
from contactlib.prediction.feature_cache import FeatureCache
from contactlib.training.distributed import add_up, my_device, my_share, process_group, rank, world_size
from contactlib.training.minibatches import crops_at, steps_per_epoch
from contactlib.training.recipes import Recipe, get_recipe
from contactlib.training.trainer import Trainer
from contactlib.types.errors import ContactlibError
from contactlib.types.protein import Protein

_SECONDS_BETWEEN_CHECKPOINTS = 60
REDUCTION_CHAINS = 250  # the first so many are what a language model's attention heads are reduced on


@dataclass(frozen=True, eq=False)
class TrainingRun:
    """A trained network, which `predict` takes as its ``model``, and one row of history for each epoch."""

    network: ContactNetwork
    history: pd.DataFrame

    def __repr__(self) -> str:
        return f"TrainingRun({sum(weight.numel() for weight in self.network.parameters()):,} weights)"

    def _repr_html_(self) -> str:
        return str(self.history.round(3).to_html(index=False))


def train(
    proteins: Sequence[Protein] | None = None,
    validation: Sequence[Protein] = (),
    output_dir: PathLike | None = None,
    recipe: str | Recipe = "raptorx",
    *,
    start_from: PathLike | None = None,
    device: Device = "auto",
    cache_dir: PathLike | None = None,
    max_steps: int | None = None,
    progress: bool = True,
    after_epoch: Callable[[ContactNetwork], None] | None = None,
    **settings: Any,
) -> TrainingRun:
    """Train a network by maximum likelihood. Under ``torchrun`` the processes share each minibatch.

    Parameters
    ----------
    proteins, validation
        From `read_corpus` or `packaged_proteins`. By default the corpus's ``train`` and ``validation`` splits.
    output_dir
        Gets ``model.safetensors``, ``history.csv`` and a checkpoint every minute. The same call resumes from it.
    recipe, **settings
        A name in `RECIPES`, and changes to any field of its `Recipe` or `Architecture`, such as ``epochs=2``.
    start_from
        A packaged network's name or a checkpoint, to train further. The recipe may add a language model to it.
    cache_dir
        Where features are kept; by default ``output_dir/features``. Runs may share it.
    max_steps
        Stop at this step of the schedule, ready to resume.
    after_epoch
        Called with the network after each epoch.
    """
    plan, where = get_recipe(recipe).changed(**settings), my_device(device)
    if proteins is None:
        proteins, validation = read_corpus("train"), read_corpus("validation")
    if not proteins:
        raise ContactlibError("there are no proteins to train on")
    if plan.batch_size < world_size():
        raise ContactlibError(f"batch_size must be at least the number of processes, {world_size()}")
    proteins = [protein.middle(plan.max_length) for protein in proteins]
    per_epoch = steps_per_epoch(plan, len(proteins))
    total = math.ceil(plan.epochs * per_epoch)
    with process_group(where), ExitStack() as stack:
        folder = Path(output_dir or stack.enter_context(TemporaryDirectory()))
        features = FeatureCache(cache_dir or folder / "features", where)
        trainer, log = _start_or_resume(folder, plan, start_from, proteins, features, where)
        steps = range(log["step"], min(total, total if max_steps is None else max_steps))
        bar = stack.enter_context(
            tqdm(steps, "training", total, initial=steps.start, mininterval=1, disable=not progress or rank() > 0)
        )
        saved = time.monotonic()
        for step in bar:
            started = time.monotonic()
            loss = trainer.step(crops_at(step, total, proteins, plan), step / total)
            if not math.isfinite(loss):
                raise ContactlibError(f"the loss is {loss} at step {step + 1}: start again with a lower learning_rate")
            log.update(step=step + 1, loss=log["loss"] + add_up([loss], where)[0])
            log["seconds"] += time.monotonic() - started
            if epoch_over := (step + 1) % per_epoch == 0 or step + 1 == total:
                row = {
                    "epoch": (step + 1) / per_epoch,
                    "seconds": log["seconds"],
                    "loss": log["loss"] / (step % per_epoch + 1),
                }
                log.update(loss=0.0, history=[*log["history"], row | _validate(trainer, validation)])
                bar.set_postfix(log["history"][-1])
                if after_epoch:
                    after_epoch(trainer.network)
            if epoch_over or step == steps[-1] or time.monotonic() - saved > _SECONDS_BETWEEN_CHECKPOINTS:
                _save(folder, trainer, log)
                saved = time.monotonic()
    return TrainingRun(trainer.network, pd.DataFrame(log["history"]))


def _first_network(recipe: Recipe, start_from: PathLike | None) -> ContactNetwork:
    network = build_network(recipe.architecture, recipe.seed)
    if start_from is not None:
        trained, a = load_checkpoint(find_model(start_from))[0], recipe.architecture
        if not isinstance(trained, ContactNetwork) or trained.architecture not in (a, replace(a, language_model="")):
            raise ContactlibError(f"{start_from}: cannot start from a model whose architecture is not the recipe's")
        network.load_state_dict(trained.state_dict(), strict=False)
    return network


def _start_or_resume(
    folder: Path,
    recipe: Recipe,
    start_from: PathLike | None,
    proteins: Sequence[Protein],
    features: FeatureCache,
    device: torch.device,
) -> tuple[Trainer, dict[str, Any]]:
    first, data = _first_network(recipe, start_from), hashlib.sha256()
    if start_from is not None:
        data.update(b"".join(weight.numpy().tobytes() for weight in first.state_dict().values()))
    for protein in proteins:
        data.update(protein.alignment.codes.tobytes() + protein.structure.coordinates.tobytes())
    if not (folder / STATE_FILE).exists():
        if (folder / MODEL_FILE).exists():
            raise ContactlibError(f"{folder}: holds a model and no checkpoint to resume it from: choose another folder")
        if first.language and not (reduction := first.language.reduction).fitted:
            chains = proteins[:REDUCTION_CHAINS]
            readings = (read_sequence(protein.alignment.query, reduction.name, device=device) for protein in chains)
            reduction.fit(zip(readings, (protein.structure for protein in chains), strict=True), recipe.seed)
        log: dict[str, Any] = {"recipe": asdict(recipe), "proteins": len(proteins), "data": data.hexdigest()}
        log.update(step=0, seconds=0.0, loss=0.0, history=[])
        trainer = Trainer(first, recipe, features, device)
        _save(folder, trainer, log)
        return trainer, log
    network, notes, tensors = load_checkpoint(folder / STATE_FILE)
    stored = Recipe(**notes["log"]["recipe"] | {"architecture": Architecture(**notes["architecture"])})
    if not isinstance(network, ContactNetwork) or (stored, notes["log"]["data"]) != (recipe, data.hexdigest()):
        raise ContactlibError(f"{folder}: holds a run with other settings or proteins: choose another folder")
    trainer = Trainer(network, recipe, features, device)
    trainer.restore(tensors, notes["scaler"])
    _save(folder, trainer, notes["log"])  # in case the run was killed between its files
    return trainer, notes["log"]


def _validate(trainer: Trainer, proteins: Sequence[Protein]) -> dict[str, float]:
    """Mean long-range top L precision, and the share of residues whose secondary structure is right."""
    if not proteins:
        return {}
    top_l, right, residues = 0.0, 0, 0
    for protein in my_share(proteins):
        features = trainer.features.inputs(trainer.network, protein.alignment)
        prediction = run_network(trainer.network, features, protein.alignment.query)
        top_l += precision(prediction, protein.structure)
        right += sum(map(str.__eq__, prediction.secondary_structure or "", protein.secondary_structure))
        residues += len(protein.secondary_structure.replace("-", ""))
    totals = add_up([top_l, right, residues], trainer.device)
    return {"validation_top_L": totals[0] / len(proteins), "validation_Q3": totals[1] / totals[2]}


def _save(folder: Path, trainer: Trainer, log: dict[str, Any]) -> None:
    if rank() == 0:
        save_network(
            folder / STATE_FILE, trainer.network, {"log": log, "scaler": trainer.scaler.state_dict()}, trainer.state()
        )
        save_network(folder / MODEL_FILE, trainer.network, {"log": log})
        write_text(folder / "history.csv", pd.DataFrame(log["history"]).to_csv(index=False))
