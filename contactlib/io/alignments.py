"""Read alignments: A3M, A2M, aligned FASTA, PIR, Stockholm, Clustal and PSICOV. The content tells which."""

import re
import string
from collections.abc import Sequence
from itertools import takewhile
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from contactlib.io.text import PathLike, naming, one_line, read_text, stem, write_text
from contactlib.types import Alignment, ContactlibError
from contactlib.types.alignment import N_ROWS, check_relatives
from contactlib.types.alphabet import CODES, GAP, clean_sequence, refuse_name, refuse_nucleotides, refuse_title
from contactlib.types.limits import MAX_ROWS, check_length

Records = tuple[list[str], list[str]]  # headers, and rows as they are written

_ANNOTATION = re.compile(r"(ss_(pred|conf|dssp)|sa_dssp|aa_(pred|dssp))(\s|$)", re.IGNORECASE)
_CONSENSUS = re.compile(r"(?:(\S*)_)?consensus(\s|$)", re.IGNORECASE)
_PIR = re.compile(r"(?m)^>[PF]1;(.*)\n(?:\s*.*[^A-Z*.\s-])?.*|^[CR];.*")  # a header and its description, or a comment
_CLUSTAL = re.compile(r"\s*(CLUSTAL|(MUSCLE|PROBCONS|MSAPROBS|Kalign)\b).*\n", re.IGNORECASE)
_IGNORED = b" \t\n"
_INSERTED = string.ascii_lowercase.encode() + b"."
_INVALID, _END = 255, 254
_TABLE = bytearray([_INVALID]) * 256
for _letter in string.ascii_letters + "-.":
    _TABLE[ord(_letter)] = CODES[ord(_letter.upper())]
_TABLE[0] = _END


def read_alignment(path: PathLike, query: str | None = None) -> Alignment:
    """Read an alignment, keeping the columns in which the query has a residue.

    A PSICOV file has no insertions, so all its columns are kept, and a gap in its first row becomes an X.

    Parameters
    ----------
    query
        The name of the query's row. By default it is the first.
    """
    if not names_a_file(str(path)):
        refuse_name(str(path))
    text = read_text(path)
    with naming(path):
        return parse_alignment(text, stem(path), query)


def parse_alignment(text: str, name: str = "query", query: str | None = None) -> Alignment:
    """`read_alignment` for text."""
    headers, rows = _without_annotations(*_records(text), query)
    if not rows:
        raise ContactlibError("there are no sequences")
    if len(rows) == 1 and re.search(r"\d", rows[0]):  # a pasted sequence, with its position numbers
        rows = [clean_sequence(rows[0])]
    if headers[0] == "101" and "102" in headers[2:]:  # as ColabFold numbers its queries
        raise _second_query(headers, headers.index("102"))
    first = 0 if query is None else _find(headers, query)
    if ":" in rows[first]:
        raise ContactlibError("the query is a complex of several chains: give the alignment of one chain")
    repeats = {
        k for k, header in enumerate(headers) if header == headers[first] and _bare(rows[k]) == _bare(rows[first])
    }
    if repeats != {0}:
        order = [first, *(k for k in range(len(rows)) if k not in repeats)]
        headers, rows = [headers[k] for k in order], [rows[k] for k in order]
    sequence = re.sub("[^A-Z]", "", rows[0].upper())
    if not sequence:
        raise ContactlibError(f"the query, {_describe(headers, 0)}, has no residues")
    check_length(len(sequence))
    codes = _query_columns(headers, _stops_as_gaps(rows) if "*" in text else rows)
    refuse_nucleotides(sequence)
    alignment = Alignment(sequence, codes, name)
    check_relatives(alignment)
    return alignment


def read_sequence(source: PathLike) -> str:
    """A sequence given as text, or as the query of a FASTA or alignment file."""
    return read_alignment(source).query if names_a_file(source) else clean_sequence(str(source))


def names_a_file(source: PathLike) -> bool:
    """Whether a user's text is a path, rather than a sequence."""
    if not isinstance(source, str):
        return True
    if "\n" in source or source.lstrip().startswith(">"):
        return False
    return bool(re.search(r"[/\\]|\.[A-Za-z]", source)) or (0 < len(source) < 200 and Path(source).exists())


def write_alignment(alignment: Alignment, path: PathLike) -> None:
    """Write aligned FASTA, which is also A3M with no insertions."""
    names = [one_line(alignment.name), *(f"row_{k}" for k in range(2, len(alignment) + 1))]
    write_text(path, "".join(f">{name}\n{row}\n" for name, row in zip(names, alignment.rows, strict=True)))


