import gzip
from pathlib import Path

import numpy as np
import pytest

import contactlib as cl
from contactlib.datasets import entries
from contactlib.datasets.entries import get
from contactlib.io.downloads import cache_folder
from tests.io.test_structures import as_mmcif, atom_lines, number

TAG = "MHHHHHH"


def entry_file(chains, more=""):
    """An mmCIF file as the PDB has them: DNA first, and each protein with a tag and a loop that are not resolved."""
    header = "data_x\nloop_\n" + "".join(
        f"_entity_poly.{name}\n" for name in ("type", "pdbx_seq_one_letter_code_can", "pdbx_strand_id")
    )
    header += "polydeoxyribonucleotide ACGTACGT Y,Z\n"
    lines = []
    for name, structure in chains.items():
        header += f"'polypeptide(L)'\n;{TAG}\n{structure.sequence}\n;\n{name}\n"
        lines += [f"{x[:21]}{name}{x[22:]}" for x in atom_lines(structure) if number(x) not in (20, 21)]
    return gzip.compress((header + more + as_mmcif(lines).split("\n", 1)[1]).encode())


@pytest.fixture
def services(serve, monkeypatch, small_chains):
    """What both services hold, by path. A path is taken away once it has been asked for."""
    both = {"A": small_chains[0].structure, "B": small_chains[1].structure}
    replaced = "_pdbx_database_PDB_obs_spr.id {}\n_pdbx_database_PDB_obs_spr.pdb_id '2ABC 3ABC'\n"
    fasta = f">sp|P69905|HBA_HUMAN Hemoglobin\n{TAG}\n{both['A'].sequence}\n"
    served = {
        "/1ABC.cif.gz": (200, entry_file(both, replaced.format("SPRSDE"))),
        "/PDB_10001ABC.cif.gz": (200, entry_file(both)),
        "/1OLD.cif.gz": (200, entry_file(both, replaced.format("OBSLTE"))),
        "/1CUT.cif.gz": (200, entry_file(both)[:-200]),
        "/1WEB.cif.gz": (200, gzip.compress(b"<html>Sign in</html>")),
        "/P69905.fasta": (200, fasta.encode()),
        "/A0A023GPI8-2.fasta": (200, fasta.encode()),
        "/P00001.fasta": (200, (fasta + fasta.replace("P69905", "P69906")).encode()),
        "/P00002.fasta": (200, b""),
        "/P00003.fasta": (200, b"<html>Sign in</html>"),
        "/P00004.fasta": (503, b""),
    }
    url = serve(lambda method, path, *_: served.pop(path, (404, b"")))
    monkeypatch.setattr(entries, "RCSB", url)
    monkeypatch.setattr(entries, "UNIPROT", url)


def test_a_chain_has_its_deposited_sequence_and_is_downloaded_once(services, small_chains):
    for identifier, name, k in [
        ("1abc", "1abc", 0),
        (" 1ABC_B\n", "1abcB", 1),
        ("1abcb", "1abcB", 1),
        ("pdb_00001abc", "1abc", 0),
        ("PDB_00001ABC_B", "1abcB", 1),
        ("pdb_10001abc", "pdb_10001abc", 0),
    ]:
        entry, truth = get(identifier), small_chains[k].structure
        assert (entry.name, entry.sequence, entry.structure.chain) == (name, TAG + truth.sequence, "AB"[k])
        assert list(np.flatnonzero(~entry.structure.resolved)) == [*range(7), 26, 27]
        np.testing.assert_allclose(entry.structure.coordinates[28:], truth.coordinates[21:], atol=1e-3)


def test_an_accession_has_a_sequence_alone(services, small_chains):
    for identifier in ("P69905", "p69905", "A0A023GPI8-2"):
        assert get(identifier) == entries.Entry(identifier.upper(), TAG + small_chains[0].structure.sequence, None)


@pytest.mark.parametrize(
    ("identifier", "cause"),
    [
        ("hemoglobin", "neither a PDB id"),
        ("../1abc", "neither a PDB id"),
        ("9zzz", "9ZZZ: there is no such entry"),
        ("Q99999", "Q99999: there is no such entry"),
        ("1cut", "cut off or damaged"),
        ("1web", "not mmCIF"),
        ("P00001", "obsolete, and was split into P69905, P69906"),
        ("P00002", "the reply is empty"),
        ("P00003", "not FASTA"),
        ("P00004", "answered 503"),
    ],
)
def test_a_bad_id_or_reply_is_refused_and_not_kept(services, identifier, cause):
    with pytest.raises(cl.ContactlibError, match=cause):
        get(identifier)
    assert not any(map(Path.is_file, cache_folder().rglob("*")))


def test_an_obsolete_entry_and_a_wrong_chain_name_what_there_is(services):
    for identifier, cause in (("1old", "1old: .* replaced by 2ABC 3ABC"), ("1abc_Z", "1abc: .* 'Z', only A, B")):
        with pytest.raises(cl.ContactlibError, match=cause):
            get(identifier)
