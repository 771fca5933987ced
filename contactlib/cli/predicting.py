"""The ``predict`` command. A batch's small proteins are shared out between processes, one to a core."""

import logging
from argparse import Namespace
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import torch
from torch.utils.data import DataLoader, Dataset

import contactlib as cl
from contactlib.cli.batch import Batch, summary_row
from contactlib.cli.messages import report
from contactlib.cli.scores import model_lines, precision_lines
from contactlib.features.rows import THINNED_ROWS, thin
from contactlib.io.memory import free_memory
from contactlib.io.predictions import read_ss2
from contactlib.io.reports import describe_native
from contactlib.io.text import naming, one_line, scratch
from contactlib.prediction.models import Predictor, predictor
from contactlib.prediction.pipeline import predict_with
from contactlib.prediction.results import N_KEPT, write_files
from contactlib.threads import allowed_cores, end_with_parent, workers_watched
from contactlib.training.distributed import my_device, my_share, world_size
from contactlib.types import Alignment, ContactlibError

_SMALL_FILE, _SMALL_CHAIN = 10**7, 400  # bytes and residues: what a further process may be given
_ROOM = 10**9  # the bytes that it may need for that


@dataclass(frozen=True)
class Result:
    """One protein, ready to be written and reported."""

    query: str
    write: Callable[[Path], None]
    row: dict[str, str]
    advice: str | None
    lines: list[str]


@workers_watched()
def predict_all(a: Namespace) -> bool:
    """Whether any file was bad. That is reported, and the rest finish. Under ``torchrun`` each process takes some."""
    jobs = [a.alignments] if a.average else [[path] for path in dict.fromkeys(a.alignments)]
    device, batch = my_device(a.device), Batch(a.output, jobs, [a.native, a.ss2])
    work, failed = Work(a, predictor(a.model, device), device), False
    mine = my_share(range(len(jobs)))
    for job, ready in zip(mine, work.ahead([jobs[job] for job in mine]), strict=True):
        try:
            result = ready or work.predict(jobs[job], work.read(jobs[job]))
            if result.advice:
                logging.getLogger("contactlib").warning(result.advice)
            with naming(wanted := Path(a.output, batch.names[job])), scratch(wanted) as temporary:
                result.write(temporary)
                folder = batch.finished(job, temporary, result.query, result.row)
        except ContactlibError as error:
            report(error)
            batch.failed(job, error)
            failed = True
            continue
        size = f"{len(result.query)} residues, {int(result.row['rows']):,} rows"
        print(f"{one_line(folder.name)}: {size}, written to {folder}", *result.lines, sep="\n")
    return failed


@dataclass(frozen=True)
class Work(Dataset):
    """What is done for each protein. It prints nothing, and leaves the output folder alone."""

    a: Namespace
    run: Predictor
    device: torch.device

    def read(self, paths: Sequence[str]) -> list[Alignment]:
        return [cl.read_alignment(path, self.a.query) for path in paths]

    def predict(self, paths: Sequence[str], alignments: Sequence[Alignment]) -> Result:
        a, device, deepest, query = self.a, self.device, max(alignments, key=len), alignments[0].query
        native = cl.read_structure(a.native, query, a.chain) if a.native else None
        states = read_ss2(a.ss2, query) if a.ss2 else None
        with naming(paths[0]):
            prediction = predict_with(self.run, alignments, a.domain, None, False, device, a.first_residue)
            prediction = replace(prediction, secondary_structure=states or prediction.secondary_structure)
            count = {"n_models": a.models} if a.models else {}
            models = cl.fold(prediction, seed=a.seed, device=a.device, **count) if a.fold or count else []
            used = thin(deepest, device=device) if len(deepest) > THINNED_ROWS else deepest  # else Meff is slow
            row = summary_row(prediction, len(deepest), cl.meff(used, device=device), native, models)
        lines = []
        if prediction.expected_precision is not None:
            lines.append(f"Expected long-range top L precision: {prediction.expected_precision:.2f}")
        if native:
            lines += [describe_native(native), *precision_lines(prediction, native)]
        write = partial(write_files, prediction, native=native, models=models)
        advice = prediction.advice and f"{one_line(prediction.name)}: {prediction.advice}"
        return Result(query, write, row, advice, [*lines, *model_lines(models[:N_KEPT], native)])

    def ahead(self, jobs: Sequence[Sequence[str]]) -> Iterator[Result | None]:
        """Each job's result from another process, in order; or None where the job is left to this one."""
        count = min(allowed_cores(), len(jobs) // 2, free_memory() // _ROOM)
        if count < 2 or self.device.type != "cpu" or self.run.reads_language_model or world_size() > 1:
            yield from [None] * len(jobs)
            return
        numbered = list(enumerate(jobs))
        loader = DataLoader(
            self, None, sampler=numbered, num_workers=count, worker_init_fn=end_with_parent, in_order=False
        )
        arriving, arrived = iter(loader), dict[int, Result | None]()
        for job in range(len(jobs)):
            while job not in arrived:
                arrived.update([next(arriving)])
            yield arrived.pop(job)

    def __getitem__(self, job: tuple[int, Sequence[str]]) -> tuple[int, Result | None]:
        """A numbered job, in another process. One that is large is left to the main one, and so is one that fails."""
        number, paths = job
        with suppress(ContactlibError, OSError, MemoryError), TemporaryDirectory() as folder:
            files = [Path(path) for path in (*paths, self.a.native, self.a.ss2) if path]  # a pipe can be read once
            if all(file.is_file() and file.stat().st_size < _SMALL_FILE for file in files):
                alignments = self.read(paths)
                if alignments[0].length <= _SMALL_CHAIN:
                    (result := self.predict(paths, alignments)).write(Path(folder))
                    contents = {file.name: file.read_bytes() for file in Path(folder).iterdir()}
                    return number, replace(result, write=partial(_unpack, contents))
        return number, None


def _unpack(contents: dict[str, bytes], folder: Path) -> None:
    for name, content in contents.items():
        (folder / name).write_bytes(content)
