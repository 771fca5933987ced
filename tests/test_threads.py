import threading

import numpy as np
import pytest
import torch

import contactlib as cl
from contactlib import threads
from contactlib.folding import folder

CPU = torch.device("cpu")


@pytest.fixture
def machine(monkeypatch):
    """Pretend that torch would take so many cores, of which so many are allowed and so many are idle."""
    for name in ("OMP_NUM_THREADS", "MKL_NUM_THREADS"):
        monkeypatch.delenv(name, raising=False)

    def pretend(cores, quota=64, idle=64):
        torch.set_num_threads(cores)
        monkeypatch.setattr(threads, "quota", lambda: quota)
        monkeypatch.setattr(threads, "idle_cores", lambda wait: idle)

    before = torch.get_num_threads()
    yield pretend
    torch.set_num_threads(before)


@pytest.mark.parametrize(
    ("quota", "idle", "expected"), [(64, 64, 4), (64, 3.9, 4), (64, 2.2, 2), (64, 0, 1), (0.5, 4, 1)]
)
def test_torch_gets_the_spare_cores_and_then_its_own_number_back(machine, quota, idle, expected):
    machine(4, quota, idle)
    with threads.torch_threads():
        assert torch.get_num_threads() == expected
    assert torch.get_num_threads() == 4


def test_the_users_number_stands(machine, monkeypatch):
    machine(4, idle=1)
    with threads.torch_threads():
        torch.set_num_threads(3)
    assert torch.get_num_threads() == 3
    monkeypatch.setenv("OMP_NUM_THREADS", "3")
    assert threads.spare_cores() == 3


@pytest.mark.parametrize(("cores", "quota", "at_once"), [(3, 64, 3), (1, 64, 1), (8, 2, 2)])
def test_pieces_run_at_once_on_a_thread_each(machine, cores, quota, at_once):
    machine(cores, quota)
    meeting = threading.Barrier(at_once, timeout=30)

    def work(piece):
        meeting.wait()
        return piece, torch.get_num_threads(), threading.get_ident()

    with threads.one_thread_a_piece():
        order, counts, workers = zip(*threads.side_by_side(work, range(6), CPU), strict=True)
    assert (order, set(counts), len(set(workers))) == (tuple(range(6)), {1}, at_once)
    assert torch.get_num_threads() == cores


def test_a_prediction_and_its_models_do_not_depend_on_the_cores(machine, monkeypatch):
    monkeypatch.setattr(folder, "STEPS", 10)
    alignment, results = cl.example().alignment.subsample(200), []
    for cores in (1, 3):
        machine(cores)
        prediction = cl.predict(alignment, device="cpu")
        results.append((prediction.scores, [model.coordinates for model in cl.fold(prediction, 30, device="cpu")]))
    np.testing.assert_equal(*results)
