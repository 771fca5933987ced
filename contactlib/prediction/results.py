"""The folder of files that one prediction becomes."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from contactlib.io.folders import place_run
from contactlib.io.predictions import write_npz, write_rr
from contactlib.io.reports import write_pairs, write_view
from contactlib.io.structures import read_structure, write_structure
from contactlib.io.text import PathLike, naming, one_line, scratch
from contactlib.restraints import write_restraints
from contactlib.structure.superposition import rmsd
from contactlib.types import ContactlibError, Prediction, Structure
from contactlib.types.reference import Native

N_KEPT = 5


def write_results(
    prediction: Prediction, folder: PathLike, native: Native | None = None, models: Sequence[Structure] = ()
) -> Path:
    """Write the contacts, their picture and table, the CNS tables and the best five models: all of them, or none.

    They replace an earlier run on the same protein. If the folder holds another protein, or the native or a file
    of yours is in the way, they go to ``folder-2``. The folder that was used is returned.
    """

    def holds_native(place: Path) -> bool:  # an earlier model may be what the new ones are scored against
        with suppress(ContactlibError):
            if isinstance(native, Structure) and native.name.startswith("model_"):
                return rmsd(read_structure(place / f"{native.name}.pdb"), native) < 0.01
        return False

    with naming(folder), scratch(folder) as temporary:
        write_files(prediction, temporary, native, models)
        return place_run(temporary, folder, prediction.sequence, avoid=holds_native)


def write_files(prediction: Prediction, folder: Path, native: Native | None, models: Sequence[Structure]) -> None:
    """The files of `write_results`, into an empty folder."""
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    from contactlib.plots.maps import plot_contacts

    if any(model.sequence != prediction.sequence for model in models):
        raise ContactlibError(f"the models are of another protein than the prediction, {prediction.name}")
    with rc_context({"figure.constrained_layout.use": False, "figure.autolayout": False}):
        figure = Figure(figsize=(6.4, 6.4))  # with fixed margins it is drawn once, not twice
    figure.subplots_adjust(left=0.11, right=0.95, bottom=0.14, top=0.94)
    plot_contacts(prediction, native, ax=figure.add_subplot())  # first, as it refuses another protein's native
    prediction = replace(prediction, numbers=prediction.numbers or getattr(native, "numbers", None))
    write_rr(prediction, folder / "contacts.rr")
    write_npz(prediction, folder / "contacts.npz")
    write_restraints(prediction, folder)
    write_pairs(prediction, native if isinstance(native, Structure) else None, folder / "pairs.csv")
    figure.savefig(folder / "contact_map.png", dpi=130)
    if models:
        write_models(models[:N_KEPT], folder, prediction.numbers, prediction)


def write_models(
    models: Sequence[Structure], folder: Path, numbers: tuple[str, ...] | None, prediction: Prediction | None
) -> None:
    """Write ``model_1.pdb`` and so on, and ``view.pml``. A model's title is how a rerun tells it from a user's file."""
    models = [replace(model, numbers=numbers or model.numbers) for model in models]
    for rank, model in enumerate(models, 1):
        title = f"{one_line(prediction.name if prediction else 'query', 45)} model {rank}"
        write_structure(replace(model, name=title), folder / f"model_{rank}.pdb")
    write_view(models, prediction, folder / "view.pml")
