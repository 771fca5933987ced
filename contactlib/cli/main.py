"""The command line's arguments. Nothing heavy is imported until a command runs."""

import argparse
import io
import logging
import os
import signal
import sys
import warnings
from collections.abc import Sequence

from contactlib import __version__
from contactlib.cli.messages import report


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def _seed(text: str) -> int:
    return 0 if text == "0" else _count(text)


_SHARED: dict[str, dict[str, object]] = {
    "--query": {"metavar": "NAME", "help": "the query's row (default: the first)"},
    "--chain": {"metavar": "ID", "help": "the native's chain (default: the one that matches the query)"},
    "--sequence": {"help": "the query, as text or a FASTA file, where the prediction has none"},
    "--ss2": {"metavar": "FILE", "help": "secondary structure from PSIPRED"},
    "--native": {"metavar": "FILE", "help": "a PDB or mmCIF file to score against"},
    "--first-residue": {
        "type": int,
        "metavar": "N",
        "help": "your number for the query's first residue (default: the native's numbers, or 1)",
    },
    "--model": {
        "default": "raptorx",
        "help": "raptorx (default), esm, esm-small, shallow, couplings, mi, ga, or a path",
    },
    "--models": {"type": _count, "metavar": "N", "help": "how many 3D models to build (default: 20)"},
    "--seed": {"type": _seed, "default": 0, "help": "of the random numbers (default: 0)"},
    "--device": {"default": "auto", "help": "auto (default), cpu, cuda or mps"},
    "--corpus": {"metavar": "DIR", "help": "a corpus, or 'packaged' (default: the one in CONTACTLIB_DATA)"},
    "--cache": {"metavar": "DIR", "help": "where to keep features"},
    "--json": {"action": "store_true", "help": "print JSON"},
}


