import gzip
import hashlib
import os
import sys

import numpy as np
import pytest

import contactlib as cl
from contactlib.homologues.hmmer import clusters
from contactlib.io import downloads
from contactlib.structure.accessibility import relative_accessibility
from tests.datasets.test_entries import entry_file
from tests.io.test_structures import as_mmcif, atom_lines


@pytest.fixture(scope="module")
def unrelated(small_chains):
    leaders = clusters([chain.alignment.query for chain in small_chains], 0.15)
    return [small_chains[k] for k in sorted(set(leaders))[:4]]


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


def write_chain(chain, folder, name):
    cl.write_alignment(chain.alignment.subsample(20), folder / f"{name}.a3m")
    cl.write_structure(chain.structure, folder / f"{name}.pdb")


def test_changed_files_and_damaged_chains_are_read_again(tmp_path, unrelated):
    for chain in unrelated[0], unrelated[1], unrelated[1]:
        write_chain(chain, tmp_path / "in", "a")
        cl.build_corpus(tmp_path / "corpus", tmp_path / "in", validation_share=0, progress=False)
        assert [p.alignment.query for p in cl.read_corpus("train", tmp_path / "corpus")] == [chain.alignment.query]
        if chain is unrelated[1]:
            for file in (tmp_path / "corpus/chains").iterdir():
                file.write_bytes(file.read_bytes()[:-9])


@pytest.mark.skipif(sys.platform != "linux", reason="other systems have no file names in Latin-1")
def test_names_stay_text_in_the_report(tmp_path, unrelated):
    for chain, name in zip(unrelated, ("=1+1", os.fsdecode(b"caf\xe9")), strict=False):
        write_chain(chain, tmp_path / "in", name)
    cl.build_corpus(tmp_path / "corpus", tmp_path / "in", validation_share=0, progress=False)
    assert (tmp_path / "corpus/report.csv").read_text().split() == ["id,outcome", "'=1+1,train", r"caf\xe9,train"]


def test_a_percentage_is_not_a_share(tmp_path, shell):
    status, _, errors = shell("corpus", tmp_path, "-o", tmp_path / "corpus", "--identity", 25)
    assert status and "such as 0.25 for 25%, not 25" in errors and not (tmp_path / "corpus").exists()


def test_listed_chains_are_found_and_a_rerun_replaces_the_splits(tmp_path, unrelated, serve, write):
    served = {"/duplicate_pdb_chains.txt": b"9zzz_A 9zzz_B\n"}
    for entry, chains in {"1moq": {"A": unrelated[0]}, "1aym": {"A": unrelated[1], "1": unrelated[2]}}.items():
        served[f"/{entry.upper()}.cif.gz"] = entry_file({name: chain.structure for name, chain in chains.items()})
        for name, chain in chains.items():
            served[f"/pdb/{entry}_{name}/a3m/uniref90_hits.a3m"] = f">q\n{chain.alignment.query}\n".encode()
    url = serve(lambda method, path, *_: (200, served[path]) if path in served else (404, b""))

    def build(text):
        return dict(cl.build_corpus(tmp_path / "out", write(text), rcsb=url, openproteinset=url, progress=False).values)

    assert build("1moq1,Train\n1aym1,Test\n1AYMa,TRAIN\n1aym2,train") == {
        "1moq1": "train",
        "1aym1": "test",
        "1aymA": "train",
        "1aym2": "failed: there is no protein chain '2', only A, 1",
    }
    assert cl.read_corpus("test", tmp_path / "out")[0].alignment.query[:15] == unrelated[2].alignment.query[:15]
    (tmp_path / "out/mine.parquet").touch()
    build("1moq1,train\n1aym1,validation")
    assert {file.stem for file in (tmp_path / "out").glob("*.parquet")} == {"train", "validation", "mine"}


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
