"""Reading text, and writing files so that they are either whole or absent."""

from __future__ import annotations

import gzip
import os
import re
import shutil
import uuid
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from contactlib.files.memory import free_memory
from contactlib.types.errors import ContactlibError
from contactlib.types.limits import MAX_FILE_BYTES

PathLike = str | os.PathLike[str]


@contextmanager
def naming(path: PathLike) -> Iterator[None]:
    """Turn what goes wrong inside into one `ContactlibError` that starts with the file's name."""
    try:
        yield
    except (ContactlibError, OSError) as error:
        cause = str(getattr(error, "strerror", None) or error)
        raise ContactlibError(cause if cause.startswith(f"{path}: ") else f"{path}: {cause}") from error


def read_bytes(path: PathLike) -> bytes:
    """A file's content, unpacked if its name ends in ``.gz``."""
    limit = min(MAX_FILE_BYTES, free_memory() // 6)  # parsing holds a few copies
    chunks, size = [], 0
    with naming(path), (gzip.open if Path(path).suffix.lower() == ".gz" else open)(path, "rb") as file:
        try:
            while chunk := file.read(2**24):
                chunks.append(chunk)
                if (size := size + len(chunk)) > limit:
                    raise ContactlibError(f"the content is over {limit / 1e9:.1f} GB, the most that can be read here")
        except (EOFError, zlib.error) as error:
            raise ContactlibError("the gzip file is cut off or damaged") from error
    return b"".join(chunks)


def read_text(path: PathLike) -> str:
    """A file's text, as `decode` gives it."""
    with naming(path):
        return decode(read_bytes(path))


def decode(content: bytes) -> str:
    """Text with no NUL bytes, whose lines end in a bare newline."""
    if content.startswith((b"\xff\xfe", b"\xfe\xff")):
        raise ContactlibError("the file is UTF-16: save it as UTF-8")
    text = content.decode("utf-8-sig", errors="replace").replace("\0", "")
    if re.search(r"[\x02-\x08\x0e-\x19\x1c-\x1f]", text[:4096]):
        raise ContactlibError("the file is binary, not text (a gzip file needs a name that ends in .gz)")
    if not text or text.isspace():
        raise ContactlibError("the file is empty")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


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
    target = Path(folder)
    with naming(target):
        existing = next(parent for parent in (target, *target.absolute().parents) if parent.exists())
        temporary = existing / f".partial-{uuid.uuid4().hex}"
        temporary.mkdir()
    try:
        yield temporary
        with naming(target):
            target.mkdir(parents=True, exist_ok=True)
            for file in temporary.iterdir():
                file.replace(target / file.name)
    finally:
        shutil.rmtree(temporary, ignore_errors=True)


def write_text(path: PathLike, text: str) -> None:
    """Write UTF-8 text atomically."""
    with atomic(path) as temporary:
        temporary.write_text(text, encoding="utf-8", newline="\n")
