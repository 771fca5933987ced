"""Where a new corpus's chains come from: a folder of files, or RCSB and OpenProteinSet."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np

from contactlib.datasets.entries import RCSB, deposited_sequences, find_chain
from contactlib.datasets.folders import files_by_name, printable
from contactlib.features.rows import thin
from contactlib.io.alignments import parse_alignment, read_alignment
from contactlib.io.downloads import download
from contactlib.io.structures import read_structure
from contactlib.io.text import PathLike, decode, read_text, write_text
from contactlib.structure.accessibility import relative_accessibility
from contactlib.structure.secondary_structure import assign_secondary_structure
from contactlib.training.corpus_lists import read_chain_list
from contactlib.types import GAP, Alignment, ContactlibError, Protein, Structure

OPENPROTEINSET = "https://openfold.s3.amazonaws.com"
MAX_ROWS = 1_000


class Source(NamedTuple):
    """One chain that has yet to be read."""

    id: str
    split: str  # empty if the corpus may choose
    load: Callable[[], Protein]
    files: tuple[Path, ...] = ()  # the user's own, which may change between runs


def folder_sources(folder: PathLike) -> list[Source]:
    """Each structure file with the alignment of the same name, such as ``1abc.cif`` and ``1abc.a3m``."""
    files = files_by_name(folder).items()
    return [Source(name, "", partial(_from_files, name, *both), (*both[0], *both[1])) for name, both in files]


def listed_sources(path: PathLike, work: Path, rcsb: str = RCSB, openproteinset: str = OPENPROTEINSET) -> list[Source]:
    """The PDB chains of a list, as `read_chain_list` reads it."""

    @cache
    def twins() -> dict[str, list[str]]:
        if not (file := work / "duplicate_pdb_chains.txt").exists():
            write_text(file, decode(download(f"{openproteinset}/{file.name}")))
        return {chain: group for group in map(str.split, read_text(file).splitlines()) for chain in group}

    def alignment_text(name: str) -> str:
        errors = []
        for owner in twins().get(name, [name]):  # one chain of each group of identical ones has the folder
            try:
                return decode(download(f"{openproteinset}/pdb/{owner}/a3m/uniref90_hits.a3m"))
            except ContactlibError as error:
                errors.append(error)
        raise errors[0]

    def load(entry: str, listed: str) -> Protein:
        with TemporaryDirectory() as folder:
            (file := Path(folder, f"{entry}.cif.gz")).write_bytes(download(f"{rcsb}/{entry.upper()}.cif.gz"))
            sequences = deposited_sequences(file)
            # HOMSTRAD ends the id of a chain that once had no name in a digit. The PDB has since named it.
            unnamed = listed.isdigit() and listed not in sequences and len(set(sequences.values())) == 1
            chain = find_chain(None if unnamed else listed, sequences)
            alignment = parse_alignment(alignment_text(f"{entry}_{chain}"), entry + (listed if unnamed else chain))
            return make_protein(alignment, file, chain, "RCSB and OpenProteinSet")

    return [Source("".join(key), split, partial(load, *key)) for key, split in read_chain_list(path).items()]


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


def _from_files(name: str, structures: list[Path], alignments: list[Path]) -> Protein:
    if len(structures) != 1 or len(alignments) != 1:
        raise ContactlibError(
            f"needs one structure and one alignment of that name, not {len(structures)} and {len(alignments)}"
        )
    alignment = replace(read_alignment(alignments[0]), name=name)
    return make_protein(alignment, structures[0], source=printable(structures[0].name))