def _records(text: str) -> Records:
    if re.match(r"\s*# *STOCKHOLM", text):
        return _stockholm(text)
    if re.match(r"\s*#\d+(,\d+)+\s", text):
        raise ContactlibError("line 1 marks a ColabFold complex: give the alignment of one chain")
    if len(re.findall(r"#\d+\t\d+\s+>", text)) > 1:
        raise ContactlibError("the file holds two or more ColabFold alignments: give them in separate files")
    if header := _CLUSTAL.match(text):
        return _blocks(re.sub(r"(?m)^[ \t*:.]+$|[ \t]+\d+[ \t]*$", "", text[header.end() :]))
    if _PIR.match(text.lstrip()):
        text = _PIR.sub(lambda match: "" if match[1] is None else f">{match[1]}", text.lstrip())
    start = re.search(r"(?m)^[ \t]*([^#;\s])", text)
    if start is None:
        return [], []
    return _fasta(text, start.end()) if start[1] == ">" else _headerless(text[start.start() :])


def _check_depth(n_rows: int) -> None:
    if n_rows > MAX_ROWS:
        raise ContactlibError(f"{n_rows:,} rows is past the limit of {MAX_ROWS:,}: filter the alignment first")


def _fasta(text: str, start: int) -> Records:
    records = text[start:].split("\n>", MAX_ROWS)
    _check_depth(len(records) + records[-1].count("\n>"))
    headers, rows = [], []
    for record in records:
        header, _, row = record.partition("\n")
        headers.append(header)
        rows.append(row)
    return headers, rows


def _without_annotations(headers: list[str], rows: list[str], query: str | None) -> Records:
    """Leave out HH-suite's structure and consensus records, but not a query that is itself named as a consensus."""
    names = "\n".join(headers).lower()
    if not any(mark in names for mark in ("_pred", "_conf", "_dssp", "consensus")):
        return headers, rows
    records = [k for k, header in enumerate(headers) if not _ANNOTATION.match(header)]
    keep = [k for k in records if not _CONSENSUS.match(headers[k]) or headers[k].split()[0] == query]
    if records and (consensus := _CONSENSUS.match(headers[first := records[0]])) and first not in keep:
        # HH-suite names a consensus after the query that follows it, or marks its weak columns with x or lower case.
        derived = keep and (headers[keep[0]].startswith(consensus[1] or "") or re.search("x|[A-Z][a-z]", rows[first]))
        keep = keep if derived else [first, *keep]
    return [headers[k] for k in keep], [rows[k] for k in keep]


def _headerless(text: str) -> Records:
    """PSICOV's one row a line, or one sequence: on a single line, in blocks, numbered or wrapped."""
    _check_depth(text.count("\n"))
    refuse_title(text)
    rows = [line.strip().upper() for line in text.split("\n") if line.strip()]
    if re.fullmatch(r"[A-Za-z\d\s]+(\*|//)?\s*", text) and _is_one_sequence(rows):
        return ["row 1"], [clean_sequence(text)]
    if not re.fullmatch(r"[A-Z.*-]+", rows[0]):
        raise ContactlibError(f"this is not an alignment in a known format: it starts with {one_line(rows[0], 30)!r}")
    rows[0] = re.sub(r"[-.]", "X", rows[0])
    return [f"row {k + 1}" for k in range(len(rows))], rows


def _is_one_sequence(lines: Sequence[str]) -> bool:
    """Lines without gaps are wrapped if they are of one width, but for the last, and each is unlike the one before."""
    if len(lines) == 1 or lines[0] == "ORIGIN":
        return True
    if not lines[0].isalpha():  # blocks, with numbers only at the ends of lines; not names followed by rows
        return not any(re.search(r"[A-Z]\s*\d+\s+[A-Z]|[A-Z]\s+[A-Z]{21}", line) for line in lines[:2])
    width = len(lines[0])
    if not 10 <= width <= 120 or any(len(line) != width for line in lines[:-1]) or len(lines[-1].rstrip("*")) > width:
        return False
    letters = np.frombuffer("".join(lines[:N_ROWS]).encode(), np.uint8)
    same, compared = (letters[width:] == letters[:-width]).sum(), max(len(letters) - width, width)
    return bool(same < 0.2 * compared + (2 if len(lines[-1]) < width else 0.5) * compared**0.5)  # room for chance


def _stockholm(text: str) -> Records:
    body, *rest = re.split(r"(?m)^//[ \t]*$", text, maxsplit=1)
    if not rest:
        raise ContactlibError("the file is cut off: Stockholm ends with a line of //")
    if "# STOCKHOLM" in rest[0]:
        raise ContactlibError("the file holds several alignments: give one")
    return _blocks(re.sub(r"(?m)^#.*\n", "", body))


def _blocks(text: str) -> Records:
    """Lines of a name and a piece of its row. Rows are told apart by their place, since names may repeat."""
    lines = [line.rsplit(None, 1) for line in text.strip().split("\n")]
    first_block = sum(1 for _ in takewhile(bool, lines))
    lines = [line for line in lines if line]
    if broken := next((line for line in lines if len(line) == 1), None):
        raise ContactlibError(f"the line {one_line(broken[0], 30)!r} needs a name and a sequence: is the file cut off?")
    names = [line[0] for line in lines]
    depth = next((k for k in range(max(first_block, len(set(names))), len(names)) if names[k] == names[0]), len(names))
    _check_depth(depth)
    if any(name != names[k % depth] for k, name in enumerate(names)):
        raise ContactlibError("the blocks do not list the same names in the same order")
    return names[:depth], ["".join(line[1] for line in lines[k::depth]) for k in range(depth)]


