"""The atoms of a PDB or mmCIF file's first model, as plain records."""

from __future__ import annotations

import io
import math
import re
from collections.abc import Container, Iterator
from typing import NamedTuple

from contactlib.types.errors import ContactlibError
from contactlib.types.structure import ATOMS


class Atom(NamedTuple):
    """One line of the file."""

    chain: str
    piece: str  # tells apart molecules that share a chain id
    number: str  # with its insertion code
    residue: str
    name: str
    position: tuple[float, float, float]
    occupancy: float
    hetero: bool


def read_atoms(text: str, names: Container[str] | None = ATOMS) -> Iterator[Atom]:
    """The atoms with these names, or with None all of them. The content tells the format."""
    return _mmcif(text, names) if re.search(r"(?m)^[ \t]*_atom_site\.", text) else _pdb(text, names)


def _position(x: str, y: str, z: str, place: str) -> tuple[float, float, float]:
    try:
        if math.isfinite(sum(position := (float(x), float(y), float(z)))):
            return position
    except ValueError:
        pass
    raise ContactlibError(f"{place}: the coordinates are not numbers")


def _occupancy(text: str) -> float:
    return float(text) if re.fullmatch(r" *\d*\.?\d+ *", text) else 1.0


def _pdb(text: str, names: Container[str] | None) -> Iterator[Atom]:
    piece, seen = 0, False
    for number, line in enumerate(text.split("\n"), 1):
        if line.startswith(("ATOM ", "HETATM")):
            seen = True
            if len(line.rstrip()) < 54:
                raise ContactlibError(f"line {number}: the record is cut off")
            name = line[12:16].strip()
            if names is None or name in names:
                chain = line[21].strip()
                yield Atom(
                    chain,
                    "" if chain else f"{piece} {line[72:76].strip()}",  # TER or the segment parts unnamed chains
                    line[22:27].strip(),
                    line[17:20].strip(),
                    name,
                    _position(line[30:38], line[38:46], line[46:54], f"line {number}"),
                    _occupancy(line[54:60]),
                    line[0] == "H",
                )
        elif line.startswith("TER"):
            piece += 1
        elif seen and line.startswith(("END", "MODEL")):
            return


def _mmcif(text: str, names: Container[str] | None) -> Iterator[Atom]:
    from Bio.PDB.MMCIF2Dict import MMCIF2Dict  # slow to import, and PDB files have no need of it

    # Only the atoms are parsed: the rest is most of the time, and most of the ways to be malformed.
    section = re.search(r"(?ms)^[ \t]*_atom_site\..*?(?=^[ \t]*(?:_(?!atom_site\.)|loop_|data_)|\Z)", text)
    try:
        table = MMCIF2Dict(io.StringIO(f"data_atoms\nloop_\n{section[0] if section else ''}"))
    except ValueError as error:
        raise ContactlibError(f"the _atom_site table is damaged: {error}") from error
    sizes = {len(values) for key, values in table.items() if key.startswith("_atom_site.")}
    if len(sizes) != 1:
        raise ContactlibError("the _atom_site table is cut off inside a record")

    def column(*keys: str, default: str | None = None) -> list[str]:
        for name in keys:
            if f"_atom_site.{name}" in table:
                return list(table[f"_atom_site.{name}"])
        if default is None:
            raise ContactlibError(f"the _atom_site table has no {keys[0]}")
        return [default] * max(sizes)

    models = column("pdbx_PDB_model_num", default="1")
    rows = zip(
        models,
        column("auth_asym_id", "label_asym_id", default=""),
        column("auth_seq_id", "label_seq_id"),
        column("pdbx_PDB_ins_code", default="?"),
        column("label_comp_id", "auth_comp_id"),
        column("label_atom_id", "auth_atom_id"),
        zip(column("Cartn_x"), column("Cartn_y"), column("Cartn_z"), strict=True),
        column("occupancy", default="1"),
        column("group_PDB", default="ATOM"),
        strict=True,
    )
    for k, (model, chain, number, code, residue, name, xyz, occupancy, group) in enumerate(rows, 1):
        if model == models[0] and (names is None or name in names):
            position = _position(xyz[0], xyz[1], xyz[2], f"atom {k}")
            yield Atom(
                chain.strip(".? "),
                "",
                number + code.strip(".?"),
                residue,
                name,
                position,
                _occupancy(occupancy),
                group == "HETATM",
            )
