"""A batch that is shared out between processes."""

import os
import subprocess
import sys
from contextlib import suppress

import pandas as pd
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


@pytest.fixture
def running(tmp_path, protein):
    """A batch that has written its first result: its first process, and the others."""
    for k in range(40):
        cl.write_alignment(protein.alignment, tmp_path / f"{k}.a3m")
    command = [sys.executable, "-um", "contactlib", "predict", *tmp_path.iterdir(), "--device", "cpu", "-o", tmp_path]
    cores = dict.fromkeys(["OMP_NUM_THREADS", "MKL_NUM_THREADS"], "2")
    with psutil.Popen(command, env=os.environ | cores, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as first:
        first.stdout.readline()
        others = first.children()
        yield first, others
        for process in (first, *others):
            with suppress(psutil.NoSuchProcess):
                process.kill()


def test_the_other_processes_end_when_the_first_is_killed(running):
    first, others = running
    first.kill()
    first.communicate(timeout=20)  # the pipe closes with the last process
    assert len(others) >= 2


def test_a_killed_worker_gives_a_clear_error_and_what_was_finished_stays(running, tmp_path):
    first, others = running
    others[-1].kill()
    errors = first.communicate(timeout=60)[1].decode()
    assert first.returncode == 1 and "a worker process was killed" in errors and "Traceback" not in errors
    finished = pd.read_csv(tmp_path / "summary.csv")
    assert 1 <= len(finished) <= len(list(tmp_path.glob("*/contacts.npz"))) < 40
