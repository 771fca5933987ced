"""What a prediction or a set of restraints asks of a structure, as tables of energy."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from contactlib.restraints import make_restraints
from contactlib.structure.backbone import ATOMS
from contactlib.types.errors import ContactlibError
from contactlib.types.geometry import Floats
from contactlib.types.prediction import MIN_SEPARATION, Prediction
from contactlib.types.restraints import Distance, Restraints

# Chosen on the validation chains.
DISTANCE_WEIGHT = 0.45
FUNNEL_WEIGHT = 0.1  # draws likely contacts together from beyond the last class of distance
NON_CONTACT_WEIGHT = 0.3
BOND_WEIGHT = 11.0
COMPACTNESS = 0.02
VOLUME_EXPONENT = 1.57  # in a globule, the number of pairs grows about as this power of their distance
FAR_WIDTH = 10  # Å, granted to the open last class of distance

STEP = 0.5
GRID = np.arange(0, 24 + STEP, STEP, dtype=np.float32)  # Å; past its end a table keeps its last slope
ANGLES = np.radians(np.arange(-180, 181, 5))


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
    """Exactly what the CNS tables say: no energy inside each restraint's bounds."""
    sequence, length = restraints.sequence, len(restraints.sequence)
    pairs, chances = _excluded_volume(sequence), np.zeros((length, length))
    bonds = list(restraints.hydrogen_bonds)
    for restraint in restraints.contacts:
        if any(name != ("CA" if sequence[residue] == "G" else "CB") for residue, name in restraint.atoms):
            bonds.append(restraint)
            continue
        (i, _), (j, _) = restraint.atoms
        outside = np.maximum(restraint.target - restraint.minus - GRID, GRID - restraint.target - restraint.plus)
        pairs[[i, j], [j, i]] += _forgiving(outside)
        chances[i, j] = chances[j, i] = 0.5
    if unknown := {name for bond in bonds for _, name in bond.atoms} - set(ATOMS):
        raise ContactlibError(f"a restraint names the atom {min(unknown)}, and models have only {', '.join(ATOMS)}")
    torsions, helical = _ramachandran(sequence), np.zeros(length, bool)
    for dihedral in restraints.dihedrals:
        names, residue = tuple(name for _, name in dihedral.atoms), dihedral.atoms[1][0]
        if names not in (kinds := [("C", "N", "CA", "C"), ("N", "CA", "C", "N")]):
            raise ContactlibError(f"only phi and psi can be restrained, not {'-'.join(names)}")
        outside = abs((np.degrees(ANGLES) - dihedral.angle + 180) % 360 - 180) - dihedral.spread
        torsions[kinds.index(names), residue] = dihedral.constant * (1 - np.cos(np.radians(outside.clip(0))))
        helical[residue] |= kinds.index(names) == 1 and -70 < dihedral.angle < 0
    return Potential(sequence, pairs, torsions, tuple(bonds), np.ones(len(bonds)), chances, helical)


def prediction_potential(prediction: Prediction) -> Potential:
    """All that a prediction holds, each part counting as far as it is likely."""
    base = restraint_potential(replace(make_restraints(prediction), contacts=()))
    length = len(prediction)
    apart = abs(np.subtract(*np.indices((length, length))))
    chances = _contact_chances(prediction) * (apart >= MIN_SEPARATION)
    if prediction.distances is None or prediction.distance_edges is None:
        complete = min(
            chances.sum() / (4 * length), 1
        )  # a folded chain has about 2 L contacts, each counted twice here
        terms = [
            (chances, _forgiving(GRID - 7.5)),
            (
                NON_CONTACT_WEIGHT * complete * (chances < 0.1) * (apart >= MIN_SEPARATION),
                np.tanh((8.5 - GRID).clip(0) / 2),
            ),
        ]
        pairs = _tables(terms)
    else:
        pairs = _distance_energy(prediction.distances, prediction.distance_edges) * (DISTANCE_WEIGHT * (apart >= 3))[
            ..., None
        ].astype(np.float32)
        pairs += _tables([(FUNNEL_WEIGHT * chances, _forgiving(GRID - 8))])
    potential = replace(base, pairs=base.pairs + pairs, contact_chances=chances)
    if prediction.torsions is not None:
        bins = prediction.torsions.shape[2]
        centres = np.radians((np.arange(bins) + 0.5) * 360 / bins - 180)
        smoothed = prediction.torsions.transpose(1, 0, 2) @ _bump(centres[:, None], 8)
        potential = replace(potential, torsions=-np.log(smoothed + 1e-3))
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
    elif np.isin(prediction.scores, (0, 1)).all():  # a map of yes and no
        chances = np.triu(prediction.scores).astype(np.float32)
    else:
        chances[i, j] = 0.9 * np.exp(-np.arange(len(i)) / len(prediction))
    return chances + chances.T


def _distance_energy(distances: Floats, edges: Floats) -> Floats:
    """(L, L, GRID) minus the log of each class's probability, over what its volume alone would give it."""
    limits = np.r_[edges[0] - 1, edges]
    centres = np.r_[(limits[1:] + limits[:-1]) / 2, edges[-1] + 2]
    volumes = np.r_[np.diff(limits), FAR_WIDTH] * centres**VOLUME_EXPONENT
    energy = np.log(volumes).astype(np.float32) - np.log(np.moveaxis(distances, 0, 2).astype(np.float32) + 1e-3)
    spread = np.array([np.interp(GRID, centres, row) for row in np.eye(len(centres))], np.float32)  # (bins, GRID)
    return (energy - energy[..., -1:]) @ spread


def _forgiving(excess: Floats) -> Floats:
    """Quadratic at first and then ever flatter, so that a wrong restraint is given up, not obeyed at any cost."""
    return np.log1p((excess.clip(0) / 2) ** 2)


def _tables(terms: list[tuple[Floats, Floats]]) -> Floats:
    """The sum of (L, L) weights times (GRID,) shapes."""
    weights, shapes = zip(*terms, strict=True)
    return np.stack(weights, 2, dtype=np.float32) @ np.stack(shapes, dtype=np.float32)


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


def _bump(centre: Floats | float, degrees: float) -> Floats:
    return np.exp((np.cos(ANGLES - centre) - 1) / np.radians(degrees) ** 2)


def _ramachandran(sequence: str) -> Floats:
    """(2, L, ANGLES) a rough preference for the torsions that loops usually have."""

    def energy(*peaks: tuple[float, float, float]) -> Floats:
        return -np.log(1e-3 + sum(height * _bump(np.radians(centre), width) for centre, width, height in peaks))

    phi = {"G": energy((-80, 25, 0.6), (85, 22, 1), (180, 40, 0.3)), "P": energy((-65, 11, 1))}
    phi |= dict.fromkeys("ND", energy((-70, 15, 1), (-110, 28, 0.6), (57, 11, 0.3)))
    other_phi = energy((-68, 15, 1), (-115, 27, 0.5), (57, 11, 0.06))
    psi, glycine_psi = energy((140, 24, 1), (-22, 24, 0.8), (60, 30, 0.08)), energy((0, 28, 1), (180, 30, 0.6))
    return 0.5 * np.array(
        [
            [phi.get(letter, other_phi) for letter in sequence],
            [glycine_psi if letter == "G" else psi for letter in sequence],
        ]
    )
