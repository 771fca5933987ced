"""The folders of a batch, and its ``summary.csv``, which other batches and processes may share."""

import csv
import io
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from filelock import SoftFileLock

from contactlib.io.folders import free_name, numbered, place_run
from contactlib.io.tables import as_cell, write_csv
from contactlib.io.text import read_text, stem
from contactlib.metrics import precision
from contactlib.structure.superposition import tm_score
from contactlib.types import ContactlibError, Prediction, Structure

COLUMNS = ["name", "input", "residues", "rows", "meff", "expected_precision", "expected_tm", "precision", "tm", "error"]


def distinct(names: Sequence[str]) -> list[str]:
    """Names for files or folders: a repeated one, in any case, gets -2, -3 and so on."""
    reserved, chosen = {name.casefold() for name in names}, {}
    for name in names:
        if name.casefold() in chosen:
            name = next(other for other in numbered(name) if other.casefold() not in reserved)
            reserved.add(name.casefold())
        chosen[name.casefold()] = name
    return list(chosen.values())


def summary_row(
    prediction: Prediction, rows: int, meff: float, native: Structure | None, models: Sequence[Structure]
) -> dict[str, str]:
    """The numbers of one protein. The TM-scores are the first model's."""
    values = {
        "residues": len(prediction),
        "rows": rows,
        "meff": meff,
        "expected_precision": prediction.expected_precision,
        "precision": precision(prediction, native) if native else None,
    }
    return _rounded(values | _model_scores(models, native))


def note_models(folder: Path, models: Sequence[Structure], native: Structure | None) -> None:
    """Bring a folder's row up to date with its new models, if a summary beside it has one."""
    for path in filter(_rows, map(str, folder.parent.glob("summary*.csv"))):
        with _lock(folder.parent):
            rows = _rows(path) or []
            for row in (row for row in rows if row["name"] == as_cell(folder.name) and not row["error"]):
                row.update(_rounded(_model_scores(models, native)))
                _write_rows(path, rows)


def _model_scores(models: Sequence[Structure], native: Structure | None) -> dict[str, float | None]:
    tm = tm_score(models[0], native) if native and models else None
    return {"expected_tm": models[0].expected_tm if models else None, "tm": tm}


def _rounded(values: Mapping[str, float | None]) -> dict[str, str]:
    return {name: "" if value is None else str(round(value, 3)) for name, value in values.items()}


class Batch:
    """Each job is the alignments of one protein. ``others`` are the further files that the jobs read."""

    def __init__(self, folder: str, jobs: Sequence[Sequence[str]], others: Sequence[str | None]) -> None:
        self.folder, self.others, self.jobs = Path(folder), others, jobs
        self.stems = [name if (name := stem(paths[0])).strip(".") else "query" for paths in jobs]
        self.names = distinct(self.stems)
        self.inputs = [as_cell("; ".join(str(Path(path).resolve()) for path in paths)) for paths in jobs]
        self.lock = _lock(self.folder)
        self.summary = free_name(str(self.folder / "summary"), lambda name: _rows(f"{name}.csv") is not None) + ".csv"

    def finished(self, job: int, written: Path, sequence: str, values: Mapping[str, object]) -> Path:
        """Give a job's files a folder that no other job has, or is yet to make, and note it in the summary."""
        with self.lock:
            rows, rivals = _rows(self.summary) or [], set(self.inputs) - {self.inputs[job]}
            taken = {row["name"] for row in rows if row["input"] in rivals and not row["error"]}
            open_to_me = {name.casefold() for name in (self.names[job], *(path.name for path in self.folder.iterdir()))}
            awaited = [name for name in (*self.stems, *self.names[:job]) if name.casefold() not in open_to_me]
            avoid = {as_cell(name).casefold() for name in (*taken, *awaited, Path(self.summary).name)}
            wanted, inputs = self.folder / self.stems[job], [*self.jobs[job], *self.others]
            folder = place_run(written, wanted, sequence, inputs, lambda path: as_cell(path.name).casefold() in avoid)
            rows = [row for row in rows if row["error"] or row["name"] != as_cell(folder.name)]
            self._write(job, rows, {"name": folder.name, **values})
        return folder

    def failed(self, job: int, error: Exception) -> None:
        """Note a failure in the summary. A lone input that fails starts none."""
        if len(self.jobs) > 1 or Path(self.summary).exists():
            with self.lock:
                self._write(job, _rows(self.summary) or [], {"name": self.names[job], "error": error})

    def _write(self, job: int, rows: Sequence[Mapping[str, object]], new: Mapping[str, object]) -> None:
        kept = [row for row in rows if not (row["error"] and row["input"] == self.inputs[job])]
        _write_rows(self.summary, [*kept, {**new, "input": self.inputs[job]}])


def _lock(folder: Path) -> SoftFileLock:
    return SoftFileLock(folder / ".summary.lock", timeout=60)


def _write_rows(path: str, rows: Sequence[Mapping[str, object]]) -> None:
    write_csv(path, [COLUMNS, *([row.get(column) for column in COLUMNS] for row in rows)])


def _rows(path: str) -> list[dict[str, str]] | None:
    """A summary's rows so far, or None if the file is the user's own."""
    with suppress(ContactlibError, csv.Error):
        if (reader := csv.DictReader(io.StringIO(read_text(path)))).fieldnames == COLUMNS:
            return list(reader)
    return None if Path(path).exists() else []
