"""The objects that flow through the library. NumPy only."""

from contactlib.types.alignment import Alignment as Alignment
from contactlib.types.alphabet import AMINO_ACIDS as AMINO_ACIDS, GAP as GAP, N_STATES as N_STATES
from contactlib.types.errors import ContactlibError as ContactlibError, UnavailableError as UnavailableError
from contactlib.types.geometry import Bools as Bools, Floats as Floats, Ints as Ints
from contactlib.types.limits import check_length as check_length
from contactlib.types.prediction import MIN_SEPARATION as MIN_SEPARATION, Prediction as Prediction
from contactlib.types.protein import Protein as Protein
from contactlib.types.restraints import Restraints as Restraints
from contactlib.types.structure import CONTACT_DISTANCE as CONTACT_DISTANCE, Structure as Structure