def build_parser() -> argparse.ArgumentParser:
    """Every command and option."""
    parser = argparse.ArgumentParser(
        prog="contactlib", description="An alignment in; contacts, CNS restraints and a 3D model out."
    )
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str, shared: str = "", output: str = "") -> argparse.ArgumentParser:
        sub = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        if output:
            sub.add_argument("-o", "--output", required=True, metavar="DIR", help=output)
        for option in shared.split():
            sub.add_argument(option, **_SHARED[option])  # type: ignore[arg-type]
        return sub

    sub = command(
        "predict",
        "predict contacts, and write them with a picture and CNS restraints",
        "--model --native --chain --first-residue --query --ss2 --models --seed --device",
        "gets a folder for each alignment",
    )
    sub.add_argument("alignments", nargs="+", metavar="ALIGNMENT", help="A3M, A2M, FASTA, Stockholm, Clustal or PSICOV")
    sub.add_argument(
        "--average", action="store_true", help="the alignments are of one query: average their predictions"
    )
    sub.add_argument("--fold", action="store_true", help="also build 3D models, and write the best five")
    sub.add_argument(
        "--domain",
        action="append",
        default=[],
        metavar="RANGES",
        help="such as 24-113,299-622, counted from 1: predict it alone too; repeatable",
    )

    sub = command("meff", "print an alignment's effective number of sequences", "--query --device")
    sub.add_argument("alignment", metavar="ALIGNMENT")
    sub.add_argument("--identity", type=float, default=0.7, help="at which rows are neighbours (default: 0.7)")

    sub = command("evaluate", "print a prediction's top L/k precision", "--sequence --chain --json")
    sub.add_argument("prediction", metavar="PREDICTION", help="CASP RR, a CCMpred matrix, .npy or contacts.npz")
    sub.add_argument("native", metavar="NATIVE", help="PDB or mmCIF")

    sub = command(
        "restraints", "write CNS restraints from any predictor's contacts", "--sequence --ss2", "gets the three tables"
    )
    sub.add_argument("prediction", metavar="PREDICTION")
    sub.add_argument("--protocol", choices=("z", "top-l"), default="z", help="how contacts are chosen (default: z)")

    sub = command(
        "fold",
        "build 3D models from any predictor's contacts",
        "--sequence --ss2 --native --chain --first-residue --models --seed --device",
        "gets the models",
    )
    sub.add_argument(
        "prediction", metavar="PREDICTION", help="a prediction, a folder that predict wrote, or one of CNS tables"
    )
    sub.add_argument(
        "--protocol", choices=("best", "z", "top-l"), default="best", help="what to fold from (default: best)"
    )
    sub.add_argument("--keep", type=_count, default=5, metavar="N", help="how many of the best to write (default: 5)")

    sub = command("search", "find a sequence's homologues", output="gets an A3M file for each database and E-value")
    sub.add_argument("sequence", metavar="SEQUENCE", help="as text or a FASTA file")
    sub.add_argument("--database", action="append", default=[], help="a FASTA file, or an HH-suite prefix; repeatable")
    sub.add_argument(
        "--method",
        choices=("jackhmmer", "hhblits", "colabfold"),
        default="jackhmmer",
        help="colabfold SENDS THE SEQUENCE to a public server",
    )
    sub.add_argument("--evalue", action="append", type=float, help="repeatable (default: 0.001 and 1, as in the paper)")
    sub.add_argument("--iterations", type=_count, default=3, help="(default: 3)")
    sub.add_argument("--server", metavar="URL", help="another ColabFold server")

    sub = command("domains", "suggest domain boundaries from a predicted map", "--sequence")
    sub.add_argument("prediction", metavar="PREDICTION")

    sub = command(
        "example",
        "write a packaged protein's alignment and structure, to try things on",
        output="gets NAME.a3m and NAME.pdb",
    )
    sub.add_argument("name", nargs="?", default="1c1nA", metavar="NAME", help="(default: 1c1nA, trypsin)")

    sub = command("get", "download sequences and structures", output="gets ID.fasta, and ID.pdb for a PDB entry")
    sub.add_argument("ids", nargs="+", metavar="ID", help="a PDB id (1ubq, 1ubqA) or a UniProt accession (P69905)")

    sub = command("corpus", "build a corpus to train on; run it again to resume", output="gets the corpus")
    sub.add_argument(
        "source",
        nargs="?",
        metavar="SOURCE",
        help="a folder of structures and alignments, or a list of PDB chains (default: ours)",
    )
    sub.add_argument("--tests", metavar="FASTA", help="further test proteins, whose relatives are left out")
    sub.add_argument("--identity", type=float, default=0.25, help="the most that two kept chains share (default: 0.25)")
    sub.add_argument("--rcsb", metavar="URL", help="a mirror of RCSB's downloads")
    sub.add_argument("--openproteinset", metavar="URL", help="a mirror of OpenProteinSet")

    sub = command(
        "train",
        "train a model; run it again to resume",
        "--corpus --cache --seed --device",
        "gets the model and its history",
    )
    sub.add_argument(
        "--recipe", default="raptorx", help="raptorx (default), esm, esm-small, paper, shallow, pixel, patch or quick"
    )
    sub.add_argument("--start-from", metavar="MODEL", help="train a packaged network or a checkpoint further")
    sub.add_argument(
        "--set",
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="change a setting, such as epochs=2; repeatable",
    )
    sub.add_argument("--max-steps", type=_count, metavar="N", help="stop at this step, ready to resume")

    sub = command(
        "benchmark",
        "score a model, and other predictors' files beside it",
        "--model --corpus --cache --models --seed --device",
    )
    sub.add_argument("--predictions", nargs="+", action="extend", metavar="DIR", help="a folder for each predictor")
    targets = sub.add_mutually_exclusive_group()
    targets.add_argument("--split", help="of the corpus (default: validation; with --predictions, casp12)")
    targets.add_argument("--natives", metavar="DIR", help="your own structures, each with any alignment of its name")
    sub.add_argument(
        "--protocol", action="append", default=[], choices=("best", "z", "top-l"), help="also fold; repeatable"
    )
    sub.add_argument(
        "-o", "--output", metavar="CSV", help="gets a row for each protein; a comparison's plot goes beside it"
    )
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
