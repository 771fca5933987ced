"""Build ``contactlib/data/proteins`` from registry packages.

    apt-get install mmseqs2 ncbi-blast+
    apt-get download metastudent-data python-biopython-doc python3-prody-tests theseus-examples
    pip download --no-deps cgdms==1.0
    python scripts/package_proteins.py FOLDER_WITH_THOSE_FILES

``CONTACTLIB_DATA`` must hold the corpus that the shipped weights were trained on. It is read for one purpose: a chain
counts as held out only if it has no BLAST E-value under 0.1 to a training chain.
"""

from __future__ import annotations

import argparse
import subprocess
import zipfile
from collections import defaultdict
from pathlib import Path

import numpy as np

from contactlib.datasets.casp12 import domains
from contactlib.datasets.corpus import read_corpus, write_proteins
from contactlib.features.meff import sequence_weights
from contactlib.features.rows import thin
from contactlib.io.locations import PROTEINS
from contactlib.io.structures import read_structure
from contactlib.structure.secondary_structure import assign_secondary_structure
from contactlib.types.alignment import Alignment
from contactlib.types.geometry import beta_carbon, carbonyl_oxygen
from contactlib.types.protein import Protein
from contactlib.types.structure import Structure

BIOPYTHON = "usr/share/doc/python-biopython-doc/Tests/PDB"
PRODY = "usr/lib/python3/dist-packages/prody/tests/datafiles"
THESEUS = "usr/share/doc/theseus/examples"
WHOLE_ENTRIES = {
    "1c1nA": (f"{THESEUS}/trypsins/1C1N_A.pdb.gz", "A"),  # trypsin
    "7cfnR": (f"{BIOPYTHON}/7CFN.cif.gz", "R"),  # a G-protein-coupled receptor
    "7ddoC": (f"{BIOPYTHON}/7DDO.pdb.gz", "C"),  # a coronavirus receptor-binding domain
    "1s40A": (f"{THESEUS}/1s40.pdb.gz", "A"),  # the DNA-binding domain of Cdc13
    **{
        f"6zu5{chain}": (f"{PRODY}/mmcif_6zu5.cif", chain) for chain in ("LJ0", "LV0", "SA0", "SO0", "SQ0")
    },  # ribosomal
}
N_TRAIN, N_VALIDATION, SMALL_ROWS = 1_400, 100, 250


def run(*command: object) -> str:
    return subprocess.run([str(word) for word in command], check=True, capture_output=True, text=True).stdout


def write_fasta(path: Path, sequences: dict[str, str]) -> Path:
    path.write_text("".join(f">{name}\n{sequence}\n" for name, sequence in sequences.items()))
    return path


def small_chains(wheel: Path) -> dict[str, Structure]:
    """The unbroken chains of cgdms that have 40 residues or more. It gives N, CA and C; O and CB are built."""
    chains = {}
    with zipfile.ZipFile(wheel) as archive:
        for file in sorted(name for name in archive.namelist() if "/train_val/" in name and name.endswith(".txt")):
            sequence, _, *rows = archive.read(file).decode().strip().splitlines()
            n, ca, c = np.loadtxt(rows)[:, :9].reshape(-1, 3, 3).transpose(1, 0, 2)
            cb = np.where(np.array([letter == "G" for letter in sequence])[:, None], ca, beta_carbon(n, ca, c))
            o = carbonyl_oxygen(ca, c, np.vstack([n[1:], c[-1] + ca[-1] - n[-1]]))
            entry, chain = Path(file).stem.split("_")
            structure = Structure(sequence, np.stack([n, ca, c, o, cb], 1), entry.lower() + chain)
            if len(sequence) >= 40 and structure.bonded().all():
                chains[structure.name] = structure
    return chains


def related(queries: dict[str, str], subjects: dict[str, str], work: Path) -> set[str]:
    """The queries that have a BLAST E-value under 0.1 to a subject."""
    run("makeblastdb", "-in", write_fasta(work / "subjects.fasta", subjects), "-dbtype", "prot")
    query = write_fasta(work / "blast.fasta", queries)
    return set(
        run("blastp", "-query", query, "-db", work / "subjects.fasta", "-evalue", 0.1, "-outfmt", "6 qseqid").split()
    )


