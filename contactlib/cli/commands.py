"""What each command does. Each imports what it needs, so that one which needs no torch does not wait for it."""

from __future__ import annotations

import ast
import json
from argparse import Namespace
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any

import contactlib as cl
from contactlib.cli.messages import report
from contactlib.features.language_models import NOT_BLIND
from contactlib.io.locations import PROTEINS
from contactlib.io.predictions import read_ss2
from contactlib.io.tables import write_csv
from contactlib.io.text import naming, one_line, staging, stem
from contactlib.metrics import TOP, precisions
from contactlib.prediction.results import write_models
from contactlib.types.errors import ContactlibError
from contactlib.types.prediction import Prediction
from contactlib.types.structure import Structure


def predict(a: Namespace) -> int:
    """A bad file is reported, and the rest finish. Under ``torchrun`` the processes share out the files."""
    from contactlib.prediction.models import predictor
    from contactlib.prediction.pipeline import predict_with
    from contactlib.training.distributed import my_device, my_share

    groups = [a.alignments] if a.average else [[path] for path in a.alignments]
    device = my_device(a.device)
    run, failed = predictor(a.model, device), False
    for name, paths in my_share(list(zip(_distinct(stem(paths[0]) for paths in groups), groups, strict=True))):
        try:
            alignments = [cl.read_alignment(path, a.query) for path in paths]
            native = _native(a, alignments[0].query)
            states = read_ss2(a.ss2, alignments[0].query) if a.ss2 else None
            with naming(paths[0]):
                prediction = predict_with(run, alignments, a.domain)
                prediction = replace(prediction, secondary_structure=states or prediction.secondary_structure)
                models = (
                    cl.fold(prediction, seed=a.seed, device=device, **_given(n_models=a.models))
                    if a.fold or a.models
                    else []
                )
            folder = cl.write_results(prediction, Path(a.output, name), native, models)
        except ContactlibError as error:
            report(error)
            failed = True
            continue
        print(f"{one_line(name)}: {len(prediction)} residues, {max(map(len, alignments)):,} rows, written to {folder}")
        if prediction.expected_precision is not None:
            print(f"Expected long-range top L precision: {prediction.expected_precision:.2f}")
        if native:
            print(_precision_text(prediction, native))
        _print_models(models[:5], native)
    return failed


def meff(a: Namespace) -> None:
    print(f"{cl.meff(cl.read_alignment(a.alignment, a.query), a.identity, a.device):.1f}")


def evaluate(a: Namespace) -> None:
    prediction = cl.read_prediction(a.prediction, a.sequence)
    native = cl.read_structure(a.native, prediction.sequence, a.chain)
    print(json.dumps(precisions(prediction, native)) if a.json else _precision_text(prediction, native))


def restraints(a: Namespace) -> None:
    written = cl.write_restraints(cl.read_prediction(a.prediction, a.sequence, a.ss2), a.output, a.protocol)
    print(f"{written}, written to {a.output}")


def fold(a: Namespace) -> None:
    source: Prediction | cl.Restraints
    if not Path(a.prediction).is_dir():
        source = cl.read_prediction(a.prediction, a.sequence, a.ss2)
    elif a.ss2 or a.protocol != "best":
        raise ContactlibError(f"{a.prediction}: CNS tables are folded as they are, without --ss2 or --protocol")
    else:
        source = cl.read_restraints(a.prediction, a.sequence)
    native = _native(a, source.sequence)
    with naming(a.prediction):
        models = cl.fold(source, protocol=a.protocol, seed=a.seed, device=a.device, **_given(n_models=a.models))
    write_models(models, a.output, a.keep)
    _print_models(models[: a.keep], native)


def search(a: Namespace) -> None:
    from contactlib.homologues.search import PAPER_EVALUES

    evalues = [PAPER_EVALUES[0]] if a.method == "colabfold" else a.evalue or PAPER_EVALUES
    jobs = [(database, evalue) for database in a.database or [None] for evalue in evalues]
    labels = _distinct(f"{stem(database)}_E{evalue:g}" if database else a.method for database, evalue in jobs)
    for label, (database, evalue) in zip(labels, jobs, strict=True):
        alignment = cl.search(a.sequence, database, a.method, evalue, a.iterations, **_given(server=a.server))
        cl.write_alignment(alignment, path := Path(a.output, f"{alignment.name}_{label}.a3m"))
        print(f"{path}: {len(alignment):,} rows")


