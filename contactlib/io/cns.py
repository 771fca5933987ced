"""Read and write CNS restraint tables."""

import re
from pathlib import Path

from contactlib.io.alignments import read_sequence
from contactlib.io.text import PathLike, naming, read_text, staging, write_text
from contactlib.types import ContactlibError
from contactlib.types.restraints import AtomId, Dihedral, Distance, Restraints

_ATOM = re.compile(r"\(\s*resid\s+(\d+)\s+and\s+name\s+(\w+)\s*\)", re.IGNORECASE)
_HEADER = "! sequence "
_TOPOLOGY = "! atom names are those of protein.top: for protein-allhdg topologies, change name H to name HN\n"


def write_cns(restraints: Restraints, folder: PathLike) -> None:
    """Write ``contact.tbl``, ``dihedral.tbl`` and ``hbond.tbl``. A table with no restraints holds only a comment."""
    sequence = "".join(f"{_HEADER}{line}\n" for line in re.findall(".{1,60}", restraints.sequence))
    tables = {
        "contact.tbl": sequence
        + "".join(
            f"assign {_atoms(r.atoms).lower()} {r.target:.2f} {r.minus:.2f} {r.plus:.2f}\n" for r in restraints.contacts
        ),
        "dihedral.tbl": "! phi and psi of helices and strands\n"
        + "".join(
            f"assign {_atoms(r.atoms).lower()} {r.constant:.1f} {r.angle:.2f} {r.spread:.2f} {r.exponent:g}\n"
            for r in restraints.dihedrals
        ),
        "hbond.tbl": f"! hydrogen bonds of helices\n{_TOPOLOGY}"
        + "".join(
            f"assign {_atoms(r.atoms)} {r.target:.2f} {r.minus:g} {r.plus:g}\n" for r in restraints.hydrogen_bonds
        ),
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


def _atoms(atoms: tuple[AtomId, ...]) -> str:
    return " ".join(f"(resid {residue + 1} and name {name})" for residue, name in atoms)


def _statements(path: Path, n_atoms: int, n_values: int, length: int) -> list[tuple[tuple[AtomId, ...], list[float]]]:
    found = []
    before, *statements = re.split(r"(?i)\bassi\w*", re.sub("!.*", "", read_text(path)))
    with naming(path):
        if before.strip():
            raise ContactlibError("this is not a CNS table of assign statements")
        for k, statement in enumerate(statements, 1):
            atoms = tuple(
                (int(residue) - 1, re.sub("^HN$", "H", name.upper())) for residue, name in _ATOM.findall(statement)
            )
            words = _ATOM.sub(" ", statement).split()
            if (
                len(atoms) != n_atoms
                or len(words) != n_values
                or not all(re.fullmatch(r"-?\d*\.?\d+", word) for word in words)
            ):
                raise ContactlibError(f"restraint {k} does not have {n_atoms} atoms and {n_values} numbers")
            if not all(0 <= residue < length for residue, _ in atoms):
                raise ContactlibError(f"restraint {k} names a residue outside the sequence's 1 to {length}")
            found.append((atoms, list(map(float, words))))
    return found