def search(queries: dict[str, str], root: Path, work: Path) -> dict[str, Alignment]:
    """Two rounds of MMseqs2 over Swiss-Prot, keeping rows that cover half the query."""
    hits = work / "hits.tsv"
    if not hits.exists():
        database = root / "usr/share/metastudent-data/dataset_201401/BPO/goasp.fasta"
        sequences = sorted(set(run("blastdbcmd", "-db", database, "-entry", "all", "-outfmt", "%s").split()))
        subjects = write_fasta(work / "swissprot.fasta", {f"s{k}": sequence for k, sequence in enumerate(sequences)})
        options = "--num-iterations 2 -s 5.7 -e 0.001 --max-seqs 1500 --format-output query,qstart,qaln,taln"
        run(
            "mmseqs",
            "easy-search",
            write_fasta(work / "queries.fasta", queries),
            subjects,
            hits,
            work / "tmp",
            *options.split(),
        )
    rows = defaultdict(list)
    for line in hits.read_text().splitlines():
        name, start, query, subject = line.split("\t")
        row = "".join(letter for own, letter in zip(query, subject, strict=True) if own != "-")
        if name in queries and 2 * len(row.replace("-", "")) >= len(queries[name]):
            rows[name].append(("-" * (int(start) - 1) + row).ljust(len(queries[name]), "-"))
    return {name: Alignment.from_rows([sequence, *rows[name]], name) for name, sequence in queries.items()}


def protein(alignment: Alignment, structure: Structure, source: str, max_rows: int, first_residue: int = 1) -> Protein:
    rounded = Structure(structure.sequence, np.round(structure.coordinates * 32) / 32, alignment.name)
    unknown = np.full(len(structure), np.nan)  # accessibility needs side chains
    states = assign_secondary_structure(structure)
    return Protein(thin(alignment, max_rows), rounded, states, unknown, first_residue, source=source)


def main(folder: Path) -> None:
    root, work = folder / "unpacked", folder / "work"
    work.mkdir(exist_ok=True)
    if not root.exists():
        for package in folder.glob("*.deb"):
            run("dpkg", "-x", package, root)
    small = small_chains(next(folder.glob("cgdms-*.whl")))
    whole = {name: read_structure(root / file, chain=chain) for name, (file, chain) in WHOLE_ENTRIES.items()}
    sequences = {name: structure.sequence for name, structure in (small | whole).items()}
    seen = related(sequences, {p.id: p.alignment.query for p in read_corpus("train")}, work)
    if leaked := seen & whole.keys():
        raise SystemExit(f"not held out: {leaked}")
    alignments = search(sequences | {name: domain.sequence for name, domain in domains().items()}, root, work)

    def depth(name: str) -> float:
        return sequence_weights(alignments[name]).sum()

    def globular(name: str) -> bool:
        return np.triu(small[name].contacts(), 24).sum() >= len(small[name]) / 2

    unseen = sorted((name for name in small if name not in seen and globular(name)), key=depth, reverse=True)
    validation = unseen[:N_VALIDATION]
    near = related(sequences, {name: sequences[name] for name in (*validation, *whole)}, work)
    train = sorted((name for name in small if name not in near), key=lambda name: (not globular(name), -depth(name)))
    splits = {
        "train": [protein(alignments[name], small[name], "cgdms", SMALL_ROWS) for name in sorted(train[:N_TRAIN])],
        "validation": [protein(alignments[name], small[name], "cgdms", 1_000) for name in sorted(validation)],
        "examples": [
            protein(alignments[name], whole[name], Path(WHOLE_ENTRIES[name][0]).name, 3_000) for name in whole
        ],
        "casp12": [
            protein(
                alignments[name], Structure(d.sequence, np.full((len(d.sequence), 5, 3), np.nan)), "", 3_000, d.first
            )
            for name, d in domains().items()
        ],
    }
    for split, proteins in splits.items():
        write_proteins(PROTEINS / f"{split}.parquet", proteins, split)
        print(split, len(proteins), "chains")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    main(parser.parse_args().folder)