def domains(a: Namespace) -> None:
    print("\n".join(cl.suggest_domains(cl.read_prediction(a.prediction, a.sequence))))


def example(a: Namespace) -> None:
    protein = cl.example(a.name)
    with staging(a.output) as temporary:
        cl.write_alignment(protein.alignment, temporary / f"{protein.id}.a3m")
        cl.write_structure(protein.structure, temporary / f"{protein.id}.pdb")
    print(f"{protein.id}.a3m and {protein.id}.pdb, written to {a.output}")


def corpus(a: Namespace) -> None:
    outcomes = cl.build_corpus(
        a.output, a.source, a.tests, a.identity, **_given(rcsb=a.rcsb, openproteinset=a.openproteinset)
    )
    for outcome, number in outcomes.outcome.str.split(":").str[0].value_counts().items():
        print(f"{outcome}: {number}")
    print(f"{Path(a.output, 'report.csv')} has each chain's outcome")


def train(a: Namespace) -> None:
    from contactlib.training.distributed import rank
    from contactlib.training.recipes import get_recipe

    recipe = get_recipe(a.recipe).changed(**{"seed": a.seed, **dict(map(_setting, a.set))})
    proteins, validation = (_split(a, split) for split in ("train", "validation"))
    options = _given(start_from=a.start_from, device=a.device, cache_dir=a.cache, max_steps=a.max_steps)
    run = cl.train(proteins, validation, a.output, recipe, **options)
    if rank() == 0:
        print(run.history.round(3).to_string(index=False) if len(run.history) else "No epoch has finished yet")
        print(f"Predict with --model {a.output}")


def benchmark(a: Namespace) -> None:
    from contactlib.prediction.models import reads_language_model

    options = _given(n_models=a.models, seed=a.seed, device=a.device, cache_dir=a.cache)
    scores = cl.benchmark(a.model, _split(a, a.split), a.protocol, **options)
    if a.output:
        write_csv(a.output, scores.round(4))
    print(f"{a.model} on {len(scores)} proteins of {a.split}, with 95% bootstrap intervals")
    print(cl.summarise(scores).round(3).to_string())
    if reads_language_model(a.model):
        print(NOT_BLIND)


def _given(**options: Any) -> dict[str, Any]:
    """The options that the user set, so that the library's defaults hold for the rest."""
    return {name: value for name, value in options.items() if value is not None}


def _distinct(names: Iterable[str]) -> list[str]:
    """Names for files or folders: a repeated one, in any case, gets -2, -3 and so on."""
    names = [name if name.strip(".") else "query" for name in names]
    reserved, chosen = {name.casefold() for name in names}, {}
    for name in names:
        if name.casefold() in chosen:
            name = next(other for k in count(2) if (other := f"{name}-{k}").casefold() not in reserved)
            reserved.add(name.casefold())
        chosen[name.casefold()] = name
    return list(chosen.values())


def _setting(text: str) -> tuple[str, Any]:
    name, _, value = text.partition("=")
    try:
        return name, ast.literal_eval(value)
    except (ValueError, SyntaxError):
        return name, tuple(filter(None, value.split(","))) if name == "features" else value


def _split(a: Namespace, split: str) -> Any:
    return cl.read_corpus(split, PROTEINS if a.corpus == "packaged" else a.corpus)


def _native(a: Namespace, sequence: str) -> Structure | None:
    return cl.read_structure(a.native, sequence, a.chain) if a.native else None


def _precision_text(prediction: Prediction, native: Structure) -> str:
    lines = [f"{'Precision':<9}" + "".join(f"{top:>7}" for top in TOP)]
    for separation, row in precisions(prediction, native).items():
        lines.append(f"{separation:<9}" + "".join(f"{value:7.3f}" for value in row.values()))
    return "\n".join(lines)


def _print_models(models: Sequence[Structure], native: Structure | None) -> None:
    for rank, model in enumerate(models, 1):
        scores = f"  TM-score {cl.tm_score(model, native):.3f}  RMSD {cl.rmsd(model, native):.1f}" if native else ""
        print(f"model_{rank}.pdb  energy {model.energy:.1f}{scores}")
