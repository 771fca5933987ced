"""The largest inputs that the library accepts."""

from contactlib.types.errors import ContactlibError

MAX_LENGTH = 2_500
MAX_ROWS = 2_000_000
MAX_FILE_BYTES = 2 * 2**30
MAX_LINES = 20_000_000  # of any text file: a million rows of 1,000 columns, wrapped at 60
MAX_PREDICTION_LINES = 7_000_000  # every pair of the longest chain, both ways round
MAX_RR_ROWS = 300_000  # that we write, as RaptorX does: every pair of a chain of 780
MAX_STRUCTURE_LINES = 3_000_000


def check_length(length: int) -> None:
    """Refuse a chain that is too long to predict or fold."""
    if length > MAX_LENGTH:
        raise ContactlibError(f"{length:,} residues is past the limit of {MAX_LENGTH:,}: split the chain into domains")
