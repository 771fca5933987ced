"""The steps of ``record.py`` that train nothing: they score the packaged models, and describe the corpus."""

from collections.abc import Collection
from dataclasses import replace
from itertools import product
from pathlib import Path

import case_studies as cases
import numpy as np
import pandas as pd
from backbones import model_quality, summarise_quality
from recording import ARMS, LONG, SEED, SPLITS, Tables, chains, once

import contactlib as cl
from contactlib.course.cases import CASES
from contactlib.experiments.benchmark import native_prediction, score
from contactlib.experiments.summaries import calibration
from contactlib.folding.folder import N_MODELS
from contactlib.homologues.hmmer import count_relatives
from contactlib.io.locations import RECORDED
from contactlib.io.text import write_text
from contactlib.prediction.averaging import average
from contactlib.prediction.checkpoints import MODELS, find_model, fingerprint, load_checkpoint
from contactlib.prediction.feature_cache import FeatureCache
from contactlib.prediction.models import predictor
from contactlib.types.alphabet import GAP

FOLDINGS = [("psicov150", "raptorx", "best"), ("psicov150", "native", "best"), ("casp13", "raptorx", "best")]
FOLDINGS += [("casp12", "native", "best"), ("casp12", "esm", "best")]
FOLDINGS += product(["casp12"], ("raptorx", "paper", "shallow", "couplings"), ("best", "z", "top-l"))
SOURCES = {  # of the maps that each step scores
    "accuracy": {*MODELS} - {*ARMS},
    "case_studies": {source for source, _, _ in cases.FOLDS},
    "folding": {source for _, source, _ in FOLDINGS},
}


def scored(work: Path, model: str, split: str) -> pd.DataFrame:
    path = work / f"accuracy-{model}-{split}.csv"
    return once(path, cl.benchmark, model, chains(split), cache_dir=work / "features").assign(split=split)


def accuracy(work: Path, models: Collection[str] = SOURCES["accuracy"]) -> Tables:
    """Every packaged model on every split, and validation's precision by Meff, from which confidence is read."""
    jobs = [job for job in (*product(MODELS, SPLITS), ("raptorx", LONG)) if job[0] in models]
    scores = pd.concat(scored(work, *job) for job in jobs)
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


def case_studies(work: Path, models: Collection[str] = SOURCES["case_studies"]) -> Tables:
    """The features of the paper's three examples and of a control, their folds, and T0864-D1 against depth."""
    for name in CASES:
        if {*models} == SOURCES["case_studies"]:  # rows that are kept rest on the features as they are
            cases.package_features(name)
        if "esm" in models:
            cases.package_esm(name)
    jobs = [(name, *fold) for fold in cases.FOLDS for name in CASES if fold[0] in models]
    folds = pd.concat(once(work / f"case-{'-'.join(map(str, job))}.csv", cases.folded, *job) for job in jobs)
    yield "case_folds", folds, "the deepest alignments that we have"
    if thinned := [model for model in ("raptorx", "couplings") if model in models]:
        depths = once(work / f"case-depth-{'-'.join(thinned)}.csv", cases.by_depth, "T0864-D1", thinned)
        yield "case_depth", depths, "the deepest alignment that we have"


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


def folding(work: Path, models: Collection[str] = SOURCES["folding"]) -> Tables:
    """The folder's own accuracy, Table 3 on casp12, and how sound the first models and their confidence are."""
    jobs = [job for job in FOLDINGS if job[1] in models]
    scores = pd.concat(once(work / f"folding-{'-'.join(job)}.csv", folded, work, *job) for job in jobs)
    job = ["split", "model", "protocol"]
    yield "folding", scores[["id", *job, "models", "length", "long L", "first", "best of 5"]], "the corpus"
    yield "model_quality", scores.groupby(job, sort=False).apply(summarise_quality).reset_index(), "the corpus"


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
