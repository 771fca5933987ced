"""The real proteins that come with the package. ``data/proteins/README.md`` has their credits."""

from contactlib.datasets.corpus import read_corpus, read_proteins
from contactlib.io.locations import PROTEINS
from contactlib.types import ContactlibError, Protein

EXAMPLE = "1c1nA"


def packaged_proteins(split: str = "examples") -> list[Protein]:
    """Proteins with alignments from Swiss-Prot.

    Parameters
    ----------
    split
        ``train``: small chains to train on. ``validation``: small chains, and ``examples``: longer ones, none of them
        related to ``train`` or to what the shipped weights were trained on. ``casp12``: alignments without structures.
    """
    return read_corpus(split, PROTEINS)


def example(name: str = EXAMPLE) -> Protein:
    """One of the packaged proteins that the shipped weights have not seen. The default is trypsin."""
    for split in ("examples", "validation"):
        if found := read_proteins(PROTEINS / f"{split}.parquet", {name}):
            return found[0]
    raise ContactlibError(
        f"no example is named {name!r}: try {', '.join(protein.id for protein in packaged_proteins())}"
    )
