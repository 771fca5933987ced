"""Compute the recorded results and the small shipped models, from the corpus in ``CONTACTLIB_DATA``.

    python scripts/record.py STEP... [--work DIR]

Tables go to ``contactlib/data/recorded``. Finished pieces stay in the work folder, under a hash of the code, the
weights and the corpus, so a step that is run again takes up where it stopped unless one of those has changed.
"""

from __future__ import annotations

import argparse
import hashlib
import platform
import shutil
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from itertools import product
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import case_studies as cases
import numpy as np
import pandas as pd
import torch
from backbones import model_quality, summarise_quality

import contactlib as cl
from contactlib.course.cases import CASES
from contactlib.datasets.corpus import find_corpus
from contactlib.devices import fast_dtype
from contactlib.experiments import arms as experiments
from contactlib.experiments.benchmark import native_prediction, score
from contactlib.experiments.comparison import run_arms
from contactlib.experiments.ensemble import composition, score_chain, score_variants, two_folds
from contactlib.experiments.summaries import calibration
from contactlib.folding.folder import N_MODELS
from contactlib.genetic.profile_centres import LabelledChain
from contactlib.homologues.hmmer import count_relatives
from contactlib.io.locations import RECORDED, WEIGHTS
from contactlib.io.text import write_text
from contactlib.prediction.averaging import average
from contactlib.prediction.checkpoints import (
    MODEL_FILE,
    MODELS,
    find_model,
    fingerprint,
    load_checkpoint,
    save_ensemble,
)
from contactlib.prediction.feature_cache import FeatureCache
from contactlib.prediction.models import predictor
from contactlib.types.alphabet import GAP

SEED, SEEDS = 0, {"depth": 3, "formulation": 3, "ladder": 2}
ARMS = ("pixel", "patch")  # they are scored in their own experiment
SPLITS = ("validation", "psicov150", "casp12", "casp13")
LONG = "validation, over 200"
Tables = Iterator[tuple[str, pd.DataFrame, str]]  # name, table, and the data behind it


def once(path: Path, compute: Callable[..., pd.DataFrame], *arguments: object, **options: object) -> pd.DataFrame:
    if not path.exists():
        write_text(path, compute(*arguments, **options).to_csv(index=False))
    return pd.read_csv(path)


def chains(split: str) -> list[cl.Protein]:
    """A split. Validation is its chains of up to 200 residues, and the longer ones are a set of their own."""
    if split == LONG:
        return [p for p in cl.read_corpus("validation") if p.alignment.length > experiments.SHORT]
    return experiments.short_validation() if split == "validation" else cl.read_corpus(split)


def scored(work: Path, model: str, split: str) -> pd.DataFrame:
    path = work / f"accuracy-{model}-{split}.csv"
    return once(path, cl.benchmark, model, chains(split), cache_dir=work / "features").assign(split=split)


def accuracy(work: Path) -> Tables:
    """Every packaged model on every split, and validation's precision by Meff, from which confidence is read."""
    models = [model for model in MODELS if model not in ARMS]
    scores = pd.concat(scored(work, *job) for job in (*product(models, SPLITS), ("raptorx", LONG)))
    yield "accuracy", scores, "the corpus"
    validation = scores[scores.split == "validation"]
    groups = validation.groupby(["model", pd.cut(validation.meff, [0, 5, 20, 60, 200, 600, np.inf])], observed=True)
    yield (
        "precision_by_meff",
        groups.agg({"meff": "median", "long L": "mean", "id": "size"})
        .droplevel(1)
        .rename(columns={"id": "chains"})
        .reset_index(),
        "validation",
    )


def calibrated(work: Path) -> Tables:
    """Whether probabilities mean what they say. The calibration was fitted to validation, so that is left out."""
    frames = []
    for model, split in product(("raptorx", "esm"), SPLITS[1:]):
        run, proteins = predictor(model, cache_dir=work / "features"), chains(split)
        table = calibration([run(p.alignment) for p in proteins], [p.structure for p in proteins])
        frames.append(table.assign(model=model, split=split))
    yield "calibration", pd.concat(frames), "the corpus"


def rows(work: Path) -> Tables:
    """Precision against the number of rows, and the gain from averaging over two halves of an alignment."""
    run, results = predictor("raptorx", cache_dir=work / "features"), []
    for protein in [p for p in chains("validation") if len(p.alignment) >= 1_500]:
        arms = {str(n): run(protein.alignment.subsample(n, SEED)) for n in (1, 10, 100, 1_000)}
        arms["all"] = run(protein.alignment)
        arms["mean of four samples of 100"] = average(
            [run(protein.alignment.subsample(100, SEED + k)) for k in range(4)]
        )
        results += [score(prediction, protein) | {"rows": arm} for arm, prediction in arms.items()]
    yield "precision_by_rows", pd.DataFrame(results), "validation chains of up to 200 residues with 1,500 rows or more"


