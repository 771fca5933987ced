"""A FASTA file of any size, a block of sequences at a time."""

import io
import re
from collections.abc import Iterator

from contactlib.io.text import PathLike, check_text, open_binary
from contactlib.types import ContactlibError

_CHARACTERS = 2**23


def sequence_blocks(path: PathLike) -> Iterator[list[str]]:
    """The sequences of about 8 MB of the file at a time, in capitals, without their names, gaps or stops."""
    with open_binary(path) as binary:
        check_text(binary.read(4096))
        binary.seek(0)
        file = io.TextIOWrapper(binary, encoding="utf-8-sig", errors="replace")
        rest = file.read(_CHARACTERS).lstrip()
        if not rest.startswith(">"):
            raise ContactlibError("a database must be FASTA, whose first line starts with >")
        while more := file.read(_CHARACTERS):
            whole, cut, rest = (rest + more).rpartition("\n>")
            rest = cut[1:] + rest
            yield _sequences(whole)
        yield _sequences(rest)


def _sequences(text: str) -> list[str]:
    bodies = ">".join(record.partition("\n")[2] for record in text.split("\n>"))
    letters = bodies.encode().upper().translate(None, b" \t\n\0*-.").decode()
    if bad := re.search("[^A-Z>]", letters):
        header = text.split("\n>")[letters.count(">", 0, bad.start())].partition("\n")[0].lstrip(">")
        raise ContactlibError(f"the sequence {header[:30]!r} holds {bad[0]!r}, which is not an amino acid")
    return [sequence for sequence in letters.split(">") if sequence]
