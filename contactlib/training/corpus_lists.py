"""A list of PDB chains with their splits, as typed or as a spreadsheet saves it."""

import csv
import re
from collections.abc import Sequence
from itertools import dropwhile

from contactlib.datasets.entries import PDB_ID
from contactlib.io.text import PathLike, naming, read_text
from contactlib.types import ContactlibError

_SPELLINGS = {"training": "train", "val": "validation", "valid": "validation"}
_ID_HEADING = r"(?i)id\b|identifier|pdb|chain|entry|code|name|structure"
_SPLITS = "|".join(["train", "validation", "test", *_SPELLINGS])


def read_chain_list(path: PathLike) -> dict[tuple[str, str], str]:
    """The split of each entry and chain. The chain and the split are empty where the list gives none."""
    with naming(path):
        rows = _rows(read_text(path))
        found = ((number, k) for number, row in rows.items() for k, cell in enumerate(row) if _chain_id(cell, number))
        first, ids = next(found, (0, 0))
        if not first:
            raise ContactlibError("there is no chain id such as 1abcA in it")
        above = [number for number in rows if number < first]  # titles, a header, and rows whose id is mistyped
        header = max((number for number in above if re.search(_ID_HEADING, rows[number][ids])), default=0)
        mistyped = (n for n in above if n > header and (header or re.fullmatch(r"\d\w+", rows[n][ids])))
        first = min(mistyped, default=first)
        chains, splits = _columns(rows.get(header, []), [row for n, row in rows.items() if n >= first], ids)
        listed: dict[tuple[str, str], str] = {}
        for number, row in dropwhile(lambda item: item[0] < first, rows.items()):
            match, split = _chain_id(row[ids], number), _SPELLINGS.get(row[splits].lower(), row[splits].lower())
            chain = match and (match[2] or row[chains])
            if not match or not re.fullmatch(r"[A-Za-z0-9]{0,4}", chain or ""):
                raise ContactlibError(f"line {number}: {(chain or row[ids])[:20]!r} is not a chain id such as 1abcA")
            if not re.fullmatch(r"([a-z]\w*)?", split):
                raise ContactlibError(f"line {number}: {split[:20]!r} is not a split, which is one word such as train")
            if listed.get(key := (match[1].lower(), chain or ""), "") in ("", "train"):  # once held out, always so
                listed[key] = split or listed.get(key, "")
    return listed


def _rows(text: str) -> dict[int, list[str]]:
    """The cells by line number, without comments and CASP domains. Rows are of one length, and end in an empty cell."""
    lines = ["" if re.match(r'[\s"]*#', line) else line.strip(" ") for line in text.split("\n")]
    delimiter = max("\t;, ", key=lambda mark: sum(mark in line for line in lines))
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    try:
        rows = [(reader.line_num, [cell.strip().strip("'") for cell in row]) for row in reader]
    except csv.Error as error:
        raise ContactlibError(f"line {reader.line_num}: {error}") from error
    width = max(len(row) for _, row in rows) + 1
    return {
        number: row + [""] * (width - len(row))
        for number, row in rows
        if any(row) and not any(re.fullmatch(r"(?i)T\d{4}(s\d)?-D\d+", cell) for cell in row)
    }


def _columns(header: Sequence[str], rows: list[list[str]], ids: int) -> tuple[int, int]:
    """Which columns hold the chain and the split: -1, the empty one, where none does."""

    def column(cells: Sequence[str], pattern: str) -> list[int]:
        return [k for k, cell in enumerate(cells) if k != ids and re.fullmatch(pattern, cell, re.IGNORECASE)]

    match = _chain_id(rows[0][ids], 0)
    beside = bool(match and not match[2] and len(rows[0][ids + 1]) <= 2)  # as in 1abc,A
    chains = column(header, r".*(chain|asym)([ _]?id)?") + [ids + 1] * beside
    splits = column(header, "split|set|subset|partition|group") + [k for row in rows for k in column(row, _SPLITS)]
    unnamed = -1 if any(header[1:]) else min(ids + 1 + beside, len(rows[0]) - 1)
    return [*chains, -1][0], [*splits, unnamed][0]


def _chain_id(cell: str, number: int) -> re.Match[str] | None:
    """Also where a spreadsheet has made a date of it (1DEC) or a number (1E32). A + marks another piece of a chain."""
    cell = re.sub(r"^0?([1-9])-([A-Za-z]{3})$", r"\1\2", cell.rstrip("+"))
    cell = re.sub(r"(?i)^([1-9])(?:[.,]0+)?E\+(?!0|10$)(\d{2,3})$", r"\1e\2", cell)
    if re.fullmatch(r"(?i)[\d.,]+E\+\d+", cell):  # 1.00E+10 may have been 1E10 or 10E9
        raise ContactlibError(f"line {number}: a spreadsheet has turned an id into {cell}: type it again, as text")
    return PDB_ID.fullmatch(cell)
