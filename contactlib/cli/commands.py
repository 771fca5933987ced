"""What each command does. Each imports what it needs, so that one which needs no torch does not wait for it."""

import ast
import json
import shlex
import subprocess
import sys
from argparse import Namespace
from contextlib import suppress
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import contactlib as cl
from contactlib.cli.batch import distinct, note_models
from contactlib.cli.messages import report
from contactlib.cli.scores import model_lines, precision_lines
from contactlib.features.language_models import NOT_BLIND
from contactlib.io.folders import place_run, write_named
from contactlib.io.locations import PROTEINS
from contactlib.io.notebooks import copy_course, with_solutions
from contactlib.io.predictions import prediction_file
from contactlib.io.reports import describe_native
from contactlib.io.tables import write_csv
from contactlib.io.text import naming, scratch, stem
from contactlib.metrics import precisions
from contactlib.prediction.results import write_models
from contactlib.types import ContactlibError, Prediction, Structure
from contactlib.types.residues import numbers_from, residue_numbers

_PLOT_MARK = "contactlib benchmark"  # how a rerun tells its plot from a picture of the user's


def course(a: Namespace) -> None:
    written, kept = copy_course(a.folder, solutions=not a.no_solutions)
    print(f"Written to {a.folder}:", ", ".join(written) or "nothing new")
    if kept:
        print("Kept, as they may hold your work (rename one and run this again for a fresh copy):", ", ".join(kept))
    if a.no_solutions and (left := ", ".join(with_solutions(a.folder))):
        raise ContactlibError(f"{a.folder}: there are still solutions in {left}. Give students a new folder")
    python, first = [sys.executable, "-m"], "--LabApp.default_url=/lab/tree/01_start_here.ipynb"
    if not find_spec("jupyterlab"):
        print("Install JupyterLab:", _command(*python, "pip", "install", "jupyterlab", "ipywidgets"))
    print("Open the course:", _command(*python, "jupyterlab", str(Path(a.folder).absolute()), first))


def predict(a: Namespace) -> int:
    from contactlib.cli.predicting import predict_all

    return predict_all(a)


def meff(a: Namespace) -> None:
    print(f"{cl.meff(cl.read_alignment(a.alignment, a.query), a.identity, a.device):.1f}")


def evaluate(a: Namespace) -> None:
    prediction = cl.read_prediction(a.prediction, a.sequence)
    native = cl.read_structure(a.native, prediction.sequence, a.chain)
    print(describe_native(native), file=sys.stderr if a.json else sys.stdout)
    print(json.dumps(precisions(prediction, native)) if a.json else "\n".join(precision_lines(prediction, native)))


def restraints(a: Namespace) -> None:
    prediction = cl.read_prediction(a.prediction, a.sequence, a.ss2)
    with scratch(a.output) as temporary:
        written = cl.write_restraints(prediction, temporary, a.protocol)
        folder = place_run(temporary, a.output, prediction.sequence, [prediction_file(a.prediction)])
    print(f"{written}, written to {folder}")


def fold(a: Namespace) -> None:
    source: Prediction | cl.Restraints
    path = whole if (whole := prediction_file(a.prediction)).exists() else Path(a.prediction)
    if not path.is_dir():
        source = cl.read_prediction(path, a.sequence, a.ss2)
    elif a.ss2 or a.protocol != "best":
        raise ContactlibError(f"{path}: CNS tables are folded as they are, without --ss2 or --protocol")
    else:
        source = cl.read_restraints(path, a.sequence)
    native = cl.read_structure(a.native, source.sequence, a.chain) if a.native else None
    prediction = source if isinstance(source, Prediction) else None
    home, held = path.resolve().parent, None  # models join a result folder only under the numbers that it holds
    with suppress(ContactlibError):
        held = residue_numbers(cl.read_prediction(home, source.sequence)) if home == Path(a.output).resolve() else None
    own = numbers_from(a.first_residue, len(source.sequence))
    numbers = own or held or getattr(native or prediction, "numbers", None)
    barred = home if held and numbers != held else None
    with naming(path):
        models = cl.fold(source, protocol=a.protocol, seed=a.seed, device=a.device, **_given(n_models=a.models))
    with scratch(a.output) as temporary:
        write_models(models[: a.keep], temporary, numbers, prediction)
        folder = place_run(
            temporary, a.output, source.sequence, [path, a.native], lambda place: place.resolve() == barred
        )
    note_models(folder.resolve(), models, native)
    print(f"Models written to {folder}")
    if native:
        print(describe_native(native))
    print(*model_lines(models[: a.keep], native), sep="\n")


def search(a: Namespace) -> None:
    from contactlib.homologues.search import PAPER_EVALUES

    evalues = [PAPER_EVALUES[0]] if a.method == "colabfold" else a.evalue or PAPER_EVALUES
    jobs = [(database, evalue) for database in a.database or [None] for evalue in evalues]
    labels = distinct([f"{stem(database)}_E{evalue:g}" if database else a.method for database, evalue in jobs])
    options = _given(server=a.server)
    found = [cl.search(a.sequence, database, a.method, evalue, a.iterations, **options) for database, evalue in jobs]
    writers = {f"_{label}.a3m": partial(cl.write_alignment, one) for label, one in zip(labels, found, strict=True)}
    for path, alignment in zip(write_named(a.output, found[0].name, writers), found, strict=True):
        print(f"{path}: {len(alignment):,} rows")


def domains(a: Namespace) -> None:
    print("\n".join(cl.suggest_domains(cl.read_prediction(a.prediction, a.sequence))))