def _find(headers: Sequence[str], query: str) -> int:
    """The first row with this header, else with this name, else with this name less its /start-end."""
    names = [(header.split() or [""])[0] for header in headers]
    for candidates in ([header.strip() for header in headers], names, [name.split("/")[0] for name in names]):
        if query in candidates:
            return candidates.index(query)
    raise ContactlibError(f"no row is named {query!r}; the first is {one_line(names[0])!r}")


def _bare(row: str) -> bytes:
    return row.encode().translate(None, _IGNORED)


def _stops_as_gaps(rows: Sequence[str]) -> list[str]:
    """A * is a gap, but a last one that takes no column is only a full stop."""
    rows = [row.rstrip() for row in rows]
    width = min((len(_bare(row)) for row in rows if not row.endswith("*")), default=0)
    return [(row if len(_bare(row)) == width else row.removesuffix("*")).replace("*", "-") for row in rows]


def _query_columns(headers: Sequence[str], rows: Sequence[str]) -> NDArray[np.uint8]:
    """(N, L) the columns in which row 0 has a residue."""
    query = _bare(rows[0])
    joined = "\0".join([*rows, ""]).encode()
    # Rows of one length are FASTA or A2M, whatever their case. Others are A3M: of one length without insertions.
    padded = all(len(_bare(row)) == len(query) for row in rows)
    columns = query if padded else query.translate(None, _INSERTED)
    flat = np.frombuffer(joined.translate(_TABLE, _IGNORED if padded else _IGNORED + _INSERTED), np.uint8)
    width = len(columns) + 1
    if (
        not columns
        or len(flat) != width * len(rows)
        or (flat[width - 1 :: width] != _END).any()
        or flat.max() == _INVALID
    ):
        raise _diagnose(headers, rows)
    codes = flat.reshape(-1, width)[:, :-1]
    if padded and b"." in joined and b"." not in query and not ((codes[1:] == codes[0]) & (codes[0] != GAP)).any():
        # No row ever spells out the query's residue: a dot stands for it, as MEGA writes.
        dots = np.frombuffer(joined.translate(None, _IGNORED), np.uint8).reshape(-1, width)[:, :-1] == ord(".")
        codes = np.where(dots, codes[0], codes)
    if not padded and re.search(b"[a-z]", query):
        return _with_insertions([_bare(row) for row in rows])
    return codes.copy() if columns.isalpha() else codes.compress([chr(byte).isalpha() for byte in columns], axis=1)


def _with_insertions(rows: Sequence[bytes]) -> NDArray[np.uint8]:
    """A3M whose query has insertions: each row's own insertion at that place fills those columns from the left."""
    pieces = [re.split(b"([A-Z-])", row.replace(b".", b"")) for row in rows]
    widths = [0 if piece == b"-" else len(piece) for piece in pieces[0]]
    fitted = b"".join(
        piece[:width].ljust(width, b"-") for row in pieces for piece, width in zip(row, widths, strict=True)
    )
    return np.frombuffer(fitted.translate(_TABLE), np.uint8).reshape(len(rows), -1).copy()


def _diagnose(headers: Sequence[str], rows: Sequence[str]) -> ContactlibError:
    for k, row in enumerate(rows):
        if bad := re.search(r"[^A-Za-z. \t\n-]", row):
            return ContactlibError(f"{_describe(headers, k)} holds {bad[0]!r}, which is not an amino acid or a gap")
    bare = [_bare(row) for row in rows]
    a3m = not bare[0].islower() and any(re.search(b"[a-z]", row) and re.search(b"[A-Z]", row) for row in bare)
    widths = [len(row.translate(None, _INSERTED) if a3m else row) for row in bare]
    k = next(k for k, width in enumerate(widths) if width != widths[0])
    if k > 1 and bare[k].isalpha() and widths[k + 1 : k + 2] == [widths[k]] and b"-" in b"".join(bare):
        return _second_query(headers, k)
    found = f"{_describe(headers, k)} has {widths[k]} columns and the query {widths[0]}"
    cut = k == len(rows) - 1 and widths[k] < widths[0]
    if not a3m and all(row.isalpha() for row in bare) and not (cut and k > 1):
        return ContactlibError(
            f"{found}, so these sequences are not aligned: align them with `contactlib search QUERY --database FILE`, "
            "or with MAFFT or Clustal Omega"
        )
    return ContactlibError(f"{found}: {'the file is cut off' if cut else 'the rows are of unequal length'}")


def _second_query(headers: Sequence[str], k: int) -> ContactlibError:
    return ContactlibError(f"{_describe(headers, k)} is a second query: give the two alignments in separate files")


def _describe(headers: Sequence[str], k: int) -> str:
    return f"row {k + 1}" if headers[k] == f"row {k + 1}" else f"row {k + 1} ({one_line(headers[k], 30)})"
