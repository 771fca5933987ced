"""Read PDB and mmCIF files, matched to a query by sequence, and write PDB files."""

import numpy as np
from Bio.Data.IUPACData import protein_letters_1to3

from contactlib.io.atom_records import read_residues
from contactlib.io.chains import Chain, anchored, check_whole, joined, molecules
from contactlib.io.residue_matching import fill_numbers, match_residues
from contactlib.io.text import PathLike, naming, one_line, read_text, stem, write_text
from contactlib.types import ContactlibError, Ints
from contactlib.types.alphabet import clean_sequence
from contactlib.types.limits import MAX_STRUCTURE_LINES
from contactlib.types.residues import residue_numbers
from contactlib.types.structure import ATOMS, CA, CB, Structure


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
        query = None if sequence is None else clean_sequence(sequence)
        by_id = read_residues(text) if chain else joined(read_residues(text))
        chains = [one for name, residues in by_id.items() for one in molecules(name, residues, query)]
        if not chains:
            raise ContactlibError("there is no protein chain: is this a PDB or mmCIF file of a protein?")
        ids = ", ".join(dict.fromkeys(repr(one.id) for one in chains))
        if not (named := [one for one in chains if chain is None or one.id == chain.strip()]):
            raise ContactlibError(f"there is no protein chain {chain!r}, only {ids}")
        query = query or named[0].sequence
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
        check_whole(best, pairs)
    coordinates = np.full((len(query), 5, 3), np.nan, np.float32)
    coordinates[pairs[:, 1]] = best.coordinates[pairs[:, 0]]
    unnamed_glycines = [q for r, q in pairs if (best.sequence[r], query[q]) == ("X", "G")]
    coordinates[unnamed_glycines, CB] = coordinates[unnamed_glycines, CA]
    numbers = fill_numbers({q: best.residues[r].label for r, q in pairs}, len(query))
    copies = tuple(one.id for one, its in matches if one is not best and np.isin(its[:, 1], pairs[:, 1]).sum() > 4)
    return Structure(query, coordinates, stem(path), numbers=numbers, chain=best.id, copies=copies)


def _matches(chains: list[Chain], query: str) -> list[tuple[Chain, Ints]]:
    aligned, matches = [(*match_residues(chain.sequence, query, chain.missing), chain) for chain in chains], []
    for pairs, _, chain in sorted(aligned, key=lambda match: -round(match[1])):
        letters = [(chain.sequence[r], query[q]) for r, q in pairs]
        same, known = sum(a == b != "X" for a, b in letters), sum("X" not in pair for pair in letters)
        shorter = min(len(query), len(chain.sequence))
        if same >= max(0.8 * known, min(0.5 * shorter, 40), min(0.6 * len(query), 10)):
            matches.append((chain, anchored(chain, query, pairs)))
    return matches


def pdb_text(structure: Structure) -> str:
    """The structure in PDB format, as chain A, with any confidence in the B-factor column."""
    names = [protein_letters_1to3.get(letter, "UNK").upper() for letter in structure.sequence]
    lines = ["HEADER    PROTEIN BACKBONE", f"TITLE     {one_line(structure.name)}"]
    for k in range(0, len(names), 13):
        lines.append(f"SEQRES {k // 13 + 1:3d} A {len(names):4d}  {' '.join(names[k : k + 13])}")
    lines.append("CRYST1    1.000    1.000    1.000  90.00  90.00  90.00 P 1           1")
    serial = 0
    numbers = residue_numbers(structure)
    confidence = np.zeros(len(structure)) if structure.confidence is None else structure.confidence
    for number, residue, positions, b in zip(numbers, names, structure.coordinates, confidence, strict=True):
        place = number if number[-1].isalpha() else f"{number} "  # an insertion code, or a fifth digit, comes last
        for atom, (x, y, z) in zip(ATOMS, positions, strict=True):
            if np.isfinite(x) and (residue, atom) != ("GLY", "CB"):
                serial += 1
                lines.append(
                    f"ATOM  {serial:5d}  {atom:<3} {residue} A{place:>5.5}   "
                    f"{x:8.3f}{y:8.3f}{z:8.3f}  1.00{b:6.2f}{atom[0]:>12}"
                )
    return "".join(f"{line:<80}\n" for line in (*lines, "TER", "END"))


def write_structure(structure: Structure, path: PathLike) -> None:
    """Write a PDB file."""
    write_text(path, pdb_text(structure))
