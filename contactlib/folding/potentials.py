"""What a prediction or a set of restraints asks of a structure, as tables of energy."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
import torch
from numpy.typing import NDArray

from contactlib.io.locations import DATA
from contactlib.restraints import make_restraints
from contactlib.structure.backbone import ATOMS
from contactlib.types.errors import ContactlibError
from contactlib.types.geometry import Floats
from contactlib.types.prediction import Prediction
from contactlib.types.restraints import Distance, Restraints

# Chosen on the validation chains.
DISTANCE_WEIGHT = 0.45
FUNNEL_WEIGHT = 0.1  # draws likely contacts together from beyond the last class of distance
CONTACT_WEIGHT = 2.0
NON_CONTACT_WEIGHT = 0.8
MARGIN = 2.25  # Å: a predictor's best contacts are mostly close ones, so they are drawn this far inside their limit
DIHEDRAL_WEIGHT = 3.0
TORSION_WEIGHT = 1.5
BOND_WEIGHT, TABLE_BOND_WEIGHT = 11.0, 2.0  # for predicted hydrogen bonds, and for those of hbond.tbl
COMPACTNESS = 0.02
VOLUME_EXPONENT = 1.57  # in a globule, the number of pairs grows about as this power of their distance
FAR_WIDTH = 10  # Å, granted to the open last class of distance

STEP = 0.5
GRID = np.arange(0, 24 + STEP, STEP, dtype=np.float32)  # Å; past its end a table keeps its last slope
ANGLES = np.radians(np.arange(-180, 181, 5))
RAMACHANDRAN = DATA / "ramachandran.npy"  # (torsion kinds, ANGLES, ANGLES) energies, from scripts/backbones.py


@dataclass(frozen=True, eq=False)
class Potential:
    """The energy of a model is the sum of these terms, and of those that hold for any protein."""

    sequence: str
    pairs: Floats  # (L, L, GRID) of each CB-CB distance
    torsions: Floats  # (2, L, ANGLES) of phi and of psi
    bonds: tuple[Distance, ...]  # between any other atoms
    bond_weights: Floats
    contact_chances: Floats  # (L, L) from which starting shapes are drawn
    helical: NDArray[np.bool_]  # (L,)


def restraint_potential(restraints: Restraints) -> Potential:
    """What the CNS tables say, whatever the order of their lines."""
    sequence, length = restraints.sequence, len(restraints.sequence)
    pairs, chances = _excluded_volume(sequence), np.zeros((length, length))
    bonds = list(restraints.hydrogen_bonds)
    for restraint in restraints.contacts:
        if any(name != ("CA" if sequence[residue] == "G" else "CB") for residue, name in restraint.atoms):
            bonds.append(restraint)
            continue
        (i, _), (j, _) = restraint.atoms
        low, high = restraint.target - restraint.minus, restraint.target + restraint.plus
        outside = np.maximum(low - GRID, GRID - max(high - MARGIN, (low + high) / 2))
        pairs[[i, j], [j, i]] += CONTACT_WEIGHT * _forgiving(outside)
        chances[i, j] = chances[j, i] = 0.5
    pairs += _non_contacts(chances)
    if unknown := {name for bond in bonds for _, name in bond.atoms} - set(ATOMS):
        raise ContactlibError(f"a restraint names the atom {min(unknown)}, and models have only {', '.join(ATOMS)}")
    torsions, helical = np.zeros((2, length, len(ANGLES))), np.zeros(length, bool)
    for dihedral in restraints.dihedrals:
        names, residue = tuple(name for _, name in dihedral.atoms), dihedral.atoms[1][0]
        if names not in (kinds := [("C", "N", "CA", "C"), ("N", "CA", "C", "N")]):
            raise ContactlibError(f"only phi and psi can be restrained, not {'-'.join(names)}")
        outside = abs((np.degrees(ANGLES) - dihedral.angle + 180) % 360 - 180) - dihedral.spread
        strain = 1 - np.cos(np.radians(outside.clip(0)))
        torsions[kinds.index(names), residue] = DIHEDRAL_WEIGHT * dihedral.constant * strain
        helical[residue] |= kinds.index(names) == 1 and -70 < dihedral.angle < 0
    return Potential(sequence, pairs, torsions, tuple(bonds), np.full(len(bonds), TABLE_BOND_WEIGHT), chances, helical)


def prediction_potential(prediction: Prediction) -> Potential:
    """All that a prediction holds, each part counting as far as it is likely."""
    base = restraint_potential(replace(make_restraints(prediction), contacts=()))
    length = len(prediction)
    apart = abs(np.subtract(*np.indices((length, length))))
    yes_or_no = np.isin(prediction.scores, (0, 1)).all()
    chances = (prediction.scores.astype(np.float32) if yes_or_no else _contact_chances(prediction)) * (apart >= 3)
    if prediction.distances is None or prediction.distance_edges is None:
        # A map of yes and no is taken to be whole, with the contacts just under 8 Å too, and is held to more firmly.
        limit, firmness = (7.3, 2.5) if yes_or_no else (8 - MARGIN, 1)
        pairs = firmness * (_tables([(CONTACT_WEIGHT * chances, _forgiving(GRID - limit))]) + _non_contacts(chances))
    else:
        weights = (DISTANCE_WEIGHT * (apart >= 3)).astype(np.float32)
        pairs = _distance_energy(prediction.distances, prediction.distance_edges) * weights[..., None]
        pairs += _tables([(FUNNEL_WEIGHT * chances, _forgiving(GRID - 8))])
    potential = replace(base, pairs=base.pairs + pairs, contact_chances=chances)
    if prediction.torsions is not None:
        bins = prediction.torsions.shape[2]
        centres = np.radians((np.arange(bins) + 0.5) * 360 / bins - 180)
        smoothed = prediction.torsions.transpose(1, 0, 2) @ torsion_bump(centres[:, None], 8)
        potential = replace(potential, torsions=-TORSION_WEIGHT * np.log(smoothed + 1e-3))
    if prediction.hydrogen_bonds is not None:
        likely = np.argwhere((prediction.hydrogen_bonds > 0.1) & [letter != "P" for letter in prediction.sequence])
        bonds = tuple(Distance(((i, "O"), (j, "H")), 1.99, 0.1, 0.1) for i, j in likely.tolist())
        potential = replace(
            potential, bonds=bonds, bond_weights=BOND_WEIGHT * prediction.hydrogen_bonds[tuple(likely.T)]
        )
    return potential


def _contact_chances(prediction: Prediction) -> Floats:
    """The probabilities of the best 3 L pairs. Scores that only rank get chances that fall with their rank."""
    i, j = prediction.top(3 * len(prediction))
    chances = np.zeros(prediction.scores.shape, np.float32)
    if prediction.probabilities is not None:
        chances[i, j] = prediction.probabilities[i, j]
    else:
        chances[i, j] = 0.9 * np.exp(-np.arange(len(i)) / len(prediction))
    return chances + chances.T


def _non_contacts(chances: Floats) -> Floats:
    """(L, L, GRID) pairs that are not named keep apart, unless few pairs are named, or none so near in sequence."""
    apart = abs(np.subtract(*np.indices(chances.shape)))
    unnamed = (chances < 0.1) & (apart >= apart[chances > 0].min(initial=len(chances)))
    complete = min(chances.sum() / len(chances), 1)
    return _tables([(NON_CONTACT_WEIGHT * complete * unnamed, np.tanh((8.5 - GRID).clip(0) / 2))])


def _distance_energy(distances: Floats, edges: Floats) -> Floats:
    """(L, L, GRID) minus the log of each class's probability, over what its volume alone would give it."""
    limits = np.r_[edges[0] - 1, edges]
    centres = np.r_[(limits[1:] + limits[:-1]) / 2, edges[-1] + 2]
    volumes = np.r_[np.diff(limits), FAR_WIDTH] * centres**VOLUME_EXPONENT
    energy = np.log(volumes).astype(np.float32) - np.log(np.moveaxis(distances, 0, 2).astype(np.float32) + 1e-3)
    spread = np.array([np.interp(GRID, centres, row) for row in np.eye(len(centres))], np.float32)  # (bins, GRID)
    return _product(energy - energy[..., -1:], spread)


