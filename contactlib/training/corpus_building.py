"""Build a corpus to train on, resumably, with the paper's filters."""

import hashlib
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import pandas as pd
from tqdm.auto import tqdm

from contactlib.datasets.casp12 import domains
from contactlib.datasets.corpus import read_proteins, write_proteins
from contactlib.homologues.hmmer import clusters, related_to
from contactlib.io.databases import sequence_blocks
from contactlib.io.locations import DATA
from contactlib.io.tables import write_csv
from contactlib.io.text import PathLike, naming, read_text, staging
from contactlib.training.corpus_sources import OPENPROTEINSET, RCSB, Source, folder_sources, listed_sources
from contactlib.types import ContactlibError, Protein

_TRAINING = ("", "train", "validation")


def build_corpus(
    output_dir: PathLike,
    source: PathLike | None = None,
    tests: PathLike | None = None,
    identity: float = 0.25,
    validation_share: float = 0.06,
    rcsb: str = RCSB,
    openproteinset: str = OPENPROTEINSET,
    progress: bool = True,
) -> pd.DataFrame:
    """Write a corpus, and return (and write as ``report.csv``) what became of each chain.

    Each chain is kept in ``output_dir/chains`` once it is read, so a second call takes up where the first stopped.
    It reads a chain again if its files have changed, and replaces the first call's splits.

    Parameters
    ----------
    source
        A folder of structures and alignments, or a list of PDB chains to download. By default the package's list.
    tests
        A FASTA file of further test proteins. A chain with an E-value under 0.1 to one of them, to a CASP12 domain
        or to a chain listed under a split other than ``train`` and ``validation``, is left out.
    identity
        Of chains that are more alike than this, the one with the most rows is kept.
    validation_share
        Of the chains that come without a split.
    """
    for name, share in (("identity", identity), ("validation_share", validation_share)):
        if not 0 <= share <= 1:
            raise ContactlibError(f"{name} is a share from 0 to 1, such as 0.25 for 25%, not {share:g}")
    folder, path = Path(output_dir), Path(source or DATA / "chains.csv")
    work = folder / "chains"
    if any(folder.glob("*.parquet")) and not work.exists():
        raise ContactlibError(f"{folder}: already holds a corpus that was not built here: choose another folder")
    sources = folder_sources(path) if path.is_dir() else listed_sources(path, work, rcsb, openproteinset)
    held_out = [domain.sequence for domain in domains().values()]
    held_out += [sequence for block in (sequence_blocks(tests) if tests else ()) for sequence in block]
    outcomes, loaded = {}, []
    for one in tqdm(sources, "chains", disable=not progress):
        try:
            loaded.append((one.split, _load_once(one, work)))
        except ContactlibError as error:
            outcomes[one.id] = f"failed: {error}"
    if not loaded:
        raise ContactlibError(
            f"{path}: no chain could be read" + "".join(f" ({cause})" for cause in list(outcomes.values())[:1])
        )
    splits: dict[str, list[Protein]] = defaultdict(list)
    for split, protein in loaded:
        if split not in _TRAINING:
            splits[split].append(protein)
            held_out.append(protein.alignment.query)
    candidates = sorted((item for item in loaded if item[0] in _TRAINING), key=lambda item: -len(item[1].alignment))
    near = related_to([protein.alignment.query for _, protein in candidates], held_out)
    outcomes |= {candidates[k][1].id: "left out: related to a test protein" for k in near}
    candidates = [item for k, item in enumerate(candidates) if k not in near]
    leaders = clusters([protein.alignment.query for _, protein in candidates], identity)
    for k, (split, protein) in enumerate(candidates):
        if leaders[k] == k:
            draw = hashlib.sha256(protein.alignment.query.encode()).digest()[0] / 256
            splits[split or ("validation" if draw < validation_share else "train")].append(
                replace(protein, cluster=protein.id)
            )
        else:
            outcomes[protein.id] = f"left out: like {candidates[leaders[k]][1].id}"
    outcomes |= {protein.id: split for split, proteins in splits.items() for protein in proteins}
    report = pd.DataFrame(sorted(outcomes.items()), columns=["id", "outcome"])
    with staging(folder) as temporary:
        for split in {"train", "validation", *splits}:
            write_proteins(temporary / f"{split}.parquet", splits[split], split)
        write_csv(temporary / "report.csv", report)
        for file in _earlier_splits(folder):
            if not (temporary / file.name).exists():
                file.unlink()
    return report


def _earlier_splits(folder: Path) -> list[Path]:
    """The files that the last report speaks of. Any others are the user's."""
    lines = read_text(report).splitlines() if (report := folder / "report.csv").exists() else []
    outcomes = {line.rpartition(",")[2] for line in lines}
    return [file for file in folder.glob("*.parquet") if file.stem in outcomes]


def _load_once(source: Source, work: Path) -> Protein:
    digest = hashlib.sha256(source.id.encode())  # 1abcA and 1abca differ on any disk
    for path in source.files:
        with naming(path):
            digest.update(path.read_bytes())
    file = work / f"{digest.hexdigest()[:16]}.parquet"
    with suppress(ContactlibError):  # not there yet, or damaged
        return read_proteins(file)[0]
    write_proteins(file, [source.load()], source.split)
    return read_proteins(file)[0]
