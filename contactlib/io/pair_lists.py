"""Others' scores: CASP RR, the lists of CCMpred, plmc, FreeContact, GREMLIN and EVcouplings, or a matrix."""

import logging
import re
from dataclasses import dataclass, field, replace

import numpy as np

from contactlib.io.text import one_line
from contactlib.types import Bools, ContactlibError, Floats, Ints, Prediction
from contactlib.types.alphabet import agreed_sequence
from contactlib.types.distance_maps import as_distances, closeness, from_map

RANKS_ONLY = "REMARK Scores rank the pairs and are not probabilities"
_KEYWORDS = ("PFRMAT", "TARGET", "AUTHOR", "METHOD", "REMARK", "MODEL", "RMODE", "PARENT", "SCORE")
_HEADER_MARK = re.compile(r"#(?=\s*i\W+j\W|i\s*([\t,;]|$))", re.IGNORECASE)  # #i j starts no comment
_LAYOUTS = {2: "i j", 3: "i j value", 5: "i j low high value", 6: "i a_i j a_j mi cn", 13: "i j value" + " bin" * 10}
_SCORES = ("probability", "prob", "value", "score", "cn", "confidence", "s_sco", "distance", "dist")  # best first


@dataclass
class _Table:
    """A file's rows as words, with their line numbers, and what stands above them."""

    rows: list[list[str]] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)
    names: list[str] = field(default_factory=list)
    sequence: str = ""

    def words(self, name: str) -> list[str]:
        column = self.names.index(name)
        return [row[column] for row in self.rows]

    def numbers(self, name: str) -> Floats:
        values = np.array([_number(word) for word in self.words(name)])
        self.refuse(~np.isfinite(values), f"the value in column {self.names.index(name) + 1} is not a finite number")
        return values

    def refuse(self, wrong: Bools | np.bool_, cause: str) -> None:
        if wrong.any():
            raise ContactlibError(f"line {self.lines[wrong.argmax()]}: {cause}")


def parse_prediction(text: str, given: str | None, name: str) -> Prediction:
    """The prediction in a text file of this ``name``, for the ``given`` sequence or else the file's own."""
    table = _split(text)
    if table.names[:1] == [""]:  # pandas and R write an index under an empty heading
        table.names, table.rows = table.names[1:], [row[1:] for row in table.rows]
    width = len(table.rows[0]) if table.rows else 3
    if len(table.names) != width or not ({"i", "j"} <= set(table.names) and set(_SCORES) & set(table.names)):
        if width not in _LAYOUTS or width == len(table.rows) == len(given or ""):
            return from_matrix(np.array([[_number(word) for word in row] for row in table.rows]), given)
        named = width == len(table.names) == 3 and table.names[2] in _SCORES
        table.names = ["i", "j", table.names[2]] if named else _LAYOUTS[width].split()
    sequence = agreed_sequence(table.sequence, given)
    stated = re.search(r"(?im)^# *counted from ([01])\b", text[:4096])
    top_couplings = "confidence" in table.names and "#i" in text[:4096].lower()  # CCMpred's script counts from 0
    pairs, settled = _residues(table, sequence, int(stated[1]) if stated else 0 if top_couplings else None)
    values, probable = _values(table, pairs, len(sequence))
    if not (settled or "PFRMAT" in text or table.sequence or "low" in table.names):  # CASP counts from 1
        message = "%s: taking the first residue to be number 1. Settle it with a first line `# counted from 0`, or 1"
        logging.getLogger("contactlib").warning(message, name)
    scores = np.full((len(sequence), len(sequence)), -np.inf)
    np.maximum.at(scores, tuple(pairs), values)
    scores = np.maximum(scores, scores.T)
    listed = np.isfinite(scores)
    scores[~listed] = 0
    return Prediction(
        sequence, scores, scores.clip(0, 1) if probable and RANKS_ONLY not in text else None, listed=listed
    )


def _number(word: str) -> float:
    try:
        return float(word.replace(",", "."))
    except ValueError:
        return np.nan


def _split(text: str) -> _Table:
    table, ended = _Table(), False
    lines = text.replace('"', "").rstrip().split("\n")
    for number, whole in enumerate(lines, 1):
        line = (whole if table.rows else _HEADER_MARK.sub("", whole)).partition("#")[0].strip()
        # Beside semicolons or spaces, a comma is a decimal point.
        separator = ";" if ";" in line else None if re.match(r"[^,\s]+\s|\S+[^,\s]\s", line) else ","
        words = [word.strip() for word in line.rstrip(",; ").split(separator)]
        if not any(words) or words[0] in _KEYWORDS or line[0] == ">":
            continue
        if ended := words[0] in ("END", "ENDMDL") and (bool(table.rows) or number == len(lines)):  # else it is sequence
            break
        if "i" in table.names:  # a table's last cells may be empty
            words += [""] * (len(table.names) - len(words))
        if not table.rows and len(words) > 1 and words == list(map(str, range(len(words)))) and "," in line:
            continue  # pandas' headings for columns without names
        if table.rows or "i" in table.names or re.match(r"(?i)([-+.]?\d[-+.\de]*|nan)([\s,;]|$)", line):
            table.rows.append(words)
            table.lines.append(number)
            if len(words) != len(table.rows[0]):
                raise ContactlibError(
                    f"line {number} ({one_line(' '.join(words), 30)!r}) does not have the {len(table.rows[0])} "
                    f"columns of line {table.lines[0]}: is the file cut off?"
                )
        elif re.fullmatch("[A-Za-z]+", words[0]) and not any(words[1:]):
            table.sequence += words[0].upper()
        else:
            table.names = [word.lower() for word in words]
    if "PFRMAT" in text and not ended:
        raise ContactlibError("the file is cut off: an RR file that starts with PFRMAT ends with END")
    if not table.rows and not (table.sequence and ended):
        raise ContactlibError("there are no contacts: this is not a list of pairs or a matrix")
    return table


