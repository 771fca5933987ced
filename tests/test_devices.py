"""What can be checked of GPUs without one."""

import subprocess
import sys
from pathlib import Path

import pytest
import torch

import contactlib as cl
from contactlib import devices
from contactlib.features import paper
from contactlib.training.distributed import my_device


@pytest.fixture
def useless_gpu(monkeypatch):
    """A GPU that is reported, and on which nothing runs."""
    if torch.cuda.is_available():
        pytest.skip("there is a real GPU")
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)


def test_auto_passes_over_a_gpu_that_runs_nothing(useless_gpu):
    assert devices.pick_device("auto").type == "cpu"


def test_the_cpu_is_kept_to_when_it_is_asked_for(useless_gpu, monkeypatch, small_chains):
    monkeypatch.setattr(devices, "_works", lambda device: True)  # auto now means cuda, where any tensor fails
    chain = small_chains[0]
    with pytest.raises((AssertionError, RuntimeError)):
        cl.meff(chain.alignment)
    for model in ("raptorx", "couplings", "ga"):
        assert cl.predict(chain.alignment.subsample(2), model, "cpu", advise=False).advice
    assert cl.benchmark("shallow", [chain], device="cpu", progress=False).meff.item() > 1


def test_the_memory_check_reads_what_is_free(monkeypatch):
    monkeypatch.setattr(torch.cuda, "mem_get_info", lambda device: (1e9, 16e9))
    monkeypatch.setattr(torch.cuda, "memory_reserved", lambda device: 3e9)
    monkeypatch.setattr(torch.cuda, "memory_allocated", lambda device: 2e9)
    with pytest.raises(cl.ContactlibError, match=r"2\.0 GB is free"):
        devices.check_memory(4e9, "it", torch.device("cuda"))


def test_running_out_of_memory_is_one_line(monkeypatch, protein):
    def run_out(x):
        raise torch.OutOfMemoryError("CUDA out of memory.\nTried to allocate")

    monkeypatch.setattr(paper, "fit_potts", run_out)
    with pytest.raises(cl.ContactlibError, match="GPU ran out of memory"):
        cl.couplings(protein.alignment)


def test_each_process_makes_its_own_gpu_the_current_one(monkeypatch):
    current = []
    monkeypatch.setattr(devices, "_works", lambda device: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    monkeypatch.setattr(torch.cuda, "set_device", current.append)
    monkeypatch.setenv("LOCAL_RANK", "1")
    assert [my_device("cuda")] == current == [torch.device("cuda", 1)]


def test_mps_needs_a_recent_torch(monkeypatch):
    monkeypatch.setattr(torch, "__version__", torch.torch_version.TorchVersion("2.9.1"))
    with pytest.raises(cl.ContactlibError, match=r"torch 2\.10"):
        devices.pick_device("mps")


def test_everything_runs_on_the_gpu_or_on_a_stand_in():
    tests = Path(__file__).with_name("on_gpu.py")
    run = subprocess.run([sys.executable, "-m", "pytest", tests, "--tb=short"], capture_output=True, text=True)
    assert run.returncode == 0, run.stdout
