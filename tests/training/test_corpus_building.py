import gzip
import hashlib

import numpy as np
import pytest

import contactlib as cl
from contactlib.datasets.corpus import write_proteins
from contactlib.homologues.redundancy import clusters
from contactlib.io import downloads
from contactlib.structure.accessibility import relative_accessibility
from tests.io.test_structures import as_mmcif, atom_lines


@pytest.fixture(scope="module")
def unrelated(small_chains):
    leaders = clusters([chain.alignment.query for chain in small_chains], 0.15)
    return [small_chains[k] for k in sorted(set(leaders))[:4]]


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


def test_building_from_a_folder_applies_the_papers_filters(tmp_path, unrelated, write):
    chains = dict(zip("abcd", unrelated, strict=True)) | {"twin": unrelated[0].middle(len(unrelated[0].structure) - 4)}
    for name, chain in chains.items():
        cl.write_alignment(chain.alignment.subsample(5 if name == "twin" else 20), tmp_path / "in" / f"{name}.a3m")
        cl.write_structure(chain.structure, tmp_path / "in" / f"{name}.pdb")
    (tmp_path / "in/d.pdb").unlink()
    tests = write(f">test\n{chains['c'].alignment.query[3:]}\n")
    report = cl.build_corpus(tmp_path / "corpus", tmp_path / "in", tests, validation_share=0, progress=False)
    assert dict(report.values) == {
        "a": "train",
        "b": "train",
        "c": "left out: related to a test protein",
        "d": "failed: needs one structure and one alignment of that name, not 0 and 1",
        "twin": "left out: like a",
    }
    built = cl.read_corpus("train", tmp_path / "corpus")
    assert {p.secondary_structure for p in built} <= {p.secondary_structure for p in unrelated} and len(built) == 2
    assert cl.read_corpus("validation", tmp_path / "corpus") == []


def test_building_from_a_list_downloads_and_resumes(tmp_path, unrelated, serve, write, shell):
    served, asked = {"/duplicate_pdb_chains.txt": b"1aaa_A 9zzz_B\n"}, []
    for entry, owner, chain in zip(("1AAA", "2BBB"), ("9zzz_B", "2bbb_A"), unrelated, strict=False):
        served[f"/{entry}.cif.gz"] = gzip.compress(as_mmcif(atom_lines(chain.structure)).encode())
        served[f"/pdb/{owner}/a3m/uniref90_hits.a3m"] = "".join(
            f">r{k}\n{r}\n" for k, r in enumerate(chain.alignment.rows)
        ).encode()
    late = served.pop("/2BBB.cif.gz")
    url = serve(lambda method, path, *_: asked.append(path) or ((200, served[path]) if path in served else (404, b"")))
    listing = write("id,split\n1aaaA,train\n2bbb_A,validation\nT0866-D1,casp12\n")
    words = ["corpus", listing, "-o", tmp_path / "corpus", "--rcsb", url, "--openproteinset", url]
    assert "failed: 1" in shell(*words)[1]
    served["/2BBB.cif.gz"] = late
    asked.clear()
    assert "failed" not in shell(*words)[1] and all("2bbb" in path.lower() for path in asked)
    assert [[p.id for p in cl.read_corpus(split, tmp_path / "corpus")] for split in ("train", "validation")] == [
        ["1aaaA"],
        ["2bbbA"],
    ]


def test_accessibility_agrees_with_freesasa(data):
    (protein,) = cl.read_corpus("casp12", data("corpus"), ["T0869-D1"])
    path = data("casp12/T0869-D1.pdb")
    ours = relative_accessibility(path, cl.read_structure(path, protein.alignment.query))
    assert np.corrcoef(ours, protein.accessibility)[0, 1] > 0.97


def test_downloads_are_checked_and_cached(tmp_path, serve, monkeypatch):
    asked = []
    url = serve(lambda method, path, *_: asked.append(path) or (404 if path == "/gone" else 200, b"content"))
    right = hashlib.sha256(b"content").hexdigest()
    (tmp_path / "downloads.csv").write_text(
        f"file,sha256,url\nx/a,{right},{url}/a\nb,{'0' * 64},{url}/b\nc,{right},{url}/gone\n"
    )
    monkeypatch.setattr(downloads, "DATA", tmp_path)
    assert cl.fetch("x/a").read_bytes() == cl.fetch("x/a").read_bytes() == b"content" and asked == ["/a"]
    cl.fetch("x/a").write_bytes(b"other")
    for name, cause in (("x/a", "is damaged"), ("b", "damaged in the download"), ("c", "could not be downloaded")):
        with pytest.raises(cl.ContactlibError, match=cause):
            cl.fetch(name)