def lengths(work: Path) -> Tables:
    """The corpus stops at 500 residues. So four chains are joined end to end, as a stand-in for one of four domains."""
    proteins, results = [p for p in cl.read_corpus("validation") if 150 <= p.alignment.length <= 300][:20], []
    run = predictor("raptorx", cache_dir=work / "features")
    for group in (proteins[k : k + 4] for k in range(0, len(proteins), 4)):
        parts = [protein.alignment for protein in group]
        depth = max(map(len, parts))
        codes = np.hstack([np.pad(one.codes, ((0, depth - len(one)), (0, 0)), constant_values=GAP) for one in parts])
        whole = run(cl.Alignment("".join(one.query for one in parts), codes))
        for protein, end in zip(group, np.cumsum([one.length for one in parts]), strict=True):
            own = slice(end - protein.alignment.length, end)
            maps = {"alone": run(protein.alignment), "joined": whole.scores[own, own]}
            precisions = {name: cl.precision(scores, protein.structure) for name, scores in maps.items()}
            results.append({"id": protein.id, "rows": len(protein.alignment), "joined length": len(whole)} | precisions)
    yield "precision_when_joined", pd.DataFrame(results), "20 validation chains of 150 to 300 residues"


def case_studies(work: Path) -> Tables:
    """The features of the paper's three examples and of a control, their folds, and T0864-D1 against depth."""
    for name in CASES:
        cases.package(name)
    jobs = [(name, *fold) for fold in cases.FOLDS for name in CASES]
    folds = pd.concat(once(work / f"case-{'-'.join(map(str, job))}.csv", cases.folded, *job) for job in jobs)
    yield "case_folds", folds, "the deepest alignments that we have"
    yield "case_depth", once(work / "case-depth.csv", cases.by_depth, "T0864-D1"), "the deepest alignment that we have"


def folded(work: Path, split: str, model: str, protocol: str) -> pd.DataFrame:
    """The default number of models for the deep networks, and fewer for the rest, to fit two cores."""
    n_models = 4 if model == "native" else N_MODELS if model in ("raptorx", "esm", "paper") else 6
    run, rows = None if model == "native" else predictor(model, cache_dir=work / "features"), []
    for protein in chains(split):
        prediction, native = run(protein.alignment) if run else native_prediction(protein), protein.structure
        models = cl.fold(prediction, n_models, protocol, SEED)
        scores = [cl.tm_score(one, native) for one in models[:5]]
        row = {"id": protein.id, "model": model, "length": native.resolved.sum()}
        row |= {"long L": cl.precision(prediction, native), "first": scores[0], "best of 5": max(scores)}
        rows.append(row | model_quality(models[0], native))
    return pd.DataFrame(rows).assign(split=split, protocol=protocol, models=n_models)


def folding(work: Path) -> Tables:
    """The folder's own accuracy, Table 3 on casp12, and how sound the first models and their confidence are."""
    jobs = [("psicov150", "raptorx", "best"), ("psicov150", "native", "best"), ("casp13", "raptorx", "best")]
    jobs += [("casp12", "native", "best"), ("casp12", "esm", "best")]
    jobs += product(["casp12"], ("raptorx", "paper", "shallow", "couplings"), ("best", "z", "top-l"))
    scores = pd.concat(once(work / f"folding-{'-'.join(job)}.csv", folded, work, *job) for job in jobs)
    job = ["split", "model", "protocol"]
    yield "folding", scores[["id", *job, "models", "length", "long L", "first", "best of 5"]], "the corpus"
    yield "model_quality", scores.groupby(job, sort=False).apply(summarise_quality).reset_index(), "the corpus"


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


def language(work: Path) -> Tables:
    """What the language models add: ESM-2's own contact head, and the networks from the query alone."""
    cache, results = FeatureCache(work / "features"), []
    for model, split in product(("esm", "esm-small"), SPLITS):
        reduction = load_checkpoint(find_model(model))[0].language.reduction
        for protein in chains(split):
            logits = cache.reading(reduction, protein.alignment.query).pairwise[1].astype(np.float32)
            own = cl.Prediction(protein.alignment.query, (logits + logits.T) / 2, model=f"{model}, own head")
            results.append(score(own, protein) | {"split": split})
    frames = [pd.DataFrame(results)]
    for model, split in product(("raptorx", "esm", "esm-small"), SPLITS[:3]):
        alone = [replace(protein, alignment=protein.alignment.subsample(1)) for protein in chains(split)]
        scores = once(work / f"alone-{model}-{split}.csv", cl.benchmark, model, alone, cache_dir=work / "features")
        frames.append(scores.assign(model=f"{model}, query alone", split=split))
    yield "language", pd.concat(frames)[["id", "model", "split", "long L", "long L/5"]], "the corpus"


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