def _residues(table: _Table, sequence: str, stated: int | None) -> tuple[Ints, bool]:
    """(2, pairs) counted from 0, and whether the file settles where it counts from: by letters, or by either end."""
    numbers = np.array([table.numbers("i"), table.numbers("j")])
    pairs = numbers.clip(-1e6, 1e6).astype(np.intp)
    table.refuse((pairs != numbers).any(0), "the row does not have two residues' numbers")
    first = stated if stated is not None else 0 if 0 in pairs and pairs.max() < len(sequence) else 1
    fits = []
    columns = [name for name in ("a_i", "a_j", "i_id", "j_id", "residue_i", "residue_j") if name in table.names]
    if len(columns) == 2:
        letters = [word[-1:].upper() for name in columns for word in table.words(name)]
        named = {k: letter for k, letter in zip(pairs.ravel().tolist(), letters, strict=True) if letter.isalpha()}
        starts = range(pairs.max() + 1 - len(sequence), pairs.min() + 1)  # the numbers that residue 1 could have
        fits = [s for s in starts if all(a == sequence[k - s] or "X" in (a, sequence[k - s]) for k, a in named.items())]
        if not fits:
            raise ContactlibError("the residues that the file names are not those of the sequence, from any start")
        first = fits[0] if len(fits) == 1 else first
    outside = ((pairs < first) | (pairs >= first + len(sequence))).any(0)
    table.refuse(outside, f"a residue is outside the sequence's {first} to {first + len(sequence) - 1}")
    return pairs - first, stated is not None or len(fits) == 1 or 0 in pairs or len(sequence) in pairs


def _values(table: _Table, pairs: Ints, length: int) -> tuple[Floats, bool]:
    """Each row's score, or minus infinity for a row that is not about a contact; and whether they are probabilities."""
    if not (present := [name for name in _SCORES if name in table.names]):
        return 1 - 1e-7 * np.arange(len(table.rows)), False  # bare pairs are all contacts, best first
    name = next((name for name in present if any(table.words(name))), present[0])
    values = table.numbers(name)
    if name.startswith("dist"):
        return closeness(values), False
    if table.names == _LAYOUTS[3].split():
        matrix = np.zeros((length, length))
        matrix[tuple(pairs)] = values
        if (distances := as_distances(matrix)) is not None:
            return closeness(distances[tuple(pairs)]), False
    probable = name == present[0] and name not in ("cn", "confidence", "s_sco")
    probable &= bool(((values >= 0) & (values <= 1)).all())
    if "low" in table.names and "high" in table.names:
        low, high = table.numbers("low"), table.numbers("high")
        contact = (low <= 4) & (high == 8)
        each_once = np.unique(pairs, axis=1).shape == pairs.shape
        if len(set(high)) > 1 and each_once and (len(set(values)) == 1 or low.all()):
            return closeness((low + high) / 2), False  # the bounds are the prediction
        if not contact.any():
            table.refuse(~contact, "the bounds are not 0 and 8: only contacts within 8 Å, or distances, can be read")
        values = np.where(contact, values, -np.inf)
    if name.startswith("prob") and (raw := [other for other in present if other in ("score", "cn", "s_sco")]):
        return values + 1e-9 * table.numbers(raw[0]), probable  # it orders the probabilities that were rounded to a tie
    return values, probable


def from_matrix(matrix: Floats, given: str | None) -> Prediction:
    """From (L, L) scores or distances, or trRosetta's (L, L, 37) classes: far, then 2-20 Å in steps of 0.5."""
    matrix = matrix.squeeze() if matrix.ndim > 2 else matrix  # a batch of one
    if matrix.shape[2:] not in ((), (37,)) or matrix.shape[:1] != matrix.shape[1:2] or matrix.dtype.kind not in "fiub":
        raise ContactlibError(f"a table of shape {matrix.shape} is no list of pairs or square matrix: is it cut off?")
    sequence = agreed_sequence("X" * len(matrix), agreed_sequence(None, given))
    if matrix.ndim == 3:
        prediction = Prediction(sequence, matrix[:, :, 1:13].sum(2, dtype=np.float32).clip(0, 1))
        return replace(prediction, probabilities=prediction.scores)
    return from_map(sequence, matrix)
