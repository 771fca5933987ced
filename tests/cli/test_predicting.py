"""A batch that is shared out between processes."""

import os
import subprocess
import sys
from contextlib import suppress

import psutil
import pytest

import contactlib as cl
from contactlib.cli import predicting


@pytest.fixture
def inputs(tmp_path, small_chains):
    """Four good files, of which the first is the longest, and a bad one."""
    paths = [tmp_path / f"{name}.a3m" for name in ("long", "b", "bad", "c", "d")]
    for path, chain, length in zip(paths, small_chains, (45, 30, 30, 25, 28), strict=False):
        cl.write_alignment(chain.middle(length).alignment, path)
    paths[2].write_text(">query\n")
    return paths


def test_it_gives_what_one_process_gives(inputs, tmp_path, shell, monkeypatch, caplog):
    done_here, predict, outcomes = [], predicting.Work.predict, []
    monkeypatch.setattr(predicting.Work, "predict", lambda *args: done_here.append(args[1]) or predict(*args))
    monkeypatch.setattr(predicting, "_SMALL_CHAIN", 40)
    for cores in (1, 2):
        monkeypatch.setattr(predicting, "allowed_cores", lambda cores=cores: cores)
        (home := tmp_path / str(cores)).mkdir()
        monkeypatch.chdir(home)
        done_here.clear()
        caplog.clear()
        said = shell("predict", *inputs, "-o", "out", "--device", "cpu")
        files = {path.relative_to(home): path.read_bytes() for path in home.rglob("*") if path.is_file()}
        outcomes.append((said, caplog.messages, files))
    assert outcomes[0] == outcomes[1] and done_here == [[str(inputs[0])]]
    assert said[0] == 1 and said[1].count("written to") == 4 and "bad.a3m" in said[2]


@pytest.mark.parametrize(("cores", "memory"), [(1, 10**11), (8, 15 * 10**8)])
def test_no_process_is_started_without_a_core_and_memory_for_it(inputs, tmp_path, shell, monkeypatch, cores, memory):
    monkeypatch.setattr(predicting, "allowed_cores", lambda: cores)
    monkeypatch.setattr(predicting, "free_memory", lambda: memory)
    monkeypatch.setattr(predicting, "DataLoader", None)
    assert shell("predict", *inputs, "-o", tmp_path / "out", "--model", "mi")[1].count("written to") == 4


def test_the_other_processes_end_when_the_first_is_killed(tmp_path, protein):
    for k in range(40):
        cl.write_alignment(protein.alignment, tmp_path / f"{k}.a3m")
    command = [sys.executable, "-um", "contactlib", "predict", *tmp_path.iterdir(), "--device", "cpu", "-o", tmp_path]
    cores = dict.fromkeys(["OMP_NUM_THREADS", "MKL_NUM_THREADS"], "2")
    with psutil.Popen(command, env=os.environ | cores, stdout=subprocess.PIPE) as first:
        first.stdout.readline()
        others = first.children()
        first.kill()
        try:
            first.communicate(timeout=20)  # the pipe closes with the last process
        finally:
            for process in others:
                with suppress(psutil.NoSuchProcess):
                    process.kill()
    assert len(others) >= 2
