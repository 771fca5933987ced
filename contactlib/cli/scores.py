"""The scores that the commands print."""

from collections.abc import Iterator, Sequence

from contactlib.metrics import TOP, precisions
from contactlib.structure.superposition import rmsd, tm_score
from contactlib.types import Prediction, Structure


def precision_lines(prediction: Prediction, native: Structure) -> Iterator[str]:
    """A table of top L/k precision at each range."""
    yield f"{'Precision':<9}" + "".join(f"{top:>7}" for top in TOP)
    for separation, row in precisions(prediction, native).items():
        yield f"{separation:<9}" + "".join(f"{value:7.3f}" for value in row.values())


def model_lines(models: Sequence[Structure], native: Structure | None) -> Iterator[str]:
    """A line for each model."""
    for rank, model in enumerate(models, 1):
        scores = f"  TM-score {tm_score(model, native):.3f}  RMSD {rmsd(model, native):.1f}" if native else ""
        expected = "" if model.expected_tm is None else f"  expected TM-score {model.expected_tm:.2f}"
        yield f"model_{rank}.pdb  energy {model.energy:.1f}{scores}{expected}"
