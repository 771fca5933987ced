"""The command line's arguments. Nothing heavy is imported until a command runs."""

import argparse
import io
import logging
import os
import signal
import sys
import warnings
from collections.abc import Sequence
from typing import Any

from contactlib import __version__
from contactlib.cli.messages import report


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def _seed(text: str) -> int:
    return 0 if text == "0" else _count(text)


_COMMANDS = {  # what each does, and what its output folder gets
    "course": ("write the course's notebooks; files that you have changed are kept", None),
    "predict": ("predict contacts, and write them with a picture and CNS restraints", "a folder for each alignment"),
    "meff": ("print an alignment's effective number of sequences", None),
    "evaluate": ("print a prediction's top L/k precision", None),
    "restraints": ("write CNS restraints from any predictor's contacts", "the three tables"),
    "fold": ("build 3D models from any predictor's contacts", "the models"),
    "search": ("find a sequence's homologues", "an A3M file for each database and E-value"),
    "domains": ("suggest domain boundaries from a predicted map", None),
    "example": ("write a packaged protein's alignment and structure, to try things on", "NAME.a3m and NAME.pdb"),
    "get": ("download sequences and structures", "ID.fasta, and ID.pdb for a PDB entry"),
    "corpus": ("build a corpus to train on; run it again to resume", "the corpus"),
    "train": ("train a model; run it again to resume", "the model and its history"),
    "benchmark": ("score a model, and other predictors' files beside it", None),
}
_MODELS = "raptorx (default), esm, esm-small, paper, pixel, patch, shallow, couplings, mi, ga, or a path"
_RECIPES = "raptorx (default), esm, esm-small, paper, shallow, pixel, patch or quick"
_PROTOCOLS = ("best", "z", "top-l")


