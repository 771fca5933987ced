"""Where a new corpus's chains come from: a folder of files, or RCSB and OpenProteinSet."""

from __future__ import annotations

import csv
import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np

from contactlib.features.rows import thin
from contactlib.io.alignments import parse_alignment, read_alignment
from contactlib.io.structures import read_structure
from contactlib.io.text import PathLike, decode, naming, read_text, stem, write_text
from contactlib.io.web import download
from contactlib.structure.accessibility import relative_accessibility
from contactlib.structure.secondary_structure import assign_secondary_structure
from contactlib.types.alignment import Alignment
from contactlib.types.alphabet import GAP
from contactlib.types.errors import ContactlibError
from contactlib.types.protein import Protein
from contactlib.types.structure import Structure

RCSB = "https://files.rcsb.org/download"
OPENPROTEINSET = "https://openfold.s3.amazonaws.com"
MAX_ROWS = 1_000
_STRUCTURES = {".pdb", ".ent", ".cif", ".mmcif"}
_ALIGNMENTS = {".a3m", ".a2m", ".fasta", ".fa", ".fas", ".afa", ".sto", ".sth", ".stk", ".aln"}


class Source(NamedTuple):
    """One chain that has yet to be read."""

    id: str
    split: str  # empty if the corpus may choose
    load: Callable[[], Protein]


def folder_sources(folder: PathLike) -> list[Source]:
    """Each structure file with the alignment of the same name, such as ``1abc.cif`` and ``1abc.a3m``."""
    files: dict[str, list[Path]] = defaultdict(list)
    for path in sorted(Path(folder).rglob("*")):
        if _extension(path) in _STRUCTURES | _ALIGNMENTS:
            files[stem(path)].append(path)
    return [Source(name, "", partial(_from_files, paths)) for name, paths in files.items()]


def listed_sources(path: PathLike, work: Path, rcsb: str = RCSB, openproteinset: str = OPENPROTEINSET) -> list[Source]:
    """The PDB chains of a list: an id such as ``1abcA`` or ``1abc_A`` a line, and after a comma its split, if any.

    The CASP domains in the package's own list are not PDB chains, and are passed over.
    """

    @cache
    def twins() -> dict[str, list[str]]:
        if not (file := work / "duplicate_pdb_chains.txt").exists():
            write_text(file, decode(download(f"{openproteinset}/{file.name}")))
        return {chain: group for group in map(str.split, read_text(file).splitlines()) for chain in group}

    def load(entry: str, chain: str) -> Protein:
        name = f"{entry}_{chain}"
        errors = []
        for owner in twins().get(name, [name]):  # one chain of each group of identical ones has the folder
            try:
                text = decode(download(f"{openproteinset}/pdb/{owner}/a3m/uniref90_hits.a3m"))
                break
            except ContactlibError as error:
                errors.append(error)
        else:
            raise errors[0]
        with TemporaryDirectory() as folder:
            (file := Path(folder, f"{entry}.cif.gz")).write_bytes(download(f"{rcsb}/{entry.upper()}.cif.gz"))
            return make_protein(parse_alignment(text, entry + chain), file, chain, "RCSB and OpenProteinSet")

    sources = {}
    for number, row in enumerate(csv.reader(read_text(path).split("\n")), 1):
        name, split, *_ = (cell.strip() for cell in (*row, "", ""))
        if (match := re.fullmatch(r"(\d[A-Za-z0-9]{3})[_:]?([A-Za-z0-9]{1,4})\+*\d*", name)) and re.fullmatch(
            r"\w*", split
        ):
            entry, chain = match[1].lower(), match[2]
            sources[entry + chain] = Source(entry + chain, split, partial(load, entry, chain))
        elif name not in ("", "id") and not name.startswith("#") and not split.startswith("casp"):
            with naming(path):
                raise ContactlibError(
                    f"line {number}: {name[:20]!r} is not a chain id such as 1abcA, with a split such as train"
                )
    return list(sources.values())


def make_protein(alignment: Alignment, path: PathLike, chain: str | None = None, source: str = "") -> Protein:
    """The resolved residues of a chain, with its labels and at most 1,000 rows that cover half of it."""
    whole = read_structure(path, alignment.query, chain)
    resolved = np.flatnonzero(whole.resolved)
    alignment = alignment.take_columns(resolved)
    covering = (alignment.codes != GAP).mean(1) >= 0.5
    covering[0] = True
    structure = Structure(alignment.query, whole.coordinates[resolved], alignment.name)
    return Protein(
        thin(replace(alignment, codes=alignment.codes[covering]), MAX_ROWS),
        structure,
        assign_secondary_structure(structure),
        relative_accessibility(path, structure),
        source=source,
    )


def _extension(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def _from_files(paths: list[Path]) -> Protein:
    structures, alignments = (
        [path for path in paths if _extension(path) in kind] for kind in (_STRUCTURES, _ALIGNMENTS)
    )
    if len(structures) != 1 or len(alignments) != 1:
        raise ContactlibError(
            f"needs one structure and one alignment of that name, not {len(structures)} and {len(alignments)}"
        )
    return make_protein(read_alignment(alignments[0]), structures[0], source=structures[0].name)
