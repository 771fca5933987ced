"""Inputs that are too large and disks that are too small, in a process that really is capped."""

import gzip
import subprocess
import sys

import pytest

import contactlib as cl

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the caps are Linux's")
ATOM = b"ATOM      1  CA  ALA A   1       1.000   1.000   1.000  1.00  0.00\n"
# The cap on memory is set once torch is loaded, since its builds differ widely in size.
CAPPED = """
import resource, sys, psutil, torch
from contactlib.cli.main import main
torch.set_num_threads(1)
resource.setrlimit(resource.RLIMIT_AS, (psutil.Process().memory_info().vms + 2 * 10**9,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
resource.setrlimit(resource.RLIMIT_FSIZE, (int(sys.argv[1]),) * 2)
sys.exit(main(sys.argv[2:]))
"""


def refusal(folder, *words, file_bytes=10**9):
    before = set(folder.rglob("*"))
    result = subprocess.run([sys.executable, "-c", CAPPED, str(file_bytes), *words], cwd=folder, capture_output=True)
    assert result.returncode == 1 and set(folder.rglob("*")) == before
    (line,) = result.stderr.decode().splitlines()
    return line


@pytest.mark.parametrize(
    ("name", "start", "piece", "millions", "cause"),
    [
        ("one_line.a3m.gz", b">q\n", b"M", 4_000, "the most that can be read"),
        ("blank.a3m.gz", b">q\nMKVLW\n", b"\n", 100, "lines is past the limit"),
        ("deep.a3m.gz", b"", b">q\nMKVLW\n", 3, "3,000,000 rows is past the limit"),
        ("atoms.pdb.gz", b"", ATOM, 4, "lines is past the limit"),
        ("pairs.rr.gz", b"PFRMAT RR\n", b"1 9 0.5\n", 20, "lines is past the limit"),
    ],
    ids=lambda value: value if str(value).endswith(".gz") else "",
)
def test_a_gzip_bomb_is_refused(files, name, start, piece, millions, cause):
    (files / name).write_bytes(gzip.compress(start) + gzip.compress(piece * 10**6, 1) * millions)
    words = {"a3m": ["predict", name], "pdb": ["predict", "family.a3m", "--native", name], "rr": ["restraints", name]}
    line = refusal(files, *words[name.split(".")[1]], "-o", "out")
    assert line.startswith(f"contactlib: {name}: ") and cause in line


@pytest.mark.parametrize(("length", "cause"), [(2_400, "GB of memory"), (2_600, "past the limit of 2,500")])
def test_a_long_chain_is_refused_before_the_work(tmp_path, length, cause):
    (tmp_path / "long.fasta").write_text(">long\n" + "MKVLWEEFGH" * (length // 10))
    assert cause in refusal(tmp_path, "predict", "long.fasta", "-o", "out", "--device", "cpu")


def test_a_write_that_runs_out_of_room_leaves_nothing(files, prediction):
    cl.write_results(prediction, files / "warm")  # so that matplotlib has no cache left to write
    line = refusal(files, "predict", "family.a3m", "-o", "out", "--device", "cpu", file_bytes=100_000)
    assert line == "contactlib: out/family/contacts.npz: File too large"
