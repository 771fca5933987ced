"""From one sequence to an alignment of its homologues."""

import os
import shutil
import subprocess
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from contactlib.homologues.colabfold import SERVER, colabfold
from contactlib.homologues.hmmer import jackhmmer
from contactlib.io.alignments import names_a_file, read_alignment, read_sequence, write_alignment
from contactlib.io.text import PathLike, naming, one_line, stem
from contactlib.types import Alignment, ContactlibError, check_length

PAPER_EVALUES = (0.001, 1.0)


def search(
    sequence: PathLike,
    database: PathLike | None = None,
    method: str = "jackhmmer",
    evalue: float = 0.001,
    iterations: int = 3,
    server: str = SERVER,
) -> Alignment:
    """Find a sequence's homologues, and align them to it.

    Parameters
    ----------
    sequence
        As text, or a FASTA file.
    database
        For ``jackhmmer``, a FASTA file, which may be gzipped. For ``hhblits``, the prefix of an HH-suite database.
    method
        ``jackhmmer`` needs nothing installed, and ``hhblits`` needs that program. ``colabfold`` SENDS THE SEQUENCE
        to ``server``, which uses its own databases and settings.
    """
    query = read_sequence(sequence)
    check_length(len(query))
    if method not in ("jackhmmer", "hhblits", "colabfold"):
        raise ContactlibError(f"unknown method {method!r}: choose from jackhmmer, hhblits, colabfold")
    if not (evalue > 0 and iterations >= 1):
        raise ContactlibError("the E-value must be above 0, and the iterations 1 or more")
    if method == "colabfold":
        if database is not None:
            raise ContactlibError("the ColabFold server searches its own databases: leave the database out")
        alignment = colabfold(query, server)
    elif database is None:
        raise ContactlibError(
            "name a database to search, or choose the method colabfold, which sends the sequence to a server"
        )
    else:
        with naming(database):
            alignment = (jackhmmer if method == "jackhmmer" else hhblits)(query, database, evalue, iterations)
    return replace(alignment, name=stem(sequence) if names_a_file(sequence) else "query")


def search_all(
    sequence: PathLike,
    databases: PathLike | Sequence[PathLike],
    method: str = "jackhmmer",
    evalues: Sequence[float] = PAPER_EVALUES,
    iterations: int = 3,
) -> list[Alignment]:
    """One alignment for each database and E-value, for `predict` to average as the paper did."""
    paths = [databases] if isinstance(databases, str | os.PathLike) else databases
    return [search(sequence, database, method, evalue, iterations) for database in paths for evalue in evalues]


def hhblits(sequence: str, database: PathLike, evalue: float, iterations: int) -> Alignment:
    """Run the paper's search program."""
    if (program := shutil.which("hhblits")) is None:
        raise ContactlibError("hhblits is not installed: install HH-suite, or use jackhmmer on a FASTA file")
    if not Path(f"{database}_cs219.ffindex").exists():
        raise ContactlibError(
            "this is not an HH-suite database: give the part of its files' names before _cs219.ffindex"
        )
    with TemporaryDirectory() as folder:
        query, result = Path(folder, "query.a3m"), Path(folder, "result.a3m")
        write_alignment(Alignment.from_rows([sequence]), query)
        options = {"-i": query, "-d": Path(database).absolute(), "-oa3m": result, "-o": Path(folder, "result.hhr")}
        numbers = {"-n": iterations, "-e": evalue, "-cpu": os.cpu_count() or 1, "-v": 1}
        unfiltered = {"-maxfilt": 500_000, "-diff": "inf", "-id": 99}  # the defaults drop most of a deep family
        command = [program, *(str(word) for pair in (options | numbers | unfiltered).items() for word in pair)]
        run = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
        if run.returncode or not result.exists():
            raise ContactlibError(f"hhblits failed: {one_line(' '.join(run.stderr.split())[-200:], 200)}")
        return Alignment(sequence, read_alignment(result).codes)
