"""Others' scores: CASP RR, the lists of CCMpred, plmc, FreeContact, GREMLIN and EVcouplings, or a matrix."""

import re
from dataclasses import dataclass, field, replace

import numpy as np

from contactlib.io.text import one_line
from contactlib.types import MIN_SEPARATION, Bools, ContactlibError, Floats, Ints, Prediction
from contactlib.types.alphabet import agreed_sequence

RANKS_ONLY = "REMARK Scores rank the pairs and are not probabilities"
_KEYWORDS = ("PFRMAT", "TARGET", "AUTHOR", "METHOD", "REMARK", "MODEL", "RMODE", "PARENT", "SCORE")
_HEADER_MARK = re.compile(r"#(?=\s*i\W+j\W|i\s*([\t,;]|$))", re.IGNORECASE)  # #i j starts no comment
_LAYOUTS = {3: "i j value", 5: "i j low high value", 6: "i a_i j a_j mi cn", 13: "i j value" + " bin" * 10}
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


def parse_prediction(text: str, given: str | None) -> Prediction:
    """The prediction in a text file, for the ``given`` sequence or else the file's own."""
    table = _split(text)
    width = len(table.rows[0]) if table.rows else 3
    if len(table.names) != width or not ({"i", "j"} <= set(table.names) and set(_SCORES) & set(table.names)):
        if width not in _LAYOUTS or width == len(table.rows) == len(given or ""):
            return from_matrix(np.array([[_number(word) for word in row] for row in table.rows]), given)
        named = width == len(table.names) == 3 and table.names[2] in _SCORES
        table.names = ["i", "j", table.names[2]] if named else _LAYOUTS[width].split()
    sequence = agreed_sequence(table.sequence, given)
    top_couplings = "confidence" in table.names and "#i" in text[:4096].lower()  # CCMpred's script counts from 0
    pairs = _residues(table, sequence, from_zero=top_couplings)
    values, probable = _values(table, pairs, len(sequence))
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


def _residues(table: _Table, sequence: str, from_zero: bool) -> Ints:
    """(2, pairs) counted from 0. Where the file names its residues, their letters place them on the sequence."""
    numbers = np.array([table.numbers("i"), table.numbers("j")])
    pairs = numbers.clip(-1e6, 1e6).astype(np.intp)
    table.refuse((pairs != numbers).any(0), "the row does not have two residues' numbers")
    first = 0 if from_zero or (0 in pairs and pairs.max() < len(sequence)) else 1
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
    return pairs - first


def _values(table: _Table, pairs: Ints, length: int) -> tuple[Floats, bool]:
    """Each row's score, or minus infinity for a row that is not about a contact; and whether they are probabilities."""
    present = [name for name in _SCORES if name in table.names]
    name = next((name for name in present if any(table.words(name))), present[0])
    values = table.numbers(name)
    if name.startswith("dist") or (table.names == _LAYOUTS[3].split() and _are_distances(values, length)):
        return _closeness(values), False
    probable = name == present[0] and name not in ("cn", "confidence", "s_sco")
    probable &= bool(((values >= 0) & (values <= 1)).all())
    if "low" in table.names and "high" in table.names:
        low, high = table.numbers("low"), table.numbers("high")
        contact = (low <= 4) & (high == 8)
        each_once = np.unique(pairs, axis=1).shape == pairs.shape
        if len(set(high)) > 1 and each_once and (len(set(values)) == 1 or low.all()):
            return _closeness((low + high) / 2), False  # the bounds are the prediction
        if not contact.any():
            table.refuse(~contact, "the bounds are not 0 and 8: only contacts within 8 Å, or distances, can be read")
        values = np.where(contact, values, -np.inf)
    if name.startswith("prob") and (raw := [other for other in present if other in ("score", "cn", "s_sco")]):
        return values + 1e-9 * table.numbers(raw[0]), probable  # it orders the probabilities that were rounded to a tie
    return values, probable


def _are_distances(values: Floats, length: int) -> bool:
    """Whether the values are distances in Å, which start near 4 and are seldom so low. Most scores are low."""
    if len(values) < 20:
        return False
    least, low, below_middle, middle = np.percentile(values, [0, 5, 45, 50])
    sure = len(values) >= 5 * length
    alike = 2 < least < 6 and middle > 5 and low - least > (1.5 if sure else 0.8) * (middle - below_middle)
    if alike and not sure:
        raise ContactlibError("these may be distances: list the pairs under a line `i j distance`, or `i j score`")
    return bool(alike)


def _closeness(distances: Floats) -> Floats:
    """A score that falls with distance, through one half at 8 Å. A distance of 0 is one that was not given."""
    return np.where(distances > 0, 1 / (1 + (distances.astype(float) / 8) ** 6), 0)


def from_matrix(matrix: Floats, given: str | None) -> Prediction:
    """From (L, L) scores or distances, or trRosetta's (L, L, 37) classes: far, then 2-20 Å in steps of 0.5."""
    if matrix.shape[2:] not in ((), (37,)) or matrix.shape[:1] != matrix.shape[1:2] or matrix.dtype.kind not in "fiub":
        raise ContactlibError(f"a table of shape {matrix.shape} is no list of pairs or square matrix: is it cut off?")
    sequence = agreed_sequence("X" * len(matrix), agreed_sequence(None, given))
    if matrix.ndim == 3:
        prediction = Prediction(sequence, matrix[:, :, 1:13].sum(2, dtype=np.float32).clip(0, 1))
        return replace(prediction, probabilities=prediction.scores)
    prediction = Prediction(sequence, matrix)
    if _are_distances(prediction.scores[np.triu(prediction.scores, MIN_SEPARATION) != 0], len(matrix)):
        return Prediction(sequence, _closeness(prediction.scores))
    return prediction
