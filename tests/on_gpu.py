"""Every public function that takes a device, on CUDA or else on a stand-in for it.

`test_devices.py` runs this file in its own process.
"""

import inspect
import os
import shutil
from types import SimpleNamespace

import numpy as np
import pytest
import torch

import contactlib as cl
from contactlib.course import epochs, make_examples, mean_precision
from contactlib.course.exercises import networks
from contactlib.features import esm, paper, rows
from contactlib.folding import folder
from contactlib.genetic.evolution import Evolution
from contactlib.prediction.checkpoints import MODELS, find_model, load_checkpoint
from contactlib.training import trainer
from contactlib.training.examples import Minibatches

if torch.cuda.is_available():
    GPU = "cuda"
else:
    from tests import standin

    GPU = standin.DEVICE.type
needs_cuda = pytest.mark.skipif(GPU != "cuda", reason="there is no GPU")

CHAIN = cl.example("1ctfA").middle(40)
FAMILY = CHAIN.alignment.subsample(60)
CHAINS = [CHAIN.middle(28), cl.example("1q5yA").middle(32)]
TRAINING = {"epochs": 2, "batch_size": 2, "crop": 24, "final_crop": 24, "progress": False}


def compared(folder, device):
    cl.write_rr(cl.predict(CHAIN.alignment, "mi", "cpu", advise=False), folder / f"{CHAIN.id}.rr")
    return cl.benchmark_predictions([folder], [CHAIN], "shallow", device=device, progress=False).meff


def evolved(device):
    chains = [cl.LabelledChain.of(protein.alignment, protein.structure) for protein in (CHAIN, *CHAINS)]
    return cl.train_ensemble(chains, 1, 50, Evolution(max_generations=2), device=device, progress=False).centres


CALLS = {
    **{
        name: lambda _, device, name=name: getattr(cl, name)(FAMILY, device=device)
        for name in ("meff", "sequence_weights", "profile", "mutual_information", "contact_potential", "couplings")
    },
    "compute_features": lambda _, device: cl.compute_features(FAMILY, device).pairwise,
    "predict_domains": lambda _, device: (
        cl.predict_domains(FAMILY.query, ["1-20"], cl.Alignment.from_sequence, device=device).scores
    ),
    "benchmark": lambda _, device: cl.benchmark("shallow", [CHAIN], device=device, progress=False).meff,
    "benchmark_predictions": compared,
    "train_ensemble": lambda _, device: evolved(device),
    "recalibrate": lambda _, device: cl.recalibrate(
        load_checkpoint(find_model("shallow"))[0].to(device), [cl.example("1ctfA")], device=device
    )["scale"],
}


def operations():
    return torch.cuda.memory_stats().get("allocation.all.allocated", 0) if GPU == "cuda" else standin.operations[0]


def agree(call, tolerance=0.01):
    """The call must use the GPU, and give what it gives on the CPU."""
    expected, before = call("cpu"), operations()
    np.testing.assert_allclose(call(GPU), expected, atol=tolerance)
    assert operations() > before + 10


@pytest.fixture(autouse=True)
def float32(monkeypatch):
    monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda: False)
    monkeypatch.setattr(trainer, "fast_dtype", lambda device: torch.float32)
    monkeypatch.setattr(esm, "fast_dtype", lambda device: torch.float32)


def test_the_stand_in_refuses_what_a_gpu_would():
    there, here = torch.ones(3, device=GPU), torch.ones(3)
    for mistake in (lambda: there + here, lambda: here[there > 0], lambda: torch.cat([here, there]), there.numpy):
        with pytest.raises((RuntimeError, TypeError)):
            mistake()
    assert (there[here > 0] * here.sum()).cpu().tolist() == [3, 3, 3]


def test_no_function_is_left_out():
    functions = {name: getattr(cl, name) for name in cl.__all__ if inspect.isfunction(getattr(cl, name))}
    with_device = {name for name, one in functions.items() if "device" in inspect.signature(one).parameters}
    assert with_device <= {*CALLS, "predict", "fold", "train", "contact_head"}


@pytest.mark.parametrize("name", CALLS)
def test_function(name, tmp_path):
    agree(lambda device: CALLS[name](tmp_path, device))


@pytest.mark.parametrize("model", [model for model in MODELS if not model.startswith("esm")])
def test_predict(model):
    agree(lambda device: cl.predict(FAMILY, model, device, advise=False).scores)


