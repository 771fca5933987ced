"""The paper's experiments on the network. Each is a set of arms that differ in one thing, trained alike."""

from __future__ import annotations

import time
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import pandas as pd

from contactlib.files.corpus import find_corpus, read_corpus
from contactlib.files.packaged import packaged_proteins
from contactlib.files.text import PathLike
from contactlib.methods.devices import Device
from contactlib.methods.features import ALL_FEATURES
from contactlib.types.errors import ContactlibError
from contactlib.types.protein import Protein
from contactlib.workflows.benchmark import benchmark
from contactlib.workflows.feature_cache import FeatureCache
from contactlib.workflows.recipes import RECIPES, Recipe
from contactlib.workflows.training import train

SCALES = ("quick", "standard", "paper")
DEPTHS = {"quick": (2, 8, 16), "standard": (2, 8, 30, 60), "paper": (2, 8, 30, 60)}


class Data(NamedTuple):
    """What to train on, and what to choose on."""

    train: list[Protein]
    validation: list[Protein]


def check_scale(scale: str) -> None:
    """Refuse anything but `SCALES`."""
    if scale not in SCALES:
        raise ContactlibError(f"unknown scale {scale!r}: choose from {', '.join(SCALES)}")


def scale_data(scale: str) -> Data:
    """``quick``: some of the packaged chains. Otherwise the corpus where there is one, else all packaged chains."""
    check_scale(scale)
    if scale != "quick" and find_corpus():
        return Data(read_corpus("train"), [p for p in read_corpus("validation") if p.alignment.length <= 200])
    chains, validation = packaged_proteins("train"), packaged_proteins("validation")
    if scale == "quick":
        chains, validation = _deepest(chains, 160), _deepest(validation, 16)
    return Data(chains, validation)


def _deepest(proteins: list[Protein], count: int) -> list[Protein]:
    """Every other one of the deepest families that have a sheet: a few minutes are enough to learn from those."""
    with_sheet = [p for p in proteins if p.alignment.length >= 60 and p.secondary_structure.count("E") >= 10]
    return sorted(with_sheet, key=lambda protein: -len(protein.alignment))[: 2 * count : 2]


def scale_recipe(scale: str) -> Recipe:
    """The network that a lesson trains: a small one, the shipped design for one epoch, or the paper's."""
    return {"quick": RECIPES["quick"], "standard": RECIPES["raptorx"].changed(epochs=1), "paper": RECIPES["paper"]}[
        scale
    ]


def run_folder(scale: str, parent: Path) -> Path | None:
    """Where a lesson's training is saved, to be resumed. A quick one is not: it is there to be watched."""
    return None if scale == "quick" else parent / scale


def _plain(scale: str) -> Recipe:
    """The paper's tower of 3 x 3 convolutions, whose depth alone sets how far it sees."""
    if scale == "paper":
        return RECIPES["paper"]
    size = {"layers": 8, "width": 16, "epochs": 1.5} if scale == "quick" else {"layers": 20, "width": 32}
    return scale_recipe(scale).changed(coarse_layers=0, dilations=(1,), distance_edges=(8.0,), geometry=False, **size)


def depth_arms(scale: str) -> dict[str, Recipe]:
    """The same steps with more and more layers."""
    return {f"{layers} layers": _plain(scale).changed(layers=layers) for layers in DEPTHS[scale]}


def formulation_arms(scale: str) -> dict[str, Recipe]:
    """The same layers, and the same number of pixels through them, as whole maps or as patches."""
    return {"pixel-level": _plain(scale), "image-level": _plain(scale).changed(kind="patch")}


def feature_arms(scale: str) -> dict[str, Recipe]:
    """All features, and all but each group."""
    recipe = scale_recipe(scale)
    groups = [group for group in ALL_FEATURES if group in recipe.architecture.features]
    return {"all": recipe} | {
        f"no {g}": recipe.changed(features=tuple(other for other in groups if other != g)) for g in groups
    }


def run_arms(
    arms: Mapping[str, Recipe],
    data: Data,
    folder: PathLike | None = None,
    seed: int = 0,
    device: Device = "auto",
    progress: bool = True,
) -> pd.DataFrame:
    """Train each arm in a folder of its own, resuming if it can, and `benchmark` it on the validation chains."""
    if folder is None:
        with TemporaryDirectory() as temporary:
            return run_arms(arms, data, temporary, seed, device, progress)
    cache, frames = Path(folder, "features"), []
    for name, recipe in arms.items():
        for protein in data.train:  # so that no arm's time includes the features
            FeatureCache(cache, device)[protein.middle(recipe.max_length).alignment]
        run = train(
            data.train, (), Path(folder, name), recipe, device=device, cache_dir=cache, progress=progress, seed=seed
        )
        started = time.perf_counter()
        scores = benchmark(run, data.validation, device=device, cache_dir=cache, progress=False)
        costs = {
            "training seconds": run.history.seconds.iloc[-1],
            "seconds a protein": (time.perf_counter() - started) / len(scores),
        }
        frames.append(scores.assign(model=name, **costs))
    return pd.concat(frames, ignore_index=True)
