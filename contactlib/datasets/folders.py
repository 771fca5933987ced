"""A user's folder of proteins: each structure, with the alignment or sequence of the same name."""

import os
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from contactlib.io.alignments import read_alignment
from contactlib.io.structures import read_structure
from contactlib.io.text import PathLike, stem
from contactlib.types import Alignment, ContactlibError, Protein

_STRUCTURES = {".pdb", ".ent", ".cif", ".mmcif"}
_ALIGNMENTS = {".a3m", ".a2m", ".fasta", ".fa", ".fas", ".afa", ".sto", ".sth", ".stk", ".aln"}


def files_by_name(folder: PathLike) -> dict[str, tuple[list[Path], list[Path]]]:
    """For each name, its structure files and its alignment files, such as ``1abc.cif`` and ``1abc.a3m``."""
    files: dict[str, tuple[list[Path], list[Path]]] = defaultdict(lambda: ([], []))
    for path in sorted(Path(folder).rglob("*")):
        if (extension := Path(path.name.lower().removesuffix(".gz")).suffix) in _STRUCTURES | _ALIGNMENTS:
            files[printable(stem(path))][extension in _ALIGNMENTS].append(path)
    return files


def printable(name: str) -> str:
    """A file's name, with escapes for bytes that are not UTF-8."""
    return os.fsencode(name).decode(errors="backslashreplace")


def read_folder(folder: PathLike) -> list[Protein]:
    """Each structure with its deepest alignment. One that has none is its own resolved residues, in one row."""
    proteins = []
    for name, (structures, alignments) in files_by_name(folder).items():
        if len(structures) > 1:
            raise ContactlibError(f"{structures[0]} and {structures[1]} are two structures of one name: keep one")
        for path in structures:
            alignment = max(map(read_alignment, alignments), key=len, default=None)
            structure = read_structure(path, alignment.query if alignment else None)
            alignment = replace(alignment or Alignment.from_rows([structure.sequence]), name=name)
            proteins.append(Protein.unlabelled(alignment, structure))
    if not proteins:
        raise ContactlibError(f"{folder}: there is no PDB or mmCIF file")
    return proteins
