"""The 21 symbols of an alignment, in CCMpred's order."""

from __future__ import annotations

import re

import numpy as np
from numpy.typing import NDArray

from contactlib.types.errors import ContactlibError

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
    lines = text.strip().splitlines()
    if lines and lines[0].startswith(">"):
        lines = lines[1:]
    sequence = re.sub(r"[\s\d]", "", "".join(lines)).upper().removesuffix("*")
    if not sequence:
        raise ContactlibError("the sequence is empty")
    if bad := re.search("[^A-Z]", sequence):
        raise ContactlibError(f"position {bad.start() + 1} of the sequence is {bad[0]!r}, which is not an amino acid")
    refuse_nucleotides(sequence)
    return sequence


def refuse_nucleotides(sequence: str) -> None:
    """Raise if the letters are those of DNA or RNA. A few ambiguity codes do not make them a protein."""
    bases = sum(map(sequence.count, "ACGTUN"))
    if len(sequence) >= 12 and bases >= 0.95 * len(sequence) and len(set(sequence) & set("ACGTU")) >= 3:
        raise ContactlibError("the sequence is DNA or RNA: translate it to protein first")
