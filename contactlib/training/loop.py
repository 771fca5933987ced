"""Train a network: seeded, validated, saved as it goes, and resumed exactly."""

import math
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd
from torch import nn
from tqdm.auto import tqdm

from contactlib.datasets.corpus import read_corpus
from contactlib.devices import Device, within_memory
from contactlib.io.text import PathLike
from contactlib.metrics import precision
from contactlib.network.interface import Network, run_network
from contactlib.prediction.checkpoints import STATE_FILE, fingerprint
from contactlib.prediction.feature_cache import FeatureCache
from contactlib.threads import workers_watched
from contactlib.training.distributed import add_up, my_device, my_share, process_group, rank, world_size
from contactlib.training.examples import Minibatches
from contactlib.training.minibatches import steps_per_epoch, total_steps
from contactlib.training.recipes import Recipe, get_recipe
from contactlib.training.runs import describe_run, first_network, resume_run, save_run, start_run
from contactlib.training.trainer import Trainer
from contactlib.types import ContactlibError, Protein

_SECONDS_BETWEEN_CHECKPOINTS = 60


@dataclass(frozen=True, eq=False)
class TrainingRun:
    """A trained network, which `predict` takes as its ``model``, and one row of history for each epoch."""

    network: Network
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
    network: nn.Module | None = None,
    start_from: PathLike | None = None,
    device: Device = "auto",
    cache_dir: PathLike | None = None,
    max_steps: int | None = None,
    progress: bool = True,
    compiled: bool = False,
    after_epoch: Callable[[Network], None] | None = None,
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
    network
        Your own, to train in place of the recipe's. Its ``forward(sequential, pairwise, mask=None)`` takes (B, 66, L)
        and (B, 30, L, L) `Features`, or those that the recipe names, and returns (B, L, L) logits of a contact.
    start_from
        A packaged network's name or a checkpoint, to train further. The recipe may add a language model to it.
    cache_dir
        Where features are kept; by default ``output_dir/features``. Runs may share it.
    max_steps
        Stop at this step of the schedule, ready to resume.
    compiled
        Pass the 2D residual blocks through `torch.compile`: meant for a long run of the paper's network on a GPU.
    after_epoch
        Called with the network after each epoch.
    """
    plan, where = get_recipe(recipe).changed(**settings), my_device(device)
    plan = plan if network is None else plan.for_own(network)
    if proteins is None:
        proteins, validation = read_corpus("train"), read_corpus("validation")
    if not proteins:
        raise ContactlibError("there are no proteins to train on")
    if plan.batch_size < world_size():
        raise ContactlibError(f"batch_size must be at least the number of processes, {world_size()}")
    first = first_network(plan, start_from, network)
    first.trained_on |= {fingerprint(protein.alignment.query) for protein in proteins}
    proteins = [protein.middle(plan.max_length) for protein in proteins]
    log = describe_run(plan, proteins, validation, None if start_from is None else first)
    per_epoch, total = steps_per_epoch(plan, len(proteins)), total_steps(plan, len(proteins))
    with process_group(where), within_memory(), workers_watched(), ExitStack() as stack:
        folder = Path(output_dir or stack.enter_context(TemporaryDirectory()))
        features = FeatureCache(cache_dir or folder / "features", where)
        if (folder / STATE_FILE).exists():
            trainer = resume_run(folder, first, log, features, where)
        else:
            trainer = start_run(folder, first, log, proteins, features, where)
        trainer.compiled = compiled
        save_run(folder, trainer, log)  # a run may have been killed between its files
        steps = range(log["step"], min(total, total if max_steps is None else max_steps))
        bar = stack.enter_context(
            tqdm(steps, "training", total, initial=steps.start, mininterval=1, disable=not progress or rank() > 0)
        )
        saved = time.monotonic()
        reduction = first.language.reduction if first.language else None
        minibatches = Minibatches(proteins, plan, features, reduction, padded=where.type != "cpu")
        loaded = stack.enter_context(closing(minibatches.load(steps, where)))
        for step in bar:
            started = time.monotonic(), time.process_time()
            loss, labels = trainer.step(next(loaded))
            loss, labels_seen, core_seconds = add_up([loss, labels, time.process_time() - started[1]], where)
            if not math.isfinite(loss):
                raise ContactlibError(f"the loss is {loss} at step {step + 1}: start again with a lower learning_rate")
            costs = {"seconds": time.monotonic() - started[0], "core_seconds": core_seconds, "labels": int(labels_seen)}
            log.update({name: log[name] + cost for name, cost in costs.items()}, step=step + 1, loss=log["loss"] + loss)
            if epoch_over := (step + 1) % per_epoch == 0 or step + 1 == total:
                row = {"epoch": (step + 1) / per_epoch} | {name: log[name] for name in costs}
                row["loss"] = log["loss"] / (step % per_epoch + 1)
                log.update(loss=0.0, history=[*log["history"], row | _validate(trainer, validation)])
                bar.set_postfix(log["history"][-1])
                if after_epoch:
                    after_epoch(trainer.network)
            if epoch_over or step == steps[-1] or time.monotonic() - saved > _SECONDS_BETWEEN_CHECKPOINTS:
                save_run(folder, trainer, log)
                saved = time.monotonic()
    return TrainingRun(trainer.network, pd.DataFrame(log["history"]))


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
    return {"validation_top_L": totals[0] / len(proteins), "validation_Q3": totals[1] / (totals[2] or math.nan)}
