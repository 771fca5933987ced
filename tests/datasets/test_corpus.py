from dataclasses import replace

import numpy as np
import pyarrow.parquet as pq
import pytest

import contactlib as cl
from contactlib.datasets.corpus import read_proteins, write_proteins
from contactlib.io.locations import PROTEINS


def test_a_corpus_reads_back(tmp_path, small_chains):
    write_proteins(tmp_path / "train-0.parquet", small_chains[:3], "train")
    for written, read in zip(small_chains[:3], cl.read_corpus("train", tmp_path), strict=True):
        assert (read.id, read.alignment.rows, read.secondary_structure) == (
            written.id,
            written.alignment.rows,
            written.secondary_structure,
        )
        np.testing.assert_array_equal(read.structure.coordinates, written.structure.coordinates)
    (tmp_path / "train-1.parquet").write_bytes(b"PAR1 and no more")
    with pytest.raises(cl.ContactlibError, match=r"train-1\.parquet: the file is damaged"):
        cl.read_corpus("train", tmp_path)


def content(path):
    return [
        (
            (p.id, p.alignment.rows, p.secondary_structure, p.first_residue, p.cluster, p.cath_class, p.source),
            p.structure.coordinates.tobytes() + p.accessibility.tobytes(),
        )
        for p in read_proteins(path)
    ]


def test_a_flipped_bit_is_noticed_or_harmless(tmp_path, protein, write):
    small = replace(protein, alignment=protein.alignment.subsample(3))
    write_proteins(path := tmp_path / "train.parquet", [small.middle(12), small.middle(10)], "train")
    sound, expected = path.read_bytes(), content(path)
    for k, byte in list(enumerate(sound))[::3]:
        try:
            assert content(write(sound[:k] + bytes([byte ^ 1 << k % 8]) + sound[k + 1 :])) == expected
        except cl.ContactlibError as error:
            assert "is damaged" in str(error) or "newer contactlib" in str(error)


def test_a_copy_that_a_user_has_edited_opens(tmp_path):
    pq.write_table(pq.read_table(PROTEINS / "examples.parquet").slice(2, 3), tmp_path / "train.parquet")
    assert content(tmp_path / "train.parquet") == content(PROTEINS / "examples.parquet")[2:5]


def test_the_packaged_proteins_have_checksums():
    assert [b"contactlib_crc32" in pq.read_metadata(file).metadata for file in PROTEINS.glob("*.parquet")] == [True] * 4
