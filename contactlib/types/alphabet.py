"""The 21 symbols of an alignment, in CCMpred's order, and what passes for a protein's sequence."""

import re

import numpy as np
from numpy.typing import NDArray

from contactlib.types.errors import ContactlibError
from contactlib.types.limits import check_length

AMINO_ACIDS = "ARNDCQEGHILKMFPSTWYV"
SYMBOLS = AMINO_ACIDS + "-"
GAP = 20
N_STATES = 21

CODES = bytes(SYMBOLS.index(chr(byte)) if chr(byte) in SYMBOLS else GAP for byte in range(256))


def encode(letters: str) -> NDArray[np.uint8]:
    """Upper-case letters as numbers from 0 to 20. Anything but the 20 amino acids counts as a gap."""
    return np.frombuffer(bytearray(letters, "ascii").translate(CODES), np.uint8)


def clean_sequence(text: str) -> str:
    """A protein sequence as typed or pasted (spaces, line breaks, numbers, any case, a FASTA header), in capitals."""
    text = text.strip()
    body = re.sub(r"\A>.*|\AORIGIN\b|//\Z", "", text.replace("\r", "\n"))  # a header, or GenBank's frame
    sequence = re.sub(r"[\s\d]", "", body).upper().removesuffix("*")
    if not text.startswith(">"):
        refuse_title(body)
        refuse_name(body)
    if not sequence:
        raise ContactlibError("the sequence is empty")
    if bad := re.search("[^A-Z]", sequence):
        raise ContactlibError(f"position {bad.start() + 1} of the sequence is {bad[0]!r}, which is not an amino acid")
    refuse_nucleotides(sequence)
    return sequence


def agreed_sequence(own: str | None, given: str | None) -> str:
    """The sequence, from the file or the caller. If both have one, they must agree."""
    if own and given:
        if len(own) != len(given):
            raise ContactlibError(f"the file is about {len(own)} residues and the sequence has {len(given)}")
        for k, (a, b) in enumerate(zip(own, given, strict=True), 1):
            if a != b and "X" not in (a, b):
                raise ContactlibError(f"residue {k} is {a} in the file and {b} in the sequence")
    if not (sequence := given or own):
        raise ContactlibError("the file has no sequence: give it with --sequence (in Python, sequence=)")
    check_length(len(sequence))
    return sequence


def _is_name(text: str) -> bool:
    """Nearly every letter is an amino acid, so digits, rare letters and endings tell."""
    letters = re.sub(r"[\s\d]", "", text).upper()
    short = len(letters) < 25
    # P69905, 1ubq, HBA_HUMAN: position numbers stand apart, or beside whole blocks of ten.
    code = re.search(r"(?i)[a-z]\d|\d[a-z]|_", text) and not re.search("[A-Za-z]{10}", text)
    rare = sum(map(letters.count, "BJOUZ" if short else "JOU")) - (text.isupper() and "U" in text)  # one may be Sec
    word = re.search(r"(?i:[a-z]{3}(in|ase|gen)s?\b)|^[A-Z][a-z]{2}|[a-z]{2}[A-Z]$", text)  # trypsin, Ras, recA
    return bool(code or rare > len(letters) / 25 or (word and short and not re.fullmatch("[A-Z]{10,}", text)))


def refuse_title(text: str) -> None:
    """Raise if the first line is unlike the sequence below it: words, a name, or far too short to be wrapped."""
    first, *rest = re.findall(r"(?m)^.*[A-Za-z].*", text[:5000].removeprefix("ORIGIN")) or [""]
    words = re.compile(r"\b[A-Za-z]{1,9}\W* +[A-Za-z]")
    below = next((line for line in rest if re.search("[A-Za-z]{10}", line) and not words.search(line)), "")
    own, width = (len(re.sub(r"[\s\d]", "", line)) for line in (first, below))
    if below and (words.search(first) or own < min(width / 2, 25) or (own != width and _is_name(first.strip()))):
        raise ContactlibError(
            f"the first line, {first.strip()[:40]!r}, looks like a title: put > before it, or if it is part of the "
            "sequence, a line such as >query above it"
        )


def refuse_name(text: str) -> None:
    """Raise for an id or a name."""
    if _is_name(text):
        raise ContactlibError(
            f"{text[:40]!r} looks like an id or a name, not a sequence or a file: `contactlib get ID` (in Python, "
            "cl.get) fetches a UniProt or PDB entry. If it is a sequence, put a line such as >query before it"
        )


def refuse_nucleotides(sequence: str) -> None:
    """Raise if the letters are those of DNA or RNA. A few ambiguity codes do not make them a protein."""
    bases = sum(map(sequence.count, "ACGTUN"))
    if len(sequence) >= 12 and bases >= 0.95 * len(sequence) and len(set(sequence) & set("ACGTU")) >= 3:
        raise ContactlibError("the sequence is DNA or RNA: translate it to protein first")
