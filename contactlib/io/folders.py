"""Where results go. Only our own earlier results on the same protein are replaced; else the name gets -2, -3, ..."""

import filecmp
import logging
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path

from Bio.SeqUtils import seq1

from contactlib.io.cns import read_restraints
from contactlib.io.predictions import read_prediction
from contactlib.io.reports import PAIR_COLUMNS, VIEW_HEADER
from contactlib.io.text import PathLike, move_files, naming, read_text, staging
from contactlib.types import AMINO_ACIDS, ContactlibError


def numbered(name: str) -> Iterator[str]:
    """``name``, ``name-2``, ``name-3`` and so on."""
    return (f"{name}-{k}" if k > 1 else name for k in count(1))


def free_name(name: str, is_free: Callable[[str], bool]) -> str:
    """The first of the `numbered` names that is free. If that is not the name itself, the user is told."""
    if (chosen := next(filter(is_free, numbered(name)))) != name:
        message = "%s is taken by another protein or run, an input or a file of yours, so this goes to %s"
        logging.getLogger("contactlib").warning(message, name, chosen)
    return chosen


def write_named(
    folder: PathLike,
    name: str,
    writers: Mapping[str, Callable[[Path], object]],
    replaces: Callable[[Path, Path], bool] = filecmp.cmp,
) -> list[Path]:
    """Write a file for each ending of ``name``, all or none. ``replaces(new, old)`` says if one in the way may go."""
    with staging(folder) as temporary:
        for ending, write in writers.items():
            write(temporary / f"{name}{ending}")

        def is_free(other: str) -> bool:
            pairs = [(temporary / f"{name}{ending}", Path(folder, other + ending)) for ending in writers]
            return all(not old.exists() or replaces(new, old) for new, old in pairs)

        chosen = free_name(name, is_free)
        for ending in writers:
            (temporary / f"{name}{ending}").replace(temporary / f"{chosen}{ending}")
    return [Path(folder, chosen + ending) for ending in writers]


def place_run(
    written: Path,
    folder: PathLike,
    sequence: str,
    inputs: Sequence[PathLike | None] = (),
    avoid: Callable[[Path], bool] = lambda _: False,
) -> Path:
    """Move a run's files from ``written`` to ``folder``, or else to ``folder-2``, and return which it was.

    A prediction replaces the whole of an earlier run. Models or CNS tables alone replace their like, and join a
    prediction only if they were made from its folder: the first of the ``inputs`` is what they were made from.
    """
    target = Path(folder).resolve() if Path(folder).name in ("", "..") else Path(folder)
    new = {file.name for file in written.iterdir()}
    read = [Path(path).resolve() for path in inputs if path]

    def outdated(name: str) -> bool:
        return "contacts.npz" in new or name in new or (name.startswith("model_") and "model_1.pdb" in new)

    def is_free(name: str) -> bool:
        place = (target.parent / name).resolve()
        if avoid(target.parent / name) or place.is_file():
            return False
        ours, proteins = _earlier_run(place)
        theirs = [name for name in new - ours if (place / name).exists()]
        needed = [name for name in ours if outdated(name) and (place / name).resolve() in read]
        mixed = "contacts.npz" in ours - new and place not in [path.parent for path in read[:1]]
        return {*map(_standard, proteins)} <= {_standard(sequence)} and not (theirs or needed or mixed)

    with naming(target):
        chosen = target.parent / free_name(target.name, is_free)
        move_files(written, chosen, filter(outdated, _earlier_run(chosen)[0]))
    return chosen


def _standard(sequence: str) -> str:
    """A PDB file may have UNK for any rare letter."""
    return re.sub(f"[^{AMINO_ACIDS}]", "X", sequence)


def _earlier_run(folder: Path) -> tuple[set[str], set[str]]:
    """The names of the files that contactlib wrote in a folder, known by their content, and their sequences."""
    ours, proteins = set(), set()
    with suppress(ContactlibError):
        proteins.add(read_prediction(folder / "contacts.npz").sequence)
        ours |= {"contacts.npz", "contacts.rr", "contact_map.png"}
    with suppress(ContactlibError):
        proteins.add(read_restraints(folder).sequence)
        ours |= {"contact.tbl", "dihedral.tbl", "hbond.tbl"}
    for name, start in (("pairs.csv", ",".join(PAIR_COLUMNS)), ("view.pml", VIEW_HEADER)):
        with suppress(ContactlibError):
            ours |= {name} if read_text(folder / name).startswith(f"{start}\n") else set()
    for file in folder.glob("model_*.pdb"):
        title = f".* {re.escape(file.stem.replace('_', ' '))} |.{{58}} ?\\S"  # or too long to have its rank
        with suppress(ContactlibError):
            if re.match(f"HEADER +PROTEIN BACKBONE *\nTITLE {{5}}({title})", text := read_text(file)):
                proteins.add(seq1("".join(re.findall(r"(?m)^ATOM.{9}CA  (...)", text))))
                ours.add(file.name)
    return ours, proteins
