"""A PDB entry or a UniProt sequence by its id, downloaded once and cached."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from pathlib import Path

import gemmi

from contactlib.io.atom_records import read_residues
from contactlib.io.downloads import cache_folder, request
from contactlib.io.structures import read_structure
from contactlib.io.text import atomic, naming, read_text
from contactlib.types import ContactlibError, Structure, UnavailableError
from contactlib.types.alphabet import clean_sequence

RCSB = "https://files.rcsb.org/download"
UNIPROT = "https://rest.uniprot.org/uniprotkb"
PDB_ID = re.compile(r"(?:pdb_0000)?((?!\d{4})[1-9][a-z\d]{3}|pdb_[a-z\d]{8})(?:[_:. ]?([a-z\d]{1,4}))?", re.I | re.A)
ACCESSION = re.compile(r"([OPQ]\d[A-Z\d]{3}\d|[A-NR-Z]\d([A-Z][A-Z\d]{2}\d){1,2})(-\d+)?", re.I | re.A)


@dataclass(frozen=True)
class Entry:
    """A protein from a public database. A UniProt entry has no structure."""

    name: str
    sequence: str
    structure: Structure | None = None


def get(identifier: str) -> Entry:
    """A PDB chain (``1ubq``, ``1ubqA``, ``1ubq_A``, ``pdb_00001ubq``) or a UniProt sequence (``P69905``).

    A chain, by default the first, comes with its whole deposited sequence, and its structure is matched to that.
    """
    if ACCESSION.fullmatch(name := identifier.strip().upper()):
        return Entry(name, _fasta_sequence(_cached(f"{UNIPROT}/{name}.fasta", _fasta_sequence)))
    if not (match := PDB_ID.fullmatch(identifier.strip())):
        raise ContactlibError(f"{identifier[:30]!r} is neither a PDB id (1ubq, 1ubqA) nor a UniProt accession (P69905)")
    entry = match[1].lower()
    path = _cached(f"{RCSB}/{entry.upper()}.cif.gz", deposited_sequences)
    with naming(entry):
        for status, successors in _header(path).find("_pdbx_database_PDB_obs_spr.", ["id", "pdb_id"]):
            if status == "OBSLTE":
                advice = gemmi.cif.as_string(successors).replace("NONE", "")
                raise ContactlibError(f"the entry is obsolete, and was replaced by {advice or 'no other'}")
        chain = find_chain(match[2], sequences := deposited_sequences(path))
    structure = replace(read_structure(path, sequences[chain], chain), name=entry + chain if match[2] else entry)
    return Entry(structure.name, structure.sequence, structure)


def deposited_sequences(path: Path) -> dict[str, str | None]:
    """The sequence of each protein chain of an mmCIF file, or None for each if the file does not give them."""
    rows = _header(path).find("_entity_poly.", ["type", "pdbx_strand_id", "pdbx_seq_one_letter_code_can"])
    proteins = [(row.str(1).split(","), "".join(row.str(2).split())) for row in rows if "polypeptide" in row[0]]
    sequences: dict[str, str | None] = {chain.strip(): sequence for chains, sequence in proteins for chain in chains}
    return sequences or dict.fromkeys(read_residues(read_text(path)))


def find_chain(wanted: str | None, chains: Collection[str]) -> str:
    """The chain of that id, in another letter case if need be. By default the first."""
    for chain in (wanted, wanted.upper(), wanted.lower()) if wanted else chains:
        if chain in chains:
            return chain
    raise ContactlibError(f"there is no protein chain {wanted!r}, only {', '.join(chains)}" if chains else "no protein")


def _header(path: Path) -> gemmi.cif.Block:
    with naming(path):
        try:
            return gemmi.cif.read_string(read_text(path))[0]
        except (RuntimeError, ValueError, IndexError) as error:
            raise ContactlibError("the file is damaged, or is not mmCIF") from error


def _fasta_sequence(path: Path) -> str:
    with naming(path):
        if not (text := read_text(path)).startswith(">"):
            raise ContactlibError("the file is not FASTA")
        if len(names := re.findall(r"(?m)^>(?:\w+\|)?([\w-]*)", text)) > 1:
            raise ContactlibError(f"the accession is obsolete, and was split into {', '.join(names)}")
        return clean_sequence(text)


def _cached(url: str, check: Callable[[Path], object]) -> Path:
    """The file at an address, which is kept only if it passes the check."""
    if not (path := cache_folder() / "entries" / url.rpartition("/")[2]).exists():
        reply, name = request("GET", url), path.name.split(".")[0]
        if reply.status_code in (400, 404):
            raise ContactlibError(f"{name}: there is no such entry ({url})")
        if reply.status_code == 410 or (reply.ok and not reply.content.strip()):
            raise ContactlibError(f"{name}: the reply is empty, as it is for an obsolete entry ({url})")
        if not reply.ok:
            raise UnavailableError(f"{url}: the server answered {reply.status_code}")
        with atomic(path) as temporary:
            temporary.write_bytes(reply.content)
            check(temporary)
    return path
