"""Reading text, and writing files so that they are either whole or absent."""

import gzip
import os
import re
import shutil
import uuid
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO, cast

from contactlib.io.memory import free_memory
from contactlib.types import ContactlibError
from contactlib.types.limits import MAX_FILE_BYTES, MAX_LINES

PathLike = str | os.PathLike[str]


@contextmanager
def naming(path: PathLike) -> Iterator[None]:
    """Turn what goes wrong inside into one `ContactlibError` that starts with the file's name."""
    try:
        yield
    except (ContactlibError, OSError) as error:
        cause = str(getattr(error, "strerror", None) or error)
        kind = type(error) if isinstance(error, ContactlibError) else ContactlibError
        raise kind(cause if cause.startswith((f"{path}: ", f"{path}/")) else f"{path}: {cause}") from error


@contextmanager
def open_binary(path: PathLike) -> Iterator[BinaryIO]:
    """Open a file to read, unpacking it if its name ends in ``.gz``. Errors name the file."""
    with naming(path), (gzip.open if Path(path).suffix.lower() == ".gz" else open)(path, "rb") as file:
        try:
            yield cast(BinaryIO, file)
        except (EOFError, zlib.error) as error:
            raise ContactlibError("the gzip file is cut off or damaged") from error


def read_bytes(path: PathLike) -> bytes:
    """A file's whole content, if there is room for it."""
    limit = min(MAX_FILE_BYTES, free_memory() // 6)  # parsing holds a few copies
    with open_binary(path) as file:
        if len(content := file.read(limit + 1)) > limit:
            raise ContactlibError(f"the content is over {limit / 1e9:.1f} GB, the most that can be read here")
    return content


def read_text(path: PathLike, max_lines: int = MAX_LINES) -> str:
    """A file's text, as `decode` gives it."""
    with naming(path):
        return decode(read_bytes(path), max_lines)


def check_text(start: bytes) -> None:
    """Refuse a file whose first bytes are not those of text that we read."""
    if start.startswith((b"\xff\xfe", b"\xfe\xff")):
        raise ContactlibError("the file is UTF-16: save it as UTF-8")
    if re.search(rb"[\x02-\x08\x0e-\x19\x1c-\x1f]", start):
        raise ContactlibError("the file is binary, not text (a gzip file needs a name that ends in .gz)")


def decode(content: bytes, max_lines: int = MAX_LINES) -> str:
    """Text with no NUL bytes, whose lines end in a bare newline."""
    check_text(content[:4096])
    text = content.decode("utf-8-sig", errors="replace").replace("\0", "")
    if not text or text.isspace():
        raise ContactlibError("the file is empty")
    text = text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
    if len(text) > max_lines and (lines := text.count("\n")) > max_lines:
        raise ContactlibError(f"{lines:,} lines is past the limit of {max_lines:,}")
    return text


def stem(path: PathLike) -> str:
    """``family`` for ``folder/family.a3m.gz``."""
    name = Path(path)
    return Path(name.stem).stem if name.suffix.lower() == ".gz" else name.stem


def one_line(name: str, width: int = 60) -> str:
    """A user's name made fit for a header line: printable ASCII, and short."""
    return re.sub(r"[^ -~]", "_", name)[:width].strip() or "query"


@contextmanager
def atomic(path: PathLike) -> Iterator[Path]:
    """A temporary path to write to, which becomes ``path`` once the block has finished."""
    target = Path(path)
    with staging(target.parent) as folder, naming(target):
        yield folder / target.name


@contextmanager
def staging(folder: PathLike) -> Iterator[Path]:
    """A temporary folder to write to, whose files move into ``folder`` once the block has finished."""
    with scratch(folder) as temporary:
        yield temporary
        with naming(folder):
            move_files(temporary, Path(folder))


@contextmanager
def scratch(folder: PathLike) -> Iterator[Path]:
    """A temporary folder on the same disk as ``folder``, which need not exist yet."""
    target = Path(folder)
    with naming(target):
        existing = next(parent for parent in (target, *target.absolute().parents) if parent.is_dir())
        temporary = existing / f".partial-{uuid.uuid4().hex}"
        temporary.mkdir()
    try:
        yield temporary
    except ContactlibError as error:  # name the file where the user would look for it
        error.args = (str(error).replace(str(temporary), str(target)),)
        raise
    finally:
        shutil.rmtree(temporary, ignore_errors=True)


def move_files(source: Path, target: Path, outdated: Iterable[str] = ()) -> None:
    """Move a `scratch` folder's files, and clear the ``outdated`` ones away. If that is cut short, it is undone."""
    new = {file.name for file in source.iterdir()}
    aside = {*outdated, *new} if len(new) > 1 else set(outdated)  # a lone file takes its place in one step
    moves = [(target / name, source / f".old-{k}") for k, name in enumerate(aside) if (target / name).is_file()]
    moves += [(source / name, target / name) for name in new]
    target.mkdir(parents=True, exist_ok=True)
    with ExitStack() as undo:
        for start, end in moves:
            if len(moves) > 1:
                undo.callback(lambda start, end: start.exists() or end.replace(start), start, end)
            start.replace(end)
        undo.pop_all()


def write_text(path: PathLike, text: str) -> None:
    """Write UTF-8 text atomically."""
    with atomic(path) as temporary:
        temporary.write_text(text, encoding="utf-8", newline="\n")