def ladder(work: Path, seeds: Sequence[int]) -> Tables:
    """From a small network like the paper's to today's, one idea at a time and at equal cost."""
    arms, data = experiments.ladder_arms(), experiments.scale_data("standard")
    yield "ladder", experiment(work, "ladder", arms, data, seeds=seeds), "the corpus"


def features(work: Path) -> Tables:
    """The ``standard`` experiment that removes each group of features."""
    arms, data = experiments.feature_arms("standard"), experiments.scale_data("standard")
    yield "ablation", experiment(work, "ablation", arms, data), "the corpus"


def averaging(work: Path) -> Tables:
    """The ``standard`` experiment on averaging networks."""
    arms, data = experiments.averaging_arms("standard"), experiments.scale_data("standard")
    yield "averaging", experiment(work, "averaging", arms, data, mean="mean of three"), "the corpus"


def training_chains(work: Path) -> Tables:
    """What lets `benchmark` tell a chain that the packaged models were trained on."""
    lines = sorted({f"{fingerprint(protein.alignment.query)}\n" for protein in cl.read_corpus("train")})
    write_text(RECORDED / "training_chains.txt", "".join(lines))
    yield from ()


def relatives(work: Path) -> Tables:
    """How many chains of train, and of validation, the profile of each held-out family finds."""
    tested = {split: cl.read_corpus(split) for split in SPLITS[1:]}
    tested["packaged"] = cl.packaged_proteins("examples") + cl.packaged_proteins("validation")
    table = pd.DataFrame([{"id": p.id, "split": split} for split, proteins in tested.items() for p in proteins])
    for split in ("train", "validation"):
        sequences = [protein.alignment.query for protein in cl.read_corpus(split)]
        table[f"in {split}"] = count_relatives((p.alignment for group in tested.values() for p in group), sequences)
    yield "relatives", table, "the corpus"


STEPS = {
    step.__name__: step
    for steps in (
        (training_chains, relatives, genetic, accuracy, calibrated, rows, lengths, language, case_studies, folding),
        (depth, formulation, ladder, features, averaging),
    )
    for step in steps
}


def hardware() -> str:
    if torch.cuda.is_available():
        return torch.cuda.get_device_name()
    return f"{platform.machine()} CPU with {torch.backends.cpu.get_cpu_capability()}" + " and bfloat16" * (
        fast_dtype(torch.device("cpu")) == torch.bfloat16
    )


def version(*files: Path) -> str:
    """A hash of what these files hold, and of torch's release."""
    return hashlib.sha256(b"".join([torch.__version__.encode(), *map(Path.read_bytes, sorted(files))])).hexdigest()[:12]


def work_folder(parent: Path) -> Path:
    """A folder for this state of the package. Features are dearer and change less, so they are kept across states."""
    package = Path(cl.__file__).parent
    inputs = [file for file in package.glob("data/*") if file.is_file()] + list(
        (find_corpus() or parent).glob("*.parquet")
    )
    folder = parent / version(*package.rglob("*.py"), *Path(__file__).parent.glob("*.py"), *WEIGHTS.iterdir(), *inputs)
    kept = parent / f"features-{version(*package.glob('features/*.py'), package / 'network/language_features.py')}"
    for one in (folder, kept):
        one.mkdir(parents=True, exist_ok=True)
    if not (folder / "features").exists():
        (folder / "features").symlink_to(kept.absolute(), target_is_directory=True)
    return folder


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("steps", nargs="+", choices=STEPS)
    parser.add_argument("--work", type=Path, default=Path("runs"))
    parser.add_argument("--seeds", type=int, help=f"how many in all (default: {SEEDS})")
    parser.add_argument(
        "--keep", type=int, default=0, help="how many of the table's seeds to keep, and not train again"
    )
    arguments = parser.parse_args()
    for step_name in arguments.steps:
        step, command = STEPS[step_name], f"scripts/record.py {step_name}"
        if step_name in SEEDS:
            n_seeds = arguments.seeds or SEEDS[step_name]
            step = partial(step, seeds=range(SEED + arguments.keep, SEED + n_seeds))
            command += f" --seeds {n_seeds}" * (n_seeds != SEEDS[step_name])
            command += f" --keep {arguments.keep}" * (arguments.keep > 0)
        for table_name, table, source in step(work_folder(arguments.work)):
            table = table.round(4).assign(command=command, seed=SEED, data=source, hardware=hardware())
            path = RECORDED / f"{table_name}.csv"
            if step_name in SEEDS and arguments.keep:
                table = pd.concat([pd.read_csv(path).query(f"run < {SEED + arguments.keep}"), table])
            write_text(path, table.to_csv(index=False))