def test_deep_and_long_alignments():
    agree(lambda device: rows.thin(FAMILY, 20, device).codes)
    agree(lambda device: rows.by_windows(paper.information, *rows.weighted_rows(FAMILY, device), 20).cpu())


def test_language_model(small_esm):
    agree(lambda device: cl.contact_head(FAMILY.query, device=device))
    agree(lambda device: cl.predict(FAMILY, "esm-small", device, advise=False).scores)


@pytest.mark.parametrize("protocol", ["best", "z"])
def test_fold(protocol, monkeypatch):
    monkeypatch.setattr(folder, "STEPS", 6)
    prediction = cl.predict(FAMILY, advise=False)
    agree(lambda device: cl.fold(prediction, 2, protocol, device=device)[0].coordinates, 0.1)


def test_only_a_large_fold_goes_to_the_gpu_unasked(monkeypatch):
    monkeypatch.setattr(folder, "pick_device", lambda device: GPU if device == "auto" else device)
    monkeypatch.setattr(folder, "check_memory", lambda *_: None)
    monkeypatch.setattr(folder, "build_models", lambda *arguments: places.append(arguments[-1]) or [])
    places, prediction = [], cl.predict(FAMILY, advise=False)
    for n_models, device in ((20, "auto"), (2_000, "auto"), (20, GPU)):
        cl.fold(prediction, n_models, device=device)
    assert places == ["cpu", GPU, GPU]


@pytest.mark.parametrize("recipe", ["quick", "paper", "shallow", "patch", "esm-small"])
def test_train_and_resume(recipe, tmp_path, request):
    changes = {"layers": 4} if recipe == "paper" else {}
    if recipe == "esm-small":
        request.getfixturevalue("small_esm")
        changes = {"start_from": "esm-small"}

    def train(device):
        options = TRAINING | changes | {"device": device}
        for steps in (1, None):
            run = cl.train(CHAINS, [CHAIN], tmp_path / device, recipe, max_steps=steps, **options)
        return run.history.loss

    agree(train, 0.2 if recipe == "patch" else 0.02)  # a padded batch draws other patches


@needs_cuda
@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])  # a T4 has only the second
@pytest.mark.parametrize(("recipe", "compiled"), [("quick", False), ("paper", False), ("paper", True)])
def test_training_in_16_bits_learns_as_in_32(recipe, compiled, dtype, monkeypatch):
    def losses(**options):
        settings = TRAINING | {"epochs": 40, "layers": 4, "optimizer": "muon", "learning_rate": 0.002}
        return cl.train(CHAINS, (), None, recipe, device=GPU, **settings, **options).history.loss

    exact = losses()
    monkeypatch.setattr(trainer, "fast_dtype", lambda device: dtype)
    rounded = losses(compiled=compiled)
    assert rounded[35:].mean() < 0.8 * rounded[0]
    assert rounded[35:].mean() == pytest.approx(exact[35:].mean(), rel=0.3)


def test_a_container_without_shared_memory_gets_no_workers(monkeypatch):
    minibatches = Minibatches(CHAINS, cl.Recipe(), None)
    assert minibatches._workers() > 0
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=64e6))
    monkeypatch.setattr(Minibatches, "__getitem__", lambda self, step: os.getpid())
    assert list(minibatches.load(range(2), torch.device(GPU))) == [os.getpid()] * 2


def test_workers_make_the_minibatches_whose_features_are_ready(tmp_path, monkeypatch):
    made_here, make = [], Minibatches.__getitem__
    monkeypatch.setattr(Minibatches, "__getitem__", lambda self, step: made_here.append(step) or make(self, step))
    for run in ("first", "second"):
        made_here.clear()
        cl.train(CHAINS, (), tmp_path / run, "quick", device=GPU, cache_dir=tmp_path, **TRAINING)
        assert bool(made_here) == (run == "first")


def test_a_students_network(tmp_path):
    def train(device):
        torch.manual_seed(0)
        network, examples = networks.Network((26, 4), (2, 2), (4, 4), 3).to(device), make_examples(CHAINS, device)
        for _ in range(2):  # the second time it resumes
            parts = network, torch.optim.Adam(network.parameters()), examples, networks.masked_loss
            (_, loss), *_ = epochs(1, networks.train_on, *parts, tmp_path / device)
        return loss, mean_precision(network, examples, CHAINS)

    agree(train, 0.05)
