import gzip
import io
import json
import shutil
import subprocess
import tarfile
from urllib.parse import parse_qs

import numpy as np
import pytest

import contactlib as cl
from contactlib.homologues import colabfold
from contactlib.io import databases
from contactlib.io.downloads import download

QUERY = "MKVLWEEFGH"


@pytest.fixture
def database(protein, small_chains):
    """The family's members without their gaps, among other families."""
    others = [row for chain in small_chains[:12] if chain is not protein for row in chain.alignment.rows[:30]]
    rows = protein.alignment.subsample(60).rows[1:] + others[::-1]
    return "".join(f">s{k} é\n{row.replace('-', '')}*\n" for k, row in enumerate(rows))


def test_jackhmmer_finds_the_family(write, database, protein):
    query, path = protein.alignment.query, write(database)
    found = cl.search(query.lower(), path)
    assert found.query == query and len(found) > 45
    assert np.mean([max((found.codes == row).mean(1)) for row in protein.alignment.subsample(60).codes]) > 0.75
    strict, loose = cl.search_all(query, path)
    assert strict.rows == found.rows and len(loose) >= len(strict)


def test_iterating_finds_more(write):
    trypsin = cl.example().alignment
    path = write("".join(f">s\n{row.replace('-', '')}\n" for row in trypsin.subsample(150).rows))
    assert len(cl.search(trypsin.query[40:85], path)) > len(cl.search(trypsin.query[40:85], path, iterations=1))


def test_blocks_gzip_and_windows_text_change_nothing(write, database, protein, monkeypatch):
    expected = cl.search(protein.alignment.query, write(database)).rows
    monkeypatch.setattr(databases, "_CHARACTERS", 3_000)
    messy = gzip.compress(database.lower().replace("\n", "\r\n").encode("utf-8-sig"))
    assert sorted(cl.search(protein.alignment.query, write(messy, "db.fa.gz")).rows) == sorted(expected)


def test_no_hit_leaves_the_query_alone(write):
    assert cl.search(QUERY, write(">a\nPPPPPDDDDDPPPP\n")).rows == [QUERY]


def test_the_command_writes_one_alignment_for_each_evalue(tmp_path, write, database, protein, shell):
    query = write(f">mine\n{protein.alignment.query}\n", "mine.fasta")
    assert shell("search", query, "--database", write(database, "db.fasta"), "-o", tmp_path / "out")[0] == 0
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == ["mine_db_E0.001.a3m", "mine_db_E1.a3m"]


def test_bad_searches(write):
    for options, cause in [
        ({}, "name a database"),
        ({"database": "absent.fasta"}, "absent.fasta: No such file"),
        ({"database": write("MKV\n", "a")}, "must be FASTA"),
        ({"database": write(">x\nMKV\n>y\nMK7V\n", "b")}, "'y' holds '7'"),
        ({"database": write(">x\nACGTACGGTTACGATCGA\n", "c")}, "DNA or RNA"),
    ]:
        with pytest.raises(cl.ContactlibError, match=cause):
            cl.search(QUERY, **options)


@pytest.mark.skipif(not shutil.which("hhblits"), reason="HH-suite is not installed")
def test_hhblits(tmp_path, protein, small_chains):
    cstranslate = shutil.which("cstranslate") or "/usr/libexec/hhsuite/cstranslate-plain"  # where Debian keeps it
    query = protein.alignment.query
    close = [cl.Alignment.from_rows([query[:k] + "WW" + query[k + 2 :]]) for k in range(10, 50, 4)]  # over 90% alike
    for k, alignment in enumerate([chain.alignment for chain in (protein, *small_chains[:3])] + close):
        cl.write_alignment(alignment.subsample(40), tmp_path / "a3m" / str(k))
    for command in (
        "ffindex_build -s db_a3m.ffdata db_a3m.ffindex a3m",
        "ffindex_build -s db_hhm.ffdata db_hhm.ffindex hhm",
        f"{cstranslate} -f -x 0.3 -c 4 -I a3m -i db_a3m -o db_cs219",
    ):
        if "hhm" in command:
            (tmp_path / "hhm").mkdir()
            subprocess.run(["hhmake", "-i", "a3m/0", "-o", "hhm/0"], cwd=tmp_path, check=True, capture_output=True)
        subprocess.run(command.split(), cwd=tmp_path, check=True, capture_output=True)
    found = cl.search(protein.alignment.query, tmp_path / "db", "hhblits")
    assert found.query == query and len(found) > 30 and sum("WW" in row for row in found.rows) == len(close)


