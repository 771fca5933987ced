"""Write CSV files in which text stays text."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from contactlib.io.text import PathLike, write_text

if TYPE_CHECKING:
    import pandas as pd

_FORMULA = re.compile(r"(?!-(inf|\d*\.?\d+(e[-+]?\d+)?)\Z)\s*[-+=@]")  # how one starts, unless it is a negative number


def write_csv(path: PathLike, table: pd.DataFrame | Iterable[Sequence[Any]], index: bool = False) -> None:
    """Write a DataFrame, or rows of which the first is the header, atomically. None is an empty cell.

    A cell that a spreadsheet would run as a formula gets an apostrophe in front.
    """
    if hasattr(table, "to_csv"):
        table = csv.reader(io.StringIO(table.to_csv(index=index, lineterminator="\r\n"), newline=""))
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(as_cell, row) for row in table)
    write_text(path, text.getvalue())


def as_cell(value: object) -> str:
    """What `write_csv` writes for a value. Bytes of a file's name that are not UTF-8 become escapes."""
    text = "" if value is None else str(value).replace("\r", "\n").encode(errors="backslashreplace").decode()
    return f"'{text}" if _FORMULA.match(text) else text