def example(a: Namespace) -> None:
    protein = cl.example(a.name)
    paths = _write_protein(a.output, protein.alignment, ".a3m", protein.structure)
    print(f"{paths[0].name} and {paths[1].name}, written to {a.output}")


def get(a: Namespace) -> int:
    """A bad id is reported, and the rest finish."""
    failed = False
    for identifier in a.ids:
        try:
            entry = cl.get(identifier)
            query = cl.Alignment.from_sequence(entry.sequence, entry.name)
            paths = _write_protein(a.output, query, ".fasta", entry.structure)
            print(f"{entry.name}: {len(entry.sequence)} residues, written to", *paths)
        except ContactlibError as error:
            report(error)
            failed = True
    return failed


def corpus(a: Namespace) -> None:
    outcomes = cl.build_corpus(
        a.output, a.source, a.tests, a.identity, **_given(rcsb=a.rcsb, openproteinset=a.openproteinset)
    )
    for outcome, number in outcomes.outcome.str.split(":").str[0].value_counts().items():
        print(f"{outcome}: {number}")
    print(f"{Path(a.output, 'report.csv')} has each chain's outcome")


def train(a: Namespace) -> None:
    from contactlib.prediction.checkpoints import MODELS
    from contactlib.training.distributed import rank
    from contactlib.training.recipes import get_recipe

    recipe = get_recipe(a.recipe).changed(**{"seed": a.seed, **dict(map(_setting, a.set))})
    proteins, validation = (_split(a, split) for split in ("train", "validation"))
    options = _given(start_from=a.start_from, device=a.device, cache_dir=a.cache, max_steps=a.max_steps)
    run = cl.train(proteins, validation, a.output, recipe, **options)
    if rank() == 0:
        print(run.history.round(3).to_string(index=False) if len(run.history) else "No epoch has finished yet")
        print("Predict with --model", shlex.quote(f"./{a.output}" if a.output in MODELS else a.output))


def benchmark(a: Namespace) -> None:
    from contactlib.datasets.folders import read_folder
    from contactlib.experiments.summaries import held_out
    from contactlib.prediction.models import predictor

    split = a.split or ("casp12" if a.predictions else "validation")
    read = [Path(folder).resolve() for folder in (a.natives, *(a.predictions or ())) if folder]
    if a.output and Path(a.output).exists() and any(map(Path(a.output).resolve().is_relative_to, read)):
        raise ContactlibError(f"{a.output}: this is among the files to be read: choose another output")
    proteins: Any = read_folder(a.natives) if a.natives else _split(a, split) if a.corpus else split
    if a.natives:
        print(*(describe_native(protein.structure) for protein in proteins), sep="\n")
    options = _given(protocols=a.protocol, n_models=a.models, seed=a.seed, device=a.device, cache_dir=a.cache)
    if a.predictions:
        scores = cl.benchmark_predictions(a.predictions, proteins, a.model, **options)
    else:
        scores = cl.benchmark(a.model, proteins, **options)
    if a.output:
        write_csv(a.output, scores.round(4))
    tested = held_out(scores)
    kind = "TRAINING chains" if "trained_on" in tested and tested.trained_on.eq(True).any() else "proteins"
    print(f"{a.model} on {tested.id.nunique()} {kind} of {a.natives or split}, with 95% bootstrap intervals")
    if a.predictions:
        _print_comparison(tested, a.output)
    else:
        print(cl.summarise(tested).round(3).to_string())
    if a.model != "native" and predictor(a.model, a.device).reads_language_model:
        print(NOT_BLIND)


def _print_comparison(scores: Any, output: str | None) -> None:
    table = scores.pivot(index="id", columns="model", values="long L")[scores.model.unique()]
    print("\nLong-range top L precision, after the Meff of our alignment")
    print(scores.groupby("id").meff.first().round().to_frame().join(table.round(3)).to_string(na_rep="missing"))
    for row in scores.dropna(subset="error").query("error != 'no file'").itertuples() if "error" in scores else ():
        report(f"{row.model}, {row.id}: {row.error}")
    print("\nMeans, and paired gains over the first. A missing protein counts as 0")
    print(cl.compare(scores).round(3))
    if 0 < len(common := table.dropna().index) < len(table):
        print(f"\nOn the {len(common)} that all predicted")
        print(cl.compare(scores[scores.id.isin(common)]).round(3))
    if output:
        from matplotlib.figure import Figure

        figure = Figure((5.5, 5.5), layout="constrained")
        cl.plot_comparison(scores, ax=figure.add_subplot())
        save = {".png": partial(figure.savefig, metadata={"Software": _PLOT_MARK})}
        write_named(Path(output).parent, stem(output), save, lambda _, old: _PLOT_MARK.encode() in old.read_bytes())


def _command(*words: str) -> str:
    return subprocess.list2cmdline(words) if sys.platform == "win32" else shlex.join(words)


def _given(**options: Any) -> dict[str, Any]:
    """The options that the user set, so that the library's defaults hold for the rest."""
    return {name: value for name, value in options.items() if value is not None}


def _setting(text: str) -> tuple[str, Any]:
    name, _, value = text.partition("=")
    try:
        return name, ast.literal_eval(value)
    except (ValueError, SyntaxError):
        return name, tuple(filter(None, value.split(","))) if name == "features" else value


def _split(a: Namespace, split: str) -> Any:
    return cl.read_corpus(split, PROTEINS if a.corpus == "packaged" else a.corpus)


def _write_protein(folder: str, alignment: cl.Alignment, ending: str, structure: Structure | None) -> list[Path]:
    writers = {ending: partial(cl.write_alignment, alignment)}
    if structure:
        writers[".pdb"] = partial(cl.write_structure, structure)
    return write_named(folder, alignment.name, writers)