def archive(members):
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w:gz") as tar:
        for name, content in members.items():
            (info := tarfile.TarInfo(name)).size = len(content)
            tar.addfile(info, io.BytesIO(content.encode()))
    return buffer.getvalue()


UNIREF = {"uniref.a3m": f">101\n{QUERY}\n>a\nMRVLggWEEFG-\n\0"}
RESULT = archive(UNIREF | {"bfd.mgnify30.metaeuk30.smag30.a3m": f">101\n{QUERY}\n>b\n-KILWDEFGH\n\0"})


@pytest.fixture
def server(serve, monkeypatch):
    monkeypatch.setattr(colabfold, "PAUSE", 0)

    def start(statuses, result=RESULT):
        seen = []

        def reply(method, path, body, headers):
            seen.append((method, path, parse_qs(body.decode()), headers["User-Agent"]))
            if path.startswith("/result"):
                return 200, result
            status = statuses[min(len(seen), len(statuses)) - 1]
            return (502, b"<html>") if status is None else (200, json.dumps({"id": "T", "status": status}).encode())

        return serve(reply), seen

    return start


def test_colabfold_retries_polls_merges_and_caches(server):
    url, seen = server(["RATELIMIT", "UNKNOWN", None, "PENDING", "RUNNING", "UNKNOWN", None, "COMPLETE"])
    for _ in range(2):
        assert cl.search(QUERY, method="colabfold", server=url).rows == [QUERY, "MRVLWEEFG-", "-KILWDEFGH"]
    assert [call[:2] for call in seen] == [("POST", "/ticket/msa")] * 4 + [("GET", "/ticket/T")] * 4 + [
        ("GET", "/result/download/T")
    ]
    assert seen[0][2] == {"q": [f">101\n{QUERY}\n"], "mode": ["env"]} and seen[0][3].startswith("contactlib/")


@pytest.mark.parametrize(
    ("statuses", "result", "cause"),
    [
        (["ERROR"], RESULT, "search failed"),
        (["PENDING", "MAINTENANCE"], RESULT, "maintenance"),
        (["RATELIMIT"], RESULT, "still limiting requests after"),
        ([None], RESULT, "no usable reply"),
        (["RUNNING"], RESULT, "no result after"),
        (["COMPLETE"], RESULT[:60], "damaged"),
        (["COMPLETE"], archive(UNIREF), "incomplete"),
    ],
)
def test_colabfold_gives_up_clearly(server, monkeypatch, statuses, result, cause):
    if statuses in (["RUNNING"], ["RATELIMIT"]):
        monkeypatch.setattr(colabfold, "MAX_WAIT", 0.05)
    with pytest.raises(cl.ContactlibError, match=cause):
        cl.search(QUERY, method="colabfold", server=server(statuses, result)[0])


def test_colabfold_outlasts_a_rate_limit_with_longer_pauses(server, monkeypatch):
    url, _ = server(["RATELIMIT"] * 15 + ["PENDING", "COMPLETE"])
    monkeypatch.setattr(colabfold, "PAUSE", 5)
    monkeypatch.setattr(colabfold, "_pause", (pauses := []).append)
    assert len(cl.search(QUERY, method="colabfold", server=url)) == 3
    assert pauses == [10, 20, 40, 80, *[120] * 11, 5]


def test_the_contact_address_goes_to_colabfold_alone(server, monkeypatch):
    monkeypatch.setenv("CONTACTLIB_CONTACT", "me@example.org\r\nX: é")
    url, seen = server(["COMPLETE"])
    cl.search(QUERY, method="colabfold", server=url)
    download(f"{url}/result")
    agent = f"contactlib/{cl.__version__}"
    assert [call[3] for call in seen] == [f"{agent} me@example.org__X: _"] * 2 + [agent]


def test_nothing_is_sent_unless_asked(server):
    url, seen = server(["COMPLETE"])
    with pytest.raises(cl.ContactlibError):
        cl.search(QUERY, server=url)
    assert not seen
