"""The steps of ``record.py`` that train: the genetic algorithm, and the experiments on the network."""

import shutil
from collections.abc import Collection, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from itertools import product
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import pandas as pd
import torch
from recording import ARMS, SEED, Tables, chains, once

import contactlib as cl
from contactlib.experiments import arms as experiments
from contactlib.experiments.comparison import run_arms
from contactlib.experiments.ensemble import composition, score_chain, score_variants, two_folds
from contactlib.genetic.profile_centres import LabelledChain
from contactlib.io.locations import WEIGHTS
from contactlib.prediction.checkpoints import MODEL_FILE, load_checkpoint, save_ensemble

RUNGS = experiments.ladder_arms()


def genetic(work: Path) -> Tables:
    """Two-fold cross-validation. The first fold's ensemble ships, in the variant that wins on validation."""
    folds, ensembles, tested, leaked = two_folds(cl.read_corpus("train"), 480, SEED), [], [], []
    for k, proteins in enumerate(folds):
        labelled = [LabelledChain.of(protein.alignment, protein.structure) for protein in proteins]
        if not (path := work / f"ga-{k}.safetensors").exists():
            save_ensemble(path, cl.train_ensemble(labelled, seed=SEED + k))
        ensembles.append(load_checkpoint(path)[0])
        tested.append(once(work / f"ga-{k}.csv", score_variants, ensembles[k], folds[1 - k]))
        # Not a test: how well a training chain scores when measured against its own centres, which hold its answer.
        for (protein, chain), ranking in product(zip(proteins, labelled, strict=True), ("distance", "margin")):
            own = replace(ensembles[k].without_evolution(), centres=chain.centres(), ranking=ranking)
            leaked.append(score_chain(own.combine(*own.measure(chain.windows)), protein) | {"ranking": ranking})
    variant = ["classifiers", "voting", "ranking"]
    short = chains("validation")
    choice = (
        once(work / "ga-validation.csv", score_variants, ensembles[0], short).groupby(variant)["accuracy L/5"].mean()
    )
    voting, ranking = choice.loc[20].idxmax()
    save_ensemble(
        WEIGHTS / "ga.safetensors",
        replace(ensembles[0], voting=voting, ranking=ranking),
        {"chains": [p.id for p in folds[0]]},
    )
    scores, data = pd.concat(tested), "480 chains of train"
    measures = [column for column in scores if column.startswith(("accuracy", "coverage", "chance"))]
    yield "ga_variants", scores.groupby(variant)[measures].mean().assign(validation=choice).reset_index(), data
    chosen = scores[scores.classifiers.isin([0, 20]) & (scores.voting == voting) & (scores.ranking == ranking)]
    yield "ga_chains", chosen, data
    yield "ga_own_centres", pd.DataFrame(leaked).groupby("ranking")[measures].mean().reset_index(), data
    yield "ga_composition", composition([*folds[0], *folds[1]]), data


def experiment(
    work: Path,
    name: str,
    arms: dict[str, cl.Recipe],
    data: experiments.Data,
    seeds: Sequence[int] = (SEED,),
    **options: Any,
) -> pd.DataFrame:
    """The runs go side by side, on one thread each, as many at once as torch has threads."""
    together = [arms] if "mean" in options else [{arm: recipe} for arm, recipe in arms.items()]
    run = partial(run_arms, data=data, folder=work / name, cache_dir=work / "features", **options)
    with ProcessPoolExecutor(torch.get_num_threads(), get_context("spawn"), torch.set_num_threads, (1,)) as pool:
        runs = [pool.submit(run, some, seeds=[seed]) for seed, some in product(seeds, together)]
        scores = pd.concat(one.result() for one in runs)
    return scores.filter(regex="^(id|model|run|trained|length|long L|long L/10)$|seconds|labels")


def depth(work: Path, seeds: Sequence[int]) -> Tables:
    """The ``standard`` experiment on the number of layers."""
    arms, data = experiments.depth_arms("standard"), experiments.scale_data("standard")
    yield "depth", experiment(work, "depth", arms, data, seeds=seeds), "the corpus"


def formulation(work: Path, seeds: Sequence[int]) -> Tables:
    """The ``standard`` experiment on whole maps against patches. The first seed's networks ship."""
    arms, data = experiments.formulation_arms("standard"), experiments.patch_data("standard")
    scores = experiment(work, "formulation", arms, data, seeds=seeds, stops=(1 / 16, 1 / 4, 1 / 2, 1))
    if SEED not in seeds:
        yield "formulation", scores, "the corpus"
        return
    for model, arm in zip(ARMS, arms, strict=True):
        shutil.copy(work / "formulation" / arm / f"seed {SEED}" / MODEL_FILE, WEIGHTS / f"{model}.safetensors")
    shallow = cl.benchmark("shallow", data.validation, cache_dir=work / "features").assign(run=SEED, trained=1)
    yield "formulation", pd.concat([scores, shallow.filter(scores.columns)]), "the corpus"


def ladder(work: Path, seeds: Sequence[int], models: Collection[str] = RUNGS) -> Tables:
    """From a small network like the paper's to today's, one idea at a time and at equal cost."""
    arms, data = {name: RUNGS[name] for name in models}, experiments.scale_data("standard")
    yield "ladder", experiment(work, "ladder", arms, data, seeds=seeds), "the corpus"


def features(work: Path) -> Tables:
    """The ``standard`` experiment that removes each group of features."""
    arms, data = experiments.feature_arms("standard"), experiments.scale_data("standard")
    yield "ablation", experiment(work, "ablation", arms, data), "the corpus"


def averaging(work: Path) -> Tables:
    """The ``standard`` experiment on averaging networks."""
    arms, data = experiments.averaging_arms("standard"), experiments.scale_data("standard")
    yield "averaging", experiment(work, "averaging", arms, data, mean="mean of three"), "the corpus"
