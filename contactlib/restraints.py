"""From a prediction to restraints for CNS: the paper's choice of contacts, with CONFOLD's values."""

from __future__ import annotations

import numpy as np

from contactlib.io.cns import write_cns
from contactlib.io.text import PathLike
from contactlib.types.errors import ContactlibError
from contactlib.types.prediction import MIN_SEPARATION, Pairs, Prediction
from contactlib.types.restraints import AtomId, Dihedral, Distance, Restraints

SELECTIONS = ("z", "top-l")
TORSIONS = {"H": ((-63.47, 3.68), (-41.51, 3.94)), "E": ((-118.91, 8.69), (134.95, 7.06))}  # phi, psi: angle, spread


def select_contacts(prediction: Prediction, protocol: str = "z") -> Pairs:
    """The pairs to restrain, best first, among those 6 or more apart.

    Parameters
    ----------
    protocol
        ``top-l``: the best L. ``z``: those whose score has a z-score of 3 or more, held to between L and 3L.
    """
    if protocol not in SELECTIONS:
        raise ContactlibError(f"unknown protocol {protocol!r}: choose from {', '.join(SELECTIONS)}")
    length = count = len(prediction)
    scores = prediction.scores[np.triu_indices(length, MIN_SEPARATION)].astype(float)
    if protocol == "z" and len(scores) and scores.std() > 0:
        count = int(np.clip((scores >= scores.mean() + 3 * scores.std()).sum(), length, 3 * length))
    return prediction.top(count)


def make_restraints(prediction: Prediction, protocol: str = "z") -> Restraints:
    """Distance restraints from the selected contacts; dihedrals and hydrogen bonds from the secondary structure."""
    sequence, states = prediction.sequence, prediction.secondary_structure or ""

    def side_chain(i: int) -> AtomId:
        return int(i), "CA" if sequence[i] == "G" else "CB"

    pairs = zip(*select_contacts(prediction, protocol), strict=True)
    contacts = [Distance((side_chain(i), side_chain(j)), 3.6, 0.1, 4.4) for i, j in pairs]
    dihedrals = []
    for i, state in enumerate(states):
        backbone = ((i - 1, "C"), (i, "N"), (i, "CA"), (i, "C"), (i + 1, "N"))
        if state in TORSIONS and i > 0:
            dihedrals.append(Dihedral(backbone[:4], 5.0, *TORSIONS[state][0], 2))
        if state in TORSIONS and i < len(states) - 1:
            dihedrals.append(Dihedral(backbone[1:], 5.0, *TORSIONS[state][1], 2))
    bonds = []
    for i in range(len(states) - 4):
        if states[i : i + 5] == "HHHHH":
            donor, target = ("N", 2.99) if sequence[i + 4] == "P" else ("H", 1.99)  # proline's N has no H
            bonds.append(Distance(((i, "O"), (i + 4, donor)), target, 0.1, 0.1))
    return Restraints(sequence, tuple(contacts), tuple(dihedrals), tuple(bonds))


def write_restraints(prediction: Prediction | Restraints, folder: PathLike, protocol: str = "z") -> Restraints:
    """Write ``contact.tbl``, ``dihedral.tbl`` and ``hbond.tbl`` into a folder, and return what they hold."""
    restraints = prediction if isinstance(prediction, Restraints) else make_restraints(prediction, protocol)
    write_cns(restraints, folder)
    return restraints
