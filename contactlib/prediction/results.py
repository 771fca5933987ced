"""The folder of files that one prediction becomes."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from contactlib.io.predictions import write_npz, write_rr
from contactlib.io.structures import write_structure
from contactlib.io.text import PathLike, naming, staging
from contactlib.restraints import write_restraints
from contactlib.types.prediction import Prediction
from contactlib.types.structure import Structure

N_KEPT = 5


def write_results(
    prediction: Prediction, folder: PathLike, native: Structure | None = None, models: Sequence[Structure] = ()
) -> Path:
    """Write the contacts, their picture, the CNS tables and the best five models: all of them, or none."""
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    from contactlib.plots.maps import plot_contacts

    with naming(folder), staging(folder) as temporary:
        write_rr(prediction, temporary / "contacts.rr")
        write_npz(prediction, temporary / "contacts.npz")
        write_restraints(prediction, temporary)
        with rc_context({"figure.constrained_layout.use": False, "figure.autolayout": False}):
            figure = Figure(figsize=(6.4, 6.4))  # with fixed margins it is drawn once, not twice
        figure.subplots_adjust(left=0.11, right=0.95, bottom=0.14, top=0.94)
        plot_contacts(prediction, native, ax=figure.add_subplot())
        figure.savefig(temporary / "contact_map.png", dpi=130)
        write_models(models, temporary)
    return Path(folder)


def write_models(models: Sequence[Structure], folder: PathLike, keep: int = N_KEPT) -> None:
    """Write the best models as ``model_1.pdb`` and so on."""
    with staging(folder) as temporary:
        for rank, model in enumerate(models[:keep], 1):
            write_structure(model, temporary / f"model_{rank}.pdb")
