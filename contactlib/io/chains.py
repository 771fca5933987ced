"""From a file's residues to the backbone of each molecule."""

from collections import Counter
from itertools import compress, pairwise
from typing import NamedTuple

import numpy as np

from contactlib.io.atom_records import LETTERS, Residue
from contactlib.types import Bools, ContactlibError, Ints
from contactlib.types.geometry import Floats, beta_carbon, carbonyl_oxygen, distances, unit
from contactlib.types.structure import ATOMS, CA, CB, C, N, O


class Chain(NamedTuple):
    """The resolved residues of one molecule."""

    id: str
    sequence: str
    coordinates: Floats  # (n, 5, 3)
    missing: Ints  # (n,) see match_residues
    residues: list[Residue]


def joined(chains: dict[str, list[Residue]]) -> dict[str, list[Residue]]:
    """A chain that a peptide bond joins to the one before goes under that one's id."""
    whole: list[tuple[str, list[Residue]]] = []
    for name, residues in chains.items():
        if not (whole and _bonded(_backbone([whole[-1][1][-1], residues[0]]))[0]):
            whole.append((name, []))
        whole[-1][1].extend(residues)
    return dict(whole)


def molecules(chain_id: str, residues: list[Residue], query: str | None) -> list[Chain]:
    """The molecules under one chain id. A break may be a missing loop, with or without TER, or a new molecule."""
    edges = [0, *np.flatnonzero(~_bonded(_backbone(residues))) + 1, len(residues)]
    found: list[list[Residue]] = []
    for piece in (residues[start:end] for start, end in pairwise(edges)):
        if len(piece) == 1 and piece[0].hetero:  # a lone HETATM amino acid is a ligand
            continue
        if not found or _starts_anew(piece, found[-1], query):
            found.append([])
        found[-1] += piece
    return [_chain(chain_id, molecule) for molecule in found]


def _starts_anew(piece: list[Residue], molecule: list[Residue], query: str | None) -> bool:
    """Whether an unbroken piece belongs to another molecule: it repeats the sequence or the numbers of this one."""
    new, old = _words(_sequence(piece)), _words(_sequence(molecule))
    room = _words(query) if query else old
    surplus = (new & room & old & (new + old - room)).total()  # words that would be there more often than in the query
    repeats = surplus > min(new.total(), old.total()) / 2
    restarts = not {one.label for one in molecule}.isdisjoint(one.label for one in piece)
    if query:
        return repeats or (restarts and surplus > 0)
    last, first = molecule[-1], piece[0]
    far = np.linalg.norm(first.atoms["CA"] - last.atoms["CA"]) > 20 + 4 * max(first.number - last.number, 1)
    return restarts or (first.part != last.part and (repeats or bool(far) or "OXT" in last.atoms))


def _words(sequence: str) -> Counter[str]:
    return Counter(word for k in range(len(sequence) - 4) if "X" not in (word := sequence[k : k + 5]))


def _sequence(residues: list[Residue]) -> str:
    return "".join(LETTERS.get(residue.name, "X") for residue in residues)


def _backbone(residues: list[Residue]) -> Floats:
    xyz = np.array([[residue.atoms.get(name, (np.nan,) * 3) for name in ATOMS] for residue in residues])
    xyz[np.linalg.norm(xyz - xyz[:, CA, None], axis=2) > 10] = np.nan  # a placeholder, or across a box of unknown size
    return xyz


def _bonded(xyz: Floats) -> Bools:
    peptide = np.linalg.norm(xyz[1:, N] - xyz[:-1, C], axis=1)
    return np.where(np.isnan(peptide), np.linalg.norm(np.diff(xyz[:, CA], axis=0), axis=1) < 4.3, peptide < 2.5)


def _chain(chain_id: str, residues: list[Residue]) -> Chain:
    xyz, sequence, numbers = _backbone(residues), _sequence(residues), [residue.number for residue in residues]
    after, before = np.r_[False, _bonded(xyz)], np.r_[_bonded(xyz), False]
    missing = np.where(after, 0, np.maximum(np.diff(numbers, prepend=numbers[0]) - 1, 1))
    _complete(xyz, np.array(list(sequence)) == "G", after, before)
    return Chain(chain_id, sequence, xyz, missing, residues)


def _complete(xyz: Floats, glycine: Bools, has_previous: Bools, has_next: Bools) -> None:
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


def anchored(chain: Chain, query: str, pairs: Ints) -> Ints:
    """Leave out the pieces that would fit anywhere, unless they lie as they are numbered from a piece that does not.

    Those are unknown residues, and the few residues of a partner that happen to match letters of a missing loop.
    """
    rows, places = pairs.T
    piece, same = np.cumsum(chain.missing > 0), np.array([chain.sequence[r] == query[q] != "X" for r, q in pairs])
    register, sure = places - rows, np.zeros(len(pairs), bool)
    for k in np.unique(piece[rows]):
        own = piece[rows] == k
        cut_by_query = places[own][0] == 0 or places[own][-1] == len(query) - 1
        in_register = max(Counter(register[own & same]).values(), default=0)
        runs_on = cut_by_query and same[own].all() and np.isin(register[own], register[~own]).all()
        sure[own] = runs_on or in_register >= min(5 if cut_by_query else 8, (piece == k).sum() / 2)
    counted = np.cumsum(chain.missing + 1)  # parts from the numbers where they run on through a break
    shifts = [(q - chain.residues[r].number, q - counted[r]) for r, q in pairs]
    trusted = set(compress(shifts, sure)) or set(shifts)
    return pairs[[shift in trusted for shift in shifts]]


def check_whole(chain: Chain, pairs: Ints) -> None:
    """Refuse a chain that is split across a periodic box which the file does not give.

    Renumbered crystal structures jump by up to 50 Å too, but hardly ever along an axis and to a piece out of reach.
    """
    ca, piece = chain.coordinates[:, CA], np.cumsum(chain.missing > 0)
    for (r, q), (s, p) in pairwise(pairs):
        if s == r + 1 and chain.missing[s]:
            jump = np.sort(np.abs(ca[s] - ca[r]))
            length, reach = np.linalg.norm(jump), 4 * max(p - q, chain.missing[s])
            too_far = length > reach + (25 if jump[1] < reach else 55)
            if too_far and distances(ca[:s], ca[piece == piece[s]]).min() > 10:
                raise ContactlibError(
                    f"chain {chain.id!r} is broken: residues {chain.residues[r].label} and {chain.residues[s].label} "
                    f"are {length:.0f} Å apart. If this is a frame of a simulation, make the molecule whole first"
                )
