"""What every notebook needs around its story: checked parameters, a theme, and somewhere to save things."""

import ast
import difflib
import logging
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import pandas as pd
from matplotlib.figure import Figure

from contactlib.course.widgets import short_errors
from contactlib.datasets.packaged import example
from contactlib.datasets.recorded import recorded
from contactlib.devices import pick_device
from contactlib.experiments.arms import check_scale
from contactlib.io.folders import free_name
from contactlib.io.memory import container_memory
from contactlib.io.tables import write_csv
from contactlib.io.text import atomic, write_text
from contactlib.plots.maps import use_theme
from contactlib.threads import torch_threads
from contactlib.types import ContactlibError, Protein, UnavailableError

T = TypeVar("T")
FAMILY_ROWS = 100
_LESSON_BYTES, _SERVER_BYTES = 1.1e9, 0.3e9  # the most that a quick lesson holds, and JupyterLab by itself


@dataclass(frozen=True)
class Lesson:
    """One run of one notebook. What it saves goes to ``folder``, and what holds for any protein to ``home``."""

    folder: Path
    home: Path

    def figure(self, name: str) -> None:
        """Save the current figure as a PNG file, and show it."""
        from matplotlib import pyplot

        figure: Figure = pyplot.gcf()
        with atomic(self.folder / f"{name}.png") as temporary:
            figure.savefig(temporary, dpi=110)
        pyplot.show()

    def table(self, table: pd.DataFrame, name: str, digits: int = 3) -> pd.DataFrame:
        """Save a table as a CSV file, and return it rounded, to be shown."""
        write_csv(self.folder / f"{name}.csv", table.round(digits), index=True)
        return table.round(digits)


def start(name: str, namespace: dict[str, Any]) -> Lesson:
    """Check the parameters, which the cell before this one set, and apply the theme. Pass it ``globals()``."""
    short_errors()
    check_injected(namespace.get("In", [])[:-1], namespace)
    check_scale(namespace["scale"])
    pick_device(namespace["device"])
    if namespace["seed"] < 0:
        raise ContactlibError("seed must not be negative")
    _check_room()
    use_theme()
    _share_cores()
    logging.getLogger("contactlib").handlers = [logging.StreamHandler(sys.stdout)]  # advice is not an error: no red box
    home = Path(namespace["output_dir"], name)
    proteins = namespace.get("targets") or namespace.get("protein_id")
    return Lesson(_folder_for(f"{proteins}\n", home) if proteins else home, home)


def _check_room() -> None:
    """An earlier lesson keeps its memory, even with its tab closed. Past the limit, Binder may end the whole server."""
    if (box := container_memory()) and box.others > max(_SERVER_BYTES, box.limit - _LESSON_BYTES):
        raise ContactlibError(
            f"other notebooks hold {box.others / 1e9:.1f} of this machine's {box.limit / 1e9:.1f} GB, which leaves too "
            "little. Open Running Terminals and Kernels in the left margin, shut down each other kernel by its ×, and "
            "run this cell again. What you have typed in them stays"
        )


@cache
def _share_cores() -> None:
    """From now on the torch code in each cell gets the cores that are spare when the cell starts."""
    from IPython import get_ipython

    if shell := get_ipython():
        cell = ExitStack()
        shell.events.register("pre_run_cell", lambda _: cell.enter_context(torch_threads()))
        shell.events.register("post_run_cell", lambda _: cell.close())


def _folder_for(proteins: str, home: Path) -> Path:
    """The lesson's folder, or ``folder-2`` and so on if that has the tables and figures of other proteins."""

    def is_free(name: str) -> bool:
        note = home.with_name(name) / "proteins.txt"
        return note.read_text("utf-8") == proteins if note.exists() else not any(note.parent.glob("*"))

    folder = home.with_name(free_name(home.name, is_free))
    write_text(folder / "proteins.txt", proteins)
    return folder


def check_injected(cells: list[str], namespace: dict[str, Any]) -> None:
    """papermill only warns of an unknown parameter. Refuse it, and a value that cannot have its default's type."""
    if len(cells) < 2 or not cells[-1].startswith("# Parameters\n"):
        return
    defaults, injected = (
        {ast.unparse(line.targets[0]): line.value for line in ast.parse(cell).body if isinstance(line, ast.Assign)}
        for cell in cells[-2:]
    )
    for name in injected:
        if name not in defaults:
            close = difflib.get_close_matches(name, defaults, 1) or defaults
            raise ContactlibError(f"unknown parameter {name!r}: did you mean {' or '.join(close)}?")
        default, value = ast.literal_eval(defaults[name]), namespace[name]
        if type(value) is int and type(default) in (float, str):  # papermill reads chain 1 or query 101 as a number
            namespace[name] = type(default)(value)
        elif type(value) is float and type(default) is int and value.is_integer():
            namespace[name] = int(value)
        elif default is not None and type(value) is not type(default):
            hint = ": papermill's -r passes it as text" if isinstance(default, str) else ""
            raise ContactlibError(f"the parameter {name} must be like its default, {default!r}, not {value!r}{hint}")


def may_send(use_colabfold: object) -> bool:
    """Whether the reader asked for their sequence to be sent away. The text "False" is true, so it is refused."""
    if not isinstance(use_colabfold, bool):
        raise ContactlibError(f"use_colabfold must be True or False, without quotes, not {use_colabfold!r}")
    return use_colabfold


def if_available(load: Callable[[], T], what: str) -> T | None:
    """What ``load`` returns; or, if that needs data that is out of reach, None, after saying what is left out."""
    try:
        return load()
    except UnavailableError as error:
        print(f"Left out: {what}, because {error}.")
        return None


def show_recorded(name: str) -> pd.DataFrame:
    """A recorded table, after a line that says where it came from."""
    table = recorded(name)
    runs = table["run"].nunique() if "run" in table else 1
    seeds = f"{runs} seeds" if runs > 1 else f"seed {table.attrs['seed']}"
    print("Recorded by {command}, with {seeds}, on {data} ({hardware}).".format(seeds=seeds, **table.attrs))
    return table


def family(name: str) -> Protein:
    """A packaged protein with enough relatives for the statistics of their columns to show something."""
    if (rows := len((protein := example(name)).alignment)) < FAMILY_ROWS:
        raise ContactlibError(f"this lesson needs {FAMILY_ROWS} rows, and {name} has {rows}: try 1ctfA or 6zu5SO0")
    return protein


def finding(question: str, yes: bool, evidence: str = "") -> None:
    """Print one of a lesson's results. The tests compare the answer, but not the figures in its brackets."""
    print(question, "Yes" if yes else "No", *[f"[{evidence}]"] * bool(evidence))


def progress(items: Sequence[T], what: str) -> Iterator[T]:
    """Go through the items under a line that says how far. It is plain text, which reads well in a saved notebook."""
    from IPython.display import Pretty, display

    line, shown = display(Pretty(f"{what}: 0%"), display_id=True), time.monotonic()
    for done, item in enumerate(items, 1):
        yield item
        if line and time.monotonic() - shown > 0.5:
            line.update(Pretty(f"{what}: {done / len(items):.0%}"))
            shown = time.monotonic()
    if line:
        line.update(Pretty(f"{what}: done"))