def _forgiving(excess: Floats) -> Floats:
    """Quadratic at first and then ever flatter, so that a wrong restraint is given up, not obeyed at any cost."""
    return np.log1p((excess.clip(0) / 2) ** 2)


def _tables(terms: list[tuple[Floats, Floats]]) -> Floats:
    """The sum of (L, L) weights times (GRID,) shapes."""
    weights, shapes = zip(*terms, strict=True)
    return _product(np.stack(weights, 2, dtype=np.float32), np.stack(shapes, dtype=np.float32))


def _product(left: Floats, right: Floats) -> Floats:
    """In torch, since NumPy's own threads take no notice of how busy the machine is."""
    return (torch.from_numpy(left) @ torch.from_numpy(right)).numpy()


def _excluded_volume(sequence: str) -> Floats:
    """Side chains keep apart, and the chain keeps together."""
    apart = abs(np.subtract(*np.indices((len(sequence), len(sequence)))))
    large = np.array([letter not in "GASC" for letter in sequence])
    both = (large[:, None] & large).astype(float)
    return _tables(
        [
            ((apart >= 2) * both, (5.0 - GRID).clip(0) ** 2 / 2),
            ((apart >= 2) * (1 - both), (4.0 - GRID).clip(0) ** 2 / 2),
            ((apart >= 2) * COMPACTNESS / len(sequence), (GRID - 16).clip(0)),
        ]
    )


def torsion_bump(centres: Floats, degrees: float) -> Floats:
    """(n, ANGLES) a bell of this width about each of (n, 1) angles in radians."""
    return np.exp((np.cos(ANGLES - centres) - 1) / np.radians(degrees) ** 2)


def torsion_kinds(sequence: str) -> list[int]:
    """Each residue's table in `RAMACHANDRAN`: 0 for glycine, 1 for proline, 2 before a proline, 3 for the rest."""
    kinds = {"G": 0, "P": 1}
    return [kinds.get(letter, 2 if sequence[i + 1 : i + 2] == "P" else 3) for i, letter in enumerate(sequence)]
