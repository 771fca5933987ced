"""The paper's two filters on a training set. HMMER's phmmer stands in for BLAST."""

from collections.abc import Sequence

from pyhmmer.hmmer import phmmer

from contactlib.homologues.jackhmmer import digitize


def related_to(sequences: Sequence[str], tests: Sequence[str], evalue: float = 0.1) -> set[int]:
    """Which of the sequences some test protein finds with an E-value under ``evalue``."""
    if not sequences or not tests:
        return set()
    results = phmmer(digitize(tests), digitize(sequences), E=evalue)
    return {int(hit.name) for hits in results for hit in hits if hit.evalue < evalue}


def clusters(sequences: Sequence[str], identity: float = 0.25) -> list[int]:
    """For each sequence, the first one that stands for it.

    Taking them in order, a sequence that has no cluster yet starts one, and takes in every other that aligns to it
    with more than ``identity`` of the shorter one's residues identical.
    """
    block = digitize(sequences)
    similar: list[set[int]] = [set() for _ in sequences]
    for k, hits in enumerate(phmmer(block, block, E=1) if sequences else ()):
        for hit in hits:
            other, alignment = int(hit.name), hit.best_domain.alignment
            same = sum(map(str.__eq__, alignment.hmm_sequence.upper(), alignment.target_sequence.upper()))
            if same > identity * min(len(sequences[k]), len(sequences[other])):
                similar[k].add(other)
                similar[other].add(k)
    leaders: dict[int, int] = {}
    for k in range(len(sequences)):
        if k not in leaders:
            leaders |= {member: k for member in (k, *similar[k]) if member not in leaders}
    return [leaders[k] for k in range(len(sequences))]
