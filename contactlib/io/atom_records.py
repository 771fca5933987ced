"""The amino acids of a PDB or mmCIF file's first model, parsed by gemmi."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

import gemmi
import numpy as np
from Bio.Data.PDBData import protein_letters_3to1_extended

from contactlib.types import Bools, ContactlibError, Floats

_SIMULATION_NAMES = dict.fromkeys(("HSD", "HSE", "HSP", "HID", "HIE", "HIP"), "H") | {"CYX": "C", "CYM": "C"}
LETTERS = protein_letters_3to1_extended | _SIMULATION_NAMES


class Residue(NamedTuple):
    """An amino acid with a CA. Of alternate locations it has the most occupied."""

    name: str
    number: int
    label: str  # the number with its insertion code
    hetero: bool
    part: int  # goes up at each TER
    atoms: dict[str, Floats]


def read_residues(text: str) -> dict[str, list[Residue]]:
    """The residues under each chain id, in the file's order. The content tells the format."""
    text = text.encode("ascii", "replace").decode()  # so that a column is a byte
    try:
        structure = _mmcif(text) if re.search(r"(?m)^[ \t]*_atom_site\.", text) else _pdb(text)
    except (RuntimeError, ValueError) as error:
        cause = re.sub(r"^string:(\d+)\S*", r"from line \1:", " ".join(str(error).split()))
        raise ContactlibError(f"the table of atoms is cut off or damaged ({cause})") from error
    chains = defaultdict(list)
    for part, chain in enumerate(structure[0] if len(structure) else ()):
        for residue in _residues(chain, part):
            chains[chain.name.strip()].append(residue)
    for residues in chains.values():
        _unwrap(residues, structure.cell)
    return chains


def _pdb(text: str) -> gemmi.Structure:
    """gemmi reads a damaged coordinate as 0 and stops at odd records, so it gets only sound ones that are needed."""
    cells, records = re.findall(r"(?m)^CRYST1.*", text)[:1], list[str]()
    for number, line in enumerate(text.split("\n"), 1):
        if line.startswith(("ATOM ", "HETATM")):
            if len(line.rstrip()) < 54:
                raise ContactlibError(f"line {number}: the record is cut off")
            if not all(re.fullmatch(r" *[-+]?(\d+\.?\d*|\.\d+) *", line[k : k + 8]) for k in (30, 38, 46)):
                raise ContactlibError(f"line {number}: the coordinates are not numbers")
            serial = np.base_repr(int("A0000", 36) + number, 36)  # in hybrid-36, which has room for millions
            records.append(f"{line[:6]}{serial}{line[11:20]} {line[21:60]}")
        elif records and line.startswith("TER"):
            records.append("TER")
        elif records and line.startswith(("END", "MODEL")):
            break
    return gemmi.read_pdb_string("\n".join([*cells, *records, "END"]), split_chain_on_ter=True)


def _mmcif(text: str) -> gemmi.Structure:
    """Only the cell and the atoms are parsed: the rest is most of the ways to be malformed."""
    cell = dict(re.findall(r"(?m)^(_cell\.\w+) +([\d.]+)", text))
    table = re.findall(r"(?ms)^[ \t]*_atom_site\..*?(?=^[ \t]*(?:_(?!atom_site\.)|loop_|data_)|\Z)", text)[0]
    above = "\n" * text.count("\n", 0, text.index(table))  # errors then give the file's line numbers
    block = gemmi.cif.read_string(f"data_atoms {above}loop_ {table}")[0]
    block.set_pairs("_cell.", {tag.removeprefix("_cell."): value for tag, value in cell.items()})
    atoms = block.find_mmcif_category("_atom_site.").loop
    needed = [f"_atom_site.{name}" for name in ("id", "type_symbol", "label_alt_id", "label_asym_id")]
    atoms.add_columns([tag for tag in needed if tag not in atoms.tags], ".")
    for k in range(len(serials := block.find_values("_atom_site.id"))):
        serials[k] = str(k + 1)
    return gemmi.make_structure_from_block(block)


def _residues(chain: gemmi.Chain, part: int) -> Iterator[Residue]:
    # gemmi pools residues of one name and number, even from two molecules. Our serials give back the file's order.
    pairs = sorted(((atom, residue) for residue in chain for atom in residue), key=lambda pair: pair[0].serial)
    for (number, code), group in groupby(pairs, key=lambda pair: (pair[1].seqid.num or 0, pair[1].seqid.icode)):
        ranked, atoms = sorted(group, key=lambda pair: -pair[0].occ), dict[str, Floats]()
        if (best := next((residue for atom, residue in ranked if atom.name == "CA"), None)) is None:
            continue
        for atom, residue in ranked:
            if not np.isfinite(position := np.array(atom.pos.tolist())).all():
                raise ContactlibError(f"atom {atom.serial}: the coordinates are not numbers")
            if residue.name == best.name:
                atoms.setdefault(atom.name, position)
        if best.name in LETTERS or {"N", "C"} <= atoms.keys():
            label = f"{number}{code if code.isalnum() else ''}"
            yield Residue(best.name, number, label, best.het_flag == "H", part, atoms)


def _unwrap(residues: list[Residue], cell: gemmi.UnitCell) -> None:
    """Put together a chain that a simulation has split across its periodic box. Any other stays as it is."""
    if min(cell.a, cell.b, cell.c) < 20 or not cell.volume > 0:
        return
    atoms = [(residue, name) for residue in residues for name in residue.atoms]
    split = np.array([residue.atoms[name] for residue, name in atoms])
    whole = np.unwrap(split @ np.array(cell.frac.mat).T, period=1, axis=0) @ np.array(cell.orth.mat).T
    alphas, steps = np.array([name == "CA" for _, name in atoms]), np.diff([residue.number for residue in residues])

    def mended(chosen: slice | Bools, reach: float | Floats) -> bool:
        before, after = (np.linalg.norm(np.diff(xyz[chosen], axis=0), axis=1) for xyz in (split, whole))
        return bool(((after < reach) & (before > reach + 5)).any())

    if mended(slice(None), 2.0) or mended(alphas, 4.0 * np.where((steps > 1) & (steps < 10), steps, 1)):
        for (residue, name), position in zip(atoms, whole, strict=True):
            residue.atoms[name] = position
