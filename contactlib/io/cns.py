"""Read and write CNS restraint tables."""

import re
from collections.abc import Sequence
from pathlib import Path

from contactlib.io.alignments import read_sequence
from contactlib.io.text import PathLike, naming, read_text, staging, write_text
from contactlib.types import ContactlibError
from contactlib.types.restraints import AtomId, Dihedral, Distance, Restraints

_ATOM = re.compile(r"\(\s*resid\s+(\d+)\s+and\s+name\s+(\w+)\s*\)", re.IGNORECASE)
_NUMBER = re.compile(r"-?\d*\.?\d+")
_HEADER = "! sequence "
_DIHEDRALS = "! phi and psi of helices and strands\n"
_BONDS = "! hydrogen bonds of helices\n"
_TOPOLOGY = "! atom names are those of protein.top: for protein-allhdg topologies, change name H to name HN\n"


def write_cns(restraints: Restraints, folder: PathLike) -> None:
    """Write ``contact.tbl``, ``dihedral.tbl`` and ``hbond.tbl``. A table with no restraints holds only a comment."""
    sequence = "".join(f"{_HEADER}{line}\n" for line in re.findall(".{1,60}", restraints.sequence))
    tables = {
        "contact.tbl": sequence + _assign(restraints.contacts, "{:.2f} {:.2f} {:.2f}").lower(),
        "dihedral.tbl": _DIHEDRALS + _assign(restraints.dihedrals, "{:.1f} {:.2f} {:.2f} {:g}").lower(),
        "hbond.tbl": _BONDS + _TOPOLOGY + _assign(restraints.hydrogen_bonds, "{:.2f} {:g} {:g}"),
    }
    with staging(folder) as temporary:
        for name, text in tables.items():
            write_text(temporary / name, text)


def read_restraints(folder: PathLike, sequence: PathLike | None = None) -> Restraints:
    """Read the tables back. The sequence is in the comments of a ``contact.tbl`` that contactlib wrote."""
    contacts, dihedrals, bonds = (Path(folder, name) for name in ("contact.tbl", "dihedral.tbl", "hbond.tbl"))
    query = read_sequence(sequence) if sequence else "".join(re.findall(rf"{_HEADER}([A-Z]+)", read_text(contacts)))
    if not query:
        raise ContactlibError(f"{contacts}: the file has no sequence: give it with --sequence (in Python, sequence=)")

    def optional(path: Path, n_atoms: int, n_values: int) -> list[tuple[tuple[AtomId, ...], list[float]]]:
        return _statements(path, n_atoms, n_values, len(query)) if path.exists() and path.stat().st_size else []

    return Restraints(
        query,
        tuple(Distance(atoms, *values) for atoms, values in _statements(contacts, 2, 3, len(query))),
        tuple(Dihedral(atoms, *values) for atoms, values in optional(dihedrals, 4, 4)),
        tuple(Distance(atoms, *values) for atoms, values in optional(bonds, 2, 3)),
    )


def _assign(restraints: Sequence[Distance | Dihedral], numbers: str) -> str:
    return "".join(f"assign {_atoms(one.atoms)} {numbers.format(*one[1:])}\n" for one in restraints)


def _atoms(atoms: tuple[AtomId, ...]) -> str:
    return " ".join(f"(resid {residue + 1} and name {name})" for residue, name in atoms)


def _statements(path: Path, n_atoms: int, n_values: int, length: int) -> list[tuple[tuple[AtomId, ...], list[float]]]:
    found = []
    before, *statements = re.split(r"(?i)\bassi\w*", re.sub("!.*", "", read_text(path)))
    with naming(path):
        if before.strip():
            raise ContactlibError("this is not a CNS table of assign statements")
        for k, statement in enumerate(statements, 1):
            atoms = tuple((int(n) - 1, re.sub("^HN$", "H", name)) for n, name in _ATOM.findall(statement.upper()))
            words = _ATOM.sub(" ", statement).split()
            if len(atoms) != n_atoms or len(words) != n_values or not all(map(_NUMBER.fullmatch, words)):
                raise ContactlibError(f"restraint {k} does not have {n_atoms} atoms and {n_values} numbers")
            if not all(0 <= residue < length for residue, _ in atoms):
                raise ContactlibError(f"restraint {k} names a residue outside the sequence's 1 to {length}")
            found.append((atoms, list(map(float, words))))
    return found
