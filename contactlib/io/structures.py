"""Read PDB and mmCIF files, matched to a query by sequence, and write PDB files."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable
from itertools import groupby
from typing import NamedTuple

import numpy as np
from Bio.Data.IUPACData import protein_letters_1to3
from Bio.Data.PDBData import protein_letters_3to1_extended
from numpy.typing import NDArray

from contactlib.io.atom_records import Atom, read_atoms
from contactlib.io.residue_matching import fill_numbers, match_residues
from contactlib.io.text import PathLike, naming, one_line, read_text, stem, write_text
from contactlib.types.alphabet import clean_sequence
from contactlib.types.errors import ContactlibError
from contactlib.types.geometry import Floats, beta_carbon, carbonyl_oxygen, unit
from contactlib.types.limits import MAX_STRUCTURE_LINES
from contactlib.types.structure import ATOMS, CA, CB, C, N, O, Structure

_SIMULATION_NAMES = dict.fromkeys(("HSD", "HSE", "HSP", "HID", "HIE", "HIP"), "H") | {"CYX": "C", "CYM": "C"}
_LETTERS = protein_letters_3to1_extended | _SIMULATION_NAMES


class _Chain(NamedTuple):
    id: str
    sequence: str
    coordinates: Floats  # (n, 5, 3)
    missing: NDArray[np.int_]  # (n,) see match_residues
    numbers: NDArray[np.str_]


def read_structure(path: PathLike, sequence: str | None = None, chain: str | None = None) -> Structure:
    """Read one chain of the first model. Of alternate locations, the most occupied is taken.

    Parameters
    ----------
    sequence
        The query. The result then has one place for each of its residues, found by sequence alignment.
        Without it, the result is the chain's resolved residues.
    chain
        The author's chain id. By default the chain that matches the query best, or else the first.
    """
    text = read_text(path, MAX_STRUCTURE_LINES)
    with naming(path):
        chains = _chains(read_atoms(text))
        if not chains:
            raise ContactlibError("there is no protein chain: is this a PDB or mmCIF file of a protein?")
        ids = ", ".join(dict.fromkeys(repr(one.id) for one in chains))
        if not (named := [one for one in chains if chain is None or one.id == chain.strip()]):
            raise ContactlibError(f"there is no protein chain {chain!r}, only {ids}")
        query = named[0].sequence if sequence is None else clean_sequence(sequence)
        matches = _matches(chains, query)
        if sequence is None:
            best, pairs = named[0], np.arange(len(query))[:, None].repeat(2, 1)
        elif found := [match for match in matches if chain is None or match[0].id == chain.strip()]:
            best, pairs = found[0]
        else:
            raise ContactlibError(
                f"the structure does not match the query ({query[:20]}...): "
                f"chain {named[0].id!r} is {named[0].sequence[:20]}..."
            )
    coordinates = np.full((len(query), 5, 3), np.nan, np.float32)
    coordinates[pairs[:, 1]] = best.coordinates[pairs[:, 0]]
    numbers = fill_numbers({q: str(best.numbers[r]) for r, q in pairs}, len(query))
    copies = tuple(one.id for one, _ in matches if one is not best)
    return Structure(query, coordinates, stem(path), numbers=numbers, chain=best.id, copies=copies)


def _matches(chains: list[_Chain], query: str) -> list[tuple[_Chain, NDArray[np.int_]]]:
    aligned, matches = [(*match_residues(chain.sequence, query, chain.missing), chain) for chain in chains], []
    for pairs, _, chain in sorted(aligned, key=lambda match: -round(match[1])):
        letters = [(chain.sequence[r], query[q]) for r, q in pairs]
        same, known = sum(a == b != "X" for a, b in letters), sum("X" not in pair for pair in letters)
        shorter = min(len(query), len(chain.sequence))
        if same >= max(0.8 * known, min(0.5 * shorter, 40), min(0.6 * len(query), 10)):
            matches.append((chain, pairs))
    return matches


def _chains(atoms: Iterable[Atom]) -> list[_Chain]:
    residues: dict[tuple[str, str], list[dict[str, Atom]]] = defaultdict(list)
    for (chain, piece, _), group in groupby(atoms, key=lambda atom: atom[:3]):
        ranked = sorted(group, key=lambda atom: -atom.occupancy)
        kind = next((atom.residue for atom in ranked if atom.name == "CA"), None)
        best = {atom.name: atom for atom in reversed(ranked) if atom.residue == kind}
        if kind in _LETTERS or {"N", "CA", "C"} <= best.keys():
            residues[chain, piece].append(best)
    chains = (_chain(chain, found) for (chain, _), found in residues.items())
    return [chain for chain in chains if chain.sequence]


def _chain(chain_id: str, residues: list[dict[str, Atom]]) -> _Chain:
    xyz = np.array([[found[name].position if name in found else (np.nan,) * 3 for name in ATOMS] for found in residues])
    alphas = [found["CA"] for found in residues]
    peptide = np.linalg.norm(xyz[1:, N] - xyz[:-1, C], axis=1)
    bonded = np.where(np.isnan(peptide), np.linalg.norm(np.diff(xyz[:, CA], axis=0), axis=1) < 4.3, peptide < 2.5)
    after, before = np.r_[False, bonded], np.r_[bonded, False]
    keep = after | before | [not atom.hetero for atom in alphas]  # a lone HETATM amino acid is a ligand
    numbers = [int(digits[0]) if (digits := re.match(r"-?\d+", atom.number)) else 0 for atom in alphas]
    missing = np.where(after, 0, np.maximum(np.diff(numbers, prepend=numbers[0]) - 1, 1))
    sequence = np.array([_LETTERS.get(atom.residue, "X") for atom in alphas])
    labels = np.array([atom.number for atom in alphas])
    _complete(xyz, sequence == "G", after, before)
    return _Chain(chain_id, "".join(sequence[keep]), xyz[keep], missing[keep], labels[keep])


def _complete(
    xyz: Floats, glycine: NDArray[np.bool_], has_previous: NDArray[np.bool_], has_next: NDArray[np.bool_]
) -> None:
    """Build a missing O from the peptide, and a missing CB from the backbone, else from the CA trace, else at CA."""
    ca = xyz[:, CA]
    following = np.where(has_next[:, None], np.roll(xyz[:, N], -1, 0), np.nan)
    xyz[:, O] = np.where(np.isnan(xyz[:, O]), carbonyl_oxygen(ca, xyz[:, C], following), xyz[:, O])
    incoming, outgoing = unit(ca - np.roll(ca, 1, 0)), unit(np.roll(ca, -1, 0) - ca)
    from_trace = ca + 1.21 * unit(incoming - outgoing) - 0.93 * unit(np.cross(incoming, outgoing))
    from_trace[~(has_previous & has_next)] = np.nan
    for guess in (beta_carbon(xyz[:, N], ca, xyz[:, C]), from_trace, ca):
        xyz[:, CB] = np.where(np.isnan(xyz[:, CB]), guess, xyz[:, CB])
    xyz[glycine, CB] = ca[glycine]


def pdb_text(structure: Structure) -> str:
    """The structure in PDB format, as chain A, with any confidence in the B-factor column."""
    lines = [
        f"HEADER    {'PROTEIN BACKBONE':<40}",
        f"TITLE     {one_line(structure.name)}",
        "CRYST1    1.000    1.000    1.000  90.00  90.00  90.00 P 1           1",
    ]
    names = [protein_letters_1to3.get(letter, "UNK").upper() for letter in structure.sequence]
    lines[2:2] = [
        f"SEQRES {k // 13 + 1:3d} A {len(names):4d}  {' '.join(names[k : k + 13])}" for k in range(0, len(names), 13)
    ]
    serial = 0
    numbers = structure.numbers or [str(k + 1) for k in range(len(structure))]
    confidence = np.zeros(len(structure)) if structure.confidence is None else structure.confidence
    for number, residue, positions, b in zip(numbers, names, structure.coordinates, confidence, strict=True):
        place = number if number[-1].isalpha() else f"{number} "  # the last column is the insertion code's
        for atom, (x, y, z) in zip(ATOMS, positions, strict=True):
            if np.isfinite(x) and (residue, atom) != ("GLY", "CB"):
                serial += 1
                lines.append(
                    f"ATOM  {serial:5d}  {atom:<3} {residue} A{place:>5}   "
                    f"{x:8.3f}{y:8.3f}{z:8.3f}  1.00{b:6.2f}{atom[0]:>12}"
                )
    return "".join(f"{line:<80}\n" for line in (*lines, "TER", "END"))


def write_structure(structure: Structure, path: PathLike) -> None:
    """Write a PDB file."""
    write_text(path, pdb_text(structure))
