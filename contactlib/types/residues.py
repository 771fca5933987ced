"""What files and pictures call a residue, and the colour of its confidence."""

from contactlib.types.errors import ContactlibError
from contactlib.types.prediction import Prediction
from contactlib.types.structure import Structure

CONFIDENCE_BANDS = (  # the lowest confidence of each, in the colours that AlphaFold made usual
    (0, "#ff7d45", "under 50"),
    (50, "#ffdb13", "50-70"),
    (70, "#65cbf3", "70-90"),
    (90, "#0053d6", "over 90"),
)


def numbers_from(first: int | None, length: int) -> tuple[str, ...] | None:
    """The numbers of a chain whose first residue is ``first``, or None if none is given."""
    if first is None:
        return None
    if first not in range(-999, 10_001 - length):
        raise ContactlibError(f"first residue {first!r}: a PDB file holds whole numbers from -999 to 9999")
    return tuple(str(int(first) + k) for k in range(length))


def residue_numbers(chain: Prediction | Structure) -> tuple[str, ...]:
    """Its own numbers, or else those from 1."""
    return chain.numbers or tuple(str(k + 1) for k in range(len(chain)))
