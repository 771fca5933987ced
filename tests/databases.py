"""RCSB and UniProt on loopback, for the tests of what is built on `cl.get`."""

import pytest

from contactlib.datasets import entries
from tests.datasets.test_entries import TAG, entry_file


@pytest.fixture
def databases(serve, monkeypatch, protein):
    """Both 1ubq and P69905 are the test protein with a tag."""
    sequence = TAG + protein.alignment.query
    served = {"/1UBQ.cif.gz": entry_file({"A": protein.structure}), "/P69905.fasta": f">sp|P69905\n{sequence}".encode()}
    url = serve(lambda method, path, *_: (200, served[path]) if path in served else (404, b""))
    monkeypatch.setattr(entries, "RCSB", url)
    monkeypatch.setattr(entries, "UNIPROT", url)