def build_parser() -> argparse.ArgumentParser:
    """Every command and option."""
    parser = argparse.ArgumentParser(
        prog="contactlib", description="An alignment in; contacts, CNS restraints and a 3D model out."
    )
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, (summary, output) in _COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        if output:
            command.add_argument("-o", "--output", required=True, metavar="DIR", help=f"gets {output}")

    def add(names: str, usage: str, text: str, **settings: Any) -> None:
        """Give each of the named commands an argument, written as its usage is: ``--query NAME``."""
        flags, _, metavar = usage.partition(" ")
        shown: dict[str, Any] = {"metavar": metavar} if metavar else {}
        for name in names.split():
            commands.choices[name].add_argument(*flags.split(","), help=text, **shown, **settings)

    add("course", "folder DIR", "gets the notebooks")
    add("course", "--no-solutions", "leave out the solutions, for students", action="store_true")
    add("predict", "alignments ALIGNMENT", "A3M, A2M, FASTA, Stockholm, Clustal or PSICOV", nargs="+")
    add("meff", "alignment ALIGNMENT", "in any format that predict reads")
    add("evaluate restraints domains", "prediction PREDICTION", "RR, a list of pairs, a matrix, or a result folder")
    add("evaluate", "native NATIVE", "PDB or mmCIF")
    add("fold", "prediction PREDICTION", "a prediction, a folder that predict wrote, or one of CNS tables")
    add("search", "sequence SEQUENCE", "as text or a FASTA file")
    add("example", "name NAME", "(default: 1c1nA, trypsin)", nargs="?", default="1c1nA")
    add("get", "ids ID", "a PDB id (1ubq, 1ubqA) or a UniProt accession (P69905)", nargs="+")
    add(
        "corpus",
        "source SOURCE",
        "a folder of structures and alignments, or a list of PDB chains (default: ours)",
        nargs="?",
    )

    add("predict benchmark", "--model", _MODELS, default="raptorx")
    add("predict meff", "--query NAME", "the query's row (default: the first)")
    add("predict fold", "--native FILE", "a PDB or mmCIF file to score against")
    add("predict evaluate fold", "--chain ID", "the native's chain (default: the one that matches the query)")
    add("predict fold", "--first-residue N", "your number for the first residue (default: a native's, or 1)", type=int)
    add("evaluate restraints fold domains", "--sequence", "the query, as text or FASTA, where the prediction has none")
    add("predict restraints fold", "--ss2 FILE", "secondary structure from PSIPRED")
    add("predict fold benchmark", "--models N", "how many 3D models to build (default: 20)", type=_count)
    add("train benchmark", "--corpus DIR", "a corpus, or 'packaged' (default: the one in CONTACTLIB_DATA)")
    add("train benchmark", "--cache DIR", "where to keep features")
    add("predict fold train benchmark", "--seed", "of the random numbers (default: 0)", type=_seed, default=0)
    add("predict meff fold train benchmark", "--device", "auto (default), cpu, cuda or mps", default="auto")

    repeatable: dict[str, Any] = {"action": "append", "default": []}
    add("predict", "--average", "the alignments are of one query: average their predictions", action="store_true")
    add("predict", "--fold", "also build 3D models, and write the best five", action="store_true")
    add(
        "predict",
        "--domain RANGES",
        "such as 24-113,299-622, counted from 1: predict it alone too; repeatable",
        **repeatable,
    )
    add("meff", "--identity", "at which rows are neighbours (default: 0.7)", type=float, default=0.7)
    add("evaluate", "--json", "print JSON", action="store_true")
    add("restraints", "--protocol", "how contacts are chosen (default: z)", choices=("z", "top-l"), default="z")
    add("fold", "--protocol", "what to fold from (default: best)", choices=_PROTOCOLS, default="best")
    add("fold", "--keep N", "how many of the best to write (default: 5)", type=_count, default=5)

    methods = ("jackhmmer", "hhblits", "colabfold")
    add("search", "--database", "a FASTA file, or an HH-suite prefix; repeatable", **repeatable)
    add("search", "--method", "colabfold SENDS THE SEQUENCE to a public server", choices=methods, default="jackhmmer")
    add("search", "--evalue", "repeatable (default: 0.001 and 1, as in the paper)", type=float, action="append")
    add("search", "--iterations", "(default: 3)", type=_count, default=3)
    add("search", "--server URL", "another ColabFold server")

    add("corpus", "--tests FASTA", "further test proteins, whose relatives are left out")
    add("corpus", "--identity", "the most that two kept chains share (default: 0.25)", type=float, default=0.25)
    add("corpus", "--rcsb URL", "a mirror of RCSB's downloads")
    add("corpus", "--openproteinset URL", "a mirror of OpenProteinSet")

    add("train", "--recipe", _RECIPES, default="raptorx")
    add("train", "--start-from MODEL", "train a packaged network or a checkpoint further")
    add("train", "--set NAME=VALUE", "change a setting, such as epochs=2; repeatable", **repeatable)
    add("train", "--max-steps N", "stop at this step, ready to resume", type=_count)

    add("benchmark", "--predictions DIR", "a folder for each predictor", nargs="+", action="extend")
    add("benchmark", "--protocol", "also fold; repeatable", choices=_PROTOCOLS, **repeatable)
    add("benchmark", "-o,--output CSV", "gets a row for each protein; a comparison's plot goes beside it")
    targets = commands.choices["benchmark"].add_mutually_exclusive_group()
    targets.add_argument("--split", help="of the corpus (default: validation; with --predictions, casp12)")
    targets.add_argument("--natives", metavar="DIR", help="your own structures, each with any alignment of its name")
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command, and return the exit status: 0, 1 for bad input, 2 for bad usage, 130 if interrupted."""
    arguments = build_parser().parse_args(argv)
    from contactlib.types import ContactlibError  # NumPy comes with it, which --help need not wait for

    logging.basicConfig(format="contactlib: %(message)s")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a file's name may be in any encoding
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that half-written files are cleared away
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: report(message)
            from contactlib.cli import commands

            return int(getattr(commands, arguments.command)(arguments) or 0)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (ContactlibError, OSError) as error:
        report(error)
    except MemoryError:
        report("this machine has too little memory for that input")
    except KeyboardInterrupt:
        report("interrupted")
        return 130
    finally:
        signal.signal(signal.SIGTERM, previous)
    return 1
