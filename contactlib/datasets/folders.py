"""A user's folder of proteins: each structure, with the alignment or sequence of the same name."""

import os
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import gemmi

from contactlib.io.alignments import read_alignment
from contactlib.io.structures import read_structure
from contactlib.io.text import PathLike, read_text, stem
from contactlib.types import Alignment, ContactlibError, Protein, Structure

_STRUCTURES = {".pdb", ".ent", ".cif", ".mmcif"}
_ALIGNMENTS = {".a3m", ".a2m", ".fasta", ".fa", ".fas", ".afa", ".sto", ".sth", ".stk", ".aln"}
ATOMS_ALONE = "resolved residues"  # the source of a protein whose whole sequence is not known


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
    """Each structure with its deepest alignment. One that has none gets its own sequence, in one row."""
    proteins = []
    for name, (structures, alignments) in files_by_name(folder).items():
        if len(structures) > 1:
            raise ContactlibError(f"{structures[0]} and {structures[1]} are two structures of one name: keep one")
        for path in structures:
            alignment = max(map(read_alignment, alignments), key=len, default=None)
            structure = read_structure(path, alignment.query if alignment else None)
            if alignment is None and (whole := _whole_sequence(path, structure)):
                alignment, structure = Alignment.from_rows([whole]), read_structure(path, whole, structure.chain)
            named = replace(alignment or Alignment.from_rows([structure.sequence]), name=name)
            proteins.append(replace(Protein.unlabelled(named, structure), source="" if alignment else ATOMS_ALONE))
    if not proteins:
        raise ContactlibError(f"{folder}: there is no PDB or mmCIF file")
    return proteins


def _whole_sequence(path: Path, chain: Structure) -> str | None:
    """The deposited sequence; or else the resolved one, if its numbers show that nothing is left out."""
    with suppress(RuntimeError, ValueError, IndexError):  # a header that is damaged tells nothing
        entry = gemmi.read_structure_string(read_text(path), format=gemmi.CoorFormat.Detect)
        entry.setup_entities()
        if (entity := entry.get_entity_of(entry[0][chain.chain or ""].get_polymer())) and entity.full_sequence:
            return gemmi.one_letter_code(entity.full_sequence).upper()
    return chain.sequence if chain.numbers == tuple(str(k + 1) for k in range(len(chain))) else None
