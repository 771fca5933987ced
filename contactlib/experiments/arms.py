"""The paper's experiments on the network. Each is a set of arms that differ in one thing, trained alike."""

from __future__ import annotations

import time
from collections.abc import Mapping
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import pandas as pd

from contactlib.datasets.corpus import find_corpus, read_corpus
from contactlib.datasets.packaged import packaged_proteins
from contactlib.devices import Device
from contactlib.experiments.benchmark import benchmark, score, summarise
from contactlib.features.inputs import ALL_FEATURES
from contactlib.io.text import PathLike
from contactlib.prediction.averaging import average
from contactlib.prediction.feature_cache import FeatureCache
from contactlib.prediction.models import predictor
from contactlib.training.loop import train
from contactlib.training.recipes import RECIPES, Recipe
from contactlib.types.errors import ContactlibError
from contactlib.types.protein import Protein

SCALES = ("quick", "standard", "paper")
DEPTHS = {"quick": (2, 8, 16), "standard": (2, 8, 30, 60), "paper": (2, 8, 30, 60)}
SHORT = 200  # residues
STANDARD_EPOCHS = 0.5  # each arm's budget: a crop of 64 residues from half of the chains


class Data(NamedTuple):
    """What to train on, and what to choose on."""

    train: list[Protein]
    validation: list[Protein]


def check_scale(scale: str) -> None:
    """Refuse anything but `SCALES`."""
    if scale not in SCALES:
        raise ContactlibError(f"unknown scale {scale!r}: choose from {', '.join(SCALES)}")


def short_validation() -> list[Protein]:
    """The corpus's validation chains of up to 200 residues, on which settings are chosen."""
    return [protein for protein in read_corpus("validation") if protein.alignment.length <= SHORT]


def scale_data(scale: str) -> Data:
    """``quick``: some of the packaged chains. Otherwise the corpus where there is one, else all packaged chains."""
    check_scale(scale)
    if scale != "quick" and find_corpus():
        return Data(read_corpus("train"), short_validation())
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


def _arm(scale: str) -> Recipe:
    """What the arms of an experiment vary."""
    return RECIPES["quick"].changed(epochs=STANDARD_EPOCHS) if scale == "standard" else scale_recipe(scale)


def _plain(scale: str) -> Recipe:
    """The paper's tower of 3 x 3 convolutions, whose depth alone sets how far it sees."""
    if scale == "paper":
        return RECIPES["paper"]
    size = {"width": 16, "epochs": 1.5} if scale == "quick" else {"width": 24}
    return _arm(scale).changed(layers=8, coarse_layers=0, dilations=(1,), distance_edges=(8.0,), geometry=False, **size)


def depth_arms(scale: str) -> dict[str, Recipe]:
    """The same steps with more and more layers."""
    return {f"{layers} layers": _plain(scale).changed(layers=layers) for layers in DEPTHS[scale]}


def formulation_arms(scale: str) -> dict[str, Recipe]:
    """The same layers, and the same number of pixels through them, as whole maps or as patches."""
    recipe = _plain(scale).changed(dilations=(1, 2, 4, 8)) if scale == "standard" else _plain(scale)  # sees 39 x 39
    return {"pixel-level": recipe, "image-level": recipe.changed(kind="patch")}


def patch_data(scale: str) -> Data:
    """Fewer and shorter validation chains, since a patch network is slow to predict."""
    data = scale_data(scale)
    short = [protein for protein in data.validation if scale == "quick" or 60 <= protein.alignment.length <= 80]
    return data._replace(validation=short[: 5 if scale == "quick" else 30])


def feature_arms(scale: str) -> dict[str, Recipe]:
    """All features, and all but each group."""
    recipe = _arm(scale)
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
    cache_dir: PathLike | None = None,
    *,
    mean: str = "",
) -> pd.DataFrame:
    """Train each arm in a folder of its own, resuming if it can, and `benchmark` it on the validation chains.

    Parameters
    ----------
    seed
        Is added to each recipe's.
    mean
        If given, the mean of the arms' predictions is scored too, under this name.
    """
    with TemporaryDirectory() as temporary:
        parent, predictors, frames = Path(folder or temporary), [], []
        cache = cache_dir or parent / "features"
        for protein, length in product(data.train, {recipe.max_length for recipe in arms.values()}):
            FeatureCache(cache, device)[protein.middle(length).alignment]  # so that no arm's time includes the features
        for name, recipe in arms.items():
            seeded = recipe.changed(seed=recipe.seed + seed)
            run = train(data.train, (), parent / name, seeded, device=device, cache_dir=cache, progress=progress)
            started = time.perf_counter()
            scores = benchmark(run, data.validation, device=device, cache_dir=cache, progress=False)
            costs = {
                "training seconds": run.history.seconds.iloc[-1],
                "seconds a protein": (time.perf_counter() - started) / len(scores),
            }
            frames.append(scores.assign(model=name, **costs))
            predictors.append(predictor(run, device, cache))
        if mean:
            rows = [score(average([one(p.alignment) for one in predictors]), p) for p in data.validation]
            frames.append(pd.DataFrame(rows).assign(model=mean))
    return pd.concat(frames, ignore_index=True)


def run_averaging(
    scale: str, data: Data, folder: PathLike | None = None, seed: int = 0, **options: Any
) -> pd.DataFrame:
    """`run_arms` for three networks that differ in their seed alone, and the mean of their predictions."""
    arms = {f"seed {seed + k}": _arm(scale).changed(seed=k) for k in range(3)}
    return run_arms(arms, data, folder, seed, **options, mean="mean of three")


def differences(scores: pd.DataFrame, measure: str = "long L") -> pd.DataFrame:
    """Each arm's mean, and its gain over the first arm, protein by protein, with a 95% bootstrap interval."""
    wide = scores.pivot_table(measure, "id", "model", sort=False)
    gains = summarise(wide.sub(wide.iloc[:, 0], axis=0)).rename(columns={"mean": "gain"})
    return pd.concat([wide.mean().rename(measure), gains], axis=1)
