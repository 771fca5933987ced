import os
import socket
import subprocess
import sys
import time

import numpy as np
import pytest
import torch

import contactlib as cl
from contactlib.datasets.corpus import write_proteins
from contactlib.io.tensors import read_arrays, write_arrays
from contactlib.network.build import build_network
from contactlib.prediction.checkpoints import find_model, load_checkpoint
from contactlib.prediction.feature_cache import FeatureCache
from contactlib.training import trainer
from contactlib.training.examples import Minibatches
from contactlib.training.muon import Muon
from contactlib.training.recalibration import recalibrate
from contactlib.training.recipes import RECIPES
from contactlib.training.spoiling import mutated, ragged, shallower
from contactlib.types.alphabet import GAP

SMALL = {"recipe": "quick", "epochs": 2, "crop": 40, "final_crop": 48, "progress": False, "device": "cpu"}
SETTINGS = ["--recipe", "quick", "--set", "crop=40", "--set", "final_crop=48", "--device", "cpu"]


@pytest.fixture(scope="module")
def chains(small_chains):
    return small_chains[:6]


@pytest.fixture
def corpus(tmp_path, chains):
    write_proteins(tmp_path / "corpus/train.parquet", chains, "train")
    write_proteins(tmp_path / "corpus/validation.parquet", chains[:3], "validation")
    return tmp_path / "corpus"


def weights(network):
    return torch.cat([weight.detach().flatten() for weight in network.parameters()])


def torchrun(*words, program=("-m", "contactlib")):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    launch = f"-m torch.distributed.run --master-addr 127.0.0.1 --master-port {port} --nproc-per-node 2"
    command = [sys.executable, *launch.split(), *map(str, [*program, *words])]
    return subprocess.check_output(command, text=True, timeout=300)


def test_training_learns(chains):
    history = cl.train(chains, chains, **SMALL | {"epochs": 25, "crop": 75, "final_crop": 75}).history
    assert history.loss.iloc[-1] < 0.6 * history.loss.iloc[0]
    assert history.validation_top_L.iloc[-1] > history.validation_top_L.iloc[0] + 0.2


@pytest.mark.parametrize("settings", [{}, {"optimizer": "sgd"}, {"subsampled": 0.5, "dropout": 0.2}])
def test_resuming_is_exact(tmp_path, chains, settings):
    whole = cl.train(chains, **SMALL, **settings)
    cl.train(chains, (), tmp_path, **SMALL, **settings, max_steps=4)
    resumed = cl.train(chains, (), tmp_path, **SMALL, **settings)
    assert torch.equal(weights(whole.network), weights(resumed.network))
    assert whole.history.loss.equals(resumed.history.loss)
    np.testing.assert_array_equal(
        *(cl.predict(chains[0].alignment, model, "cpu").scores for model in (tmp_path, whole))
    )
    assert not torch.equal(weights(whole.network), weights(cl.train(chains, **SMALL, **settings, seed=1).network))


def test_dropout_acts_in_training_alone_and_leaves_the_callers_random_state(chains):
    state = torch.get_rng_state()
    plain, dropped = (cl.train(chains[:2], **SMALL, dropout=rate) for rate in (0, 0.3))
    assert torch.equal(state, torch.get_rng_state())
    assert not torch.equal(weights(plain.network), weights(dropped.network))
    np.testing.assert_array_equal(*(cl.predict(chains[0].alignment, dropped, "cpu").scores for _ in range(2)))


def test_validation_needs_no_secondary_structure(tmp_path, chains):
    bare = cl.Protein.unlabelled(chains[0].alignment, chains[0].structure)
    for _ in range(2):  # the second reads the history back
        history = cl.train(chains[:2], [bare], tmp_path, **SMALL).history
        assert history.validation_top_L.notna().all() and history.validation_Q3.isna().all() and len(history) == 2


def test_subsampling_keeps_two_more_sets_of_features_a_chain(tmp_path, protein):
    cl.train([protein.middle(30)], (), tmp_path, **SMALL | {"epochs": 12}, subsampled=0.6)
    assert len(list((tmp_path / "features").iterdir())) == 3


def test_shallower_alignments_are_of_the_same_family(protein):
    whole = protein.alignment
    samples, rows = [shallower(whole, seed) for seed in range(40)], set(whole.rows)
    assert min(map(len, samples)) < 5 < len(whole) / 8 < max(map(len, samples)) <= len(whole) / 2 + 1
    assert len({sample.query for sample in samples}) > 5
    for sample in samples:
        assert "-" not in sample.query and (sample.codes[0] == whole.codes[0]).mean() >= 0.4
        assert set(sample.rows[1:]) <= rows
    assert shallower(whole, 3).rows == samples[3].rows
    assert shallower(cl.Alignment.from_sequence("MKXLW"), 0).rows == ["MKXLW"]


def test_a_ragged_alignment_loses_residues_of_homologues_alone(protein):
    whole, cut = protein.alignment, ragged(protein.alignment)
    assert cut.rows[0] == whole.query and cut.rows == ragged(whole).rows
    assert ((cut.codes == whole.codes) | (cut.codes == GAP)).all()
    assert 0.2 < (cut.codes != GAP).sum() / (whole.codes != GAP).sum() < 0.8
    assert (cut.codes[1:, [0, -1]] == GAP).all(0).any()


def test_a_mutated_query_keeps_its_length_and_some_residues(protein):
    query = protein.alignment.query
    assert mutated(query) == mutated(query)
    assert 0.3 < np.mean([a == b for a, b in zip(query, mutated(query), strict=True)]) < 0.9


def test_a_chain_is_shown_in_as_many_forms_as_the_recipe_says(protein):
    class Remembering(FeatureCache):
        def __getitem__(self, alignment):
            shown.add(alignment.codes.tobytes())
            return features

    shown, features = set(), cl.compute_features(protein.alignment)
    recipe = RECIPES["quick"].changed(epochs=60, subsampled=0.6, samples=3, ragged=0.2)
    minibatches = Minibatches([protein], recipe, Remembering())
    list(minibatches.load(range(60), torch.device("cpu")))
    forms = [protein.alignment, ragged(protein.alignment), *(shallower(protein.alignment, k) for k in range(3))]
    assert shown == {form.codes.tobytes() for form in forms}


def test_muon_moves_each_kernel_as_if_it_were_alone():
    def moved(kernels):
        parameters = [torch.nn.Parameter(torch.ones_like(kernel)) for kernel in kernels]
        for parameter, kernel in zip(parameters, kernels, strict=True):
            parameter.grad = kernel
        Muon(parameters, 0.1, 0).step()
        return [1 - parameter.detach() for parameter in parameters]

    random = torch.Generator().manual_seed(0)
    kernels = [size * torch.randn(4, 4, 3, generator=random) for size in (1, 100)]
    kernels += [torch.randn(9, 2, 1, generator=random)]
    for kernel, update in zip(kernels, moved(kernels), strict=True):
        torch.testing.assert_close(update, moved([kernel])[0])
        values = torch.linalg.svdvals(update.flatten(1))
        assert values.max() < 2 * values.min() and (update * kernel).sum() > 0


def test_a_folder_with_another_run_is_left_alone(tmp_path, chains):
    cl.train(chains, (), tmp_path, **SMALL, max_steps=1)
    before = (tmp_path / "model.safetensors").read_bytes()
    for proteins, change in ((chains, {"seed": 3}), (chains[:4], {})):
        with pytest.raises(cl.ContactlibError, match="other settings or proteins"):
            cl.train(proteins, (), tmp_path, **SMALL, **change)
    assert (tmp_path / "model.safetensors").read_bytes() == before


def test_a_resumed_run_notices_other_validation_data(tmp_path, chains):
    cl.train(chains, chains[:1], tmp_path, **SMALL, max_steps=1)
    with pytest.raises(cl.ContactlibError, match="other validation proteins"):
        cl.train(chains, chains[1:2], tmp_path, **SMALL)


def test_the_size_of_the_crops_is_kept_with_the_weights(tmp_path, chains):
    cl.train(chains, (), tmp_path, **SMALL, max_steps=1)
    assert load_checkpoint(tmp_path)[0].architecture.largest_crop == 48
    assert load_checkpoint(find_model("raptorx"))[0].architecture.largest_crop == 192


def test_an_overflow_in_float16_skips_the_step_of_every_optimiser(chains, monkeypatch):
    monkeypatch.setattr(trainer, "fast_dtype", lambda device: torch.float16)
    recipe = RECIPES["quick"].changed(crop=12, final_crop=12)
    one = trainer.Trainer(build_network(recipe.architecture), recipe, FeatureCache(), torch.device("cpu"))
    minibatch, before = Minibatches(chains, recipe, FeatureCache())[1], weights(one.network)
    with one.network.output.bias.register_hook(lambda gradient: gradient * torch.inf):  # AdamW's, and not Muon's
        one.step(minibatch)
    assert torch.equal(weights(one.network), before) and one.scaler.get_scale() < 2**16
    one.scaler.update(new_scale=16.0)
    one.step(minibatch)
    assert weights(one.network).isfinite().all() and not torch.equal(weights(one.network), before)


def test_training_further_starts_from_the_given_weights(tmp_path, chains):
    first = cl.train(chains, (), tmp_path / "first", **SMALL)
    options = SMALL | {"start_from": tmp_path / "first"}
    assert torch.equal(
        weights(cl.train(chains, (), tmp_path / "next", **options, max_steps=0).network), weights(first.network)
    )
    assert cl.train(chains, (), tmp_path / "next", **options).history.loss.iloc[0] < first.history.loss.iloc[0]
    with pytest.raises(cl.ContactlibError, match="other settings or proteins"):
        cl.train(chains, (), tmp_path / "next", **SMALL)
    for start, cause in (("raptorx", "architecture"), ("ga", "architecture"), ("mi", "no weights")):
        with pytest.raises(cl.ContactlibError, match=cause):
            cl.train(chains, **SMALL, start_from=start)


def test_recalibration_undoes_overconfidence(chains):
    networks = [load_checkpoint(find_model("raptorx"))[0] for _ in range(2)]
    networks[1].output.weight.data *= 1.5
    networks[1].output.bias.data *= 1.5
    plain, bold = (recalibrate(network, chains[:3]) for network in networks)
    assert bold["scale"] == pytest.approx(plain["scale"] / 1.5, rel=0.01)
    np.testing.assert_allclose(*(cl.predict(chains[0].alignment, network).scores for network in networks), atol=0.01)


def test_a_checkpoint_without_the_newer_settings_resumes(tmp_path, chains):
    cl.train(chains, (), tmp_path, **SMALL, max_steps=2)
    arrays, settings = read_arrays(tmp_path / "checkpoint.safetensors")
    recipe = settings["log"]["recipe"]
    del recipe["query_only"], recipe["language_dropout"], recipe["subsampled"], recipe["dropout"]
    del recipe["architecture"]["language_model"], settings["architecture"]["language_model"]
    write_arrays(tmp_path / "checkpoint.safetensors", arrays, settings)
    resumed = cl.train(chains, (), tmp_path, **SMALL)
    assert torch.equal(weights(resumed.network), weights(cl.train(chains, **SMALL).network))


@pytest.mark.parametrize("name", ["model.safetensors", "features"])
def test_damage_is_named(tmp_path, chains, name):
    cl.train(chains, (), tmp_path, **SMALL, max_steps=3)
    for path in [tmp_path / name] if "." in name else (tmp_path / name).iterdir():
        path.write_bytes(path.read_bytes()[:-4] + b"oops")
    with pytest.raises(cl.ContactlibError, match=r"\.safetensors: the file is damaged"):
        cl.predict(chains[0].alignment, tmp_path) if "." in name else cl.train(chains, (), tmp_path, **SMALL)


@pytest.mark.parametrize(
    "setting",
    [{"layer": 4}, {"layers": 3}, {"epochs": "two"}, {"features": ("colour",)}, {"epochs": 0}, {"dropout": 1}],
)
def test_bad_settings_fail_at_once(chains, setting):
    with pytest.raises(cl.ContactlibError, match=next(iter(setting))):
        cl.train(chains, **SMALL | setting)


@pytest.mark.parametrize("recipe", ["paper", "shallow", "pixel", "patch", "raptorx"])
def test_every_recipe_takes_steps(chains, recipe):
    pieces = [protein.middle(length) for protein, length in zip(chains, (20, 24, 22), strict=False)]
    run = cl.train(pieces, (), None, recipe, epochs=2, batch_size=3, progress=False)
    assert run.history.loss.nunique() == 2 and np.isfinite(cl.predict(pieces[0].alignment, run).scores).all()


def test_mixed_precision_follows_float32(chains, monkeypatch):
    losses = []
    for dtype in (torch.float32, torch.bfloat16):
        monkeypatch.setattr(trainer, "fast_dtype", lambda device, dtype=dtype: dtype)
        losses.append(cl.train(chains[:2], **SMALL | {"crop": 20, "final_crop": 20}).history.loss.iloc[-1])
    assert losses[0] != losses[1] and losses[1] == pytest.approx(losses[0], rel=0.05)


def test_a_folder_named_as_a_packaged_model_is_told_from_it(tmp_path, corpus, chains, shell, monkeypatch, caplog):
    monkeypatch.chdir(tmp_path)
    advised = shell("train", "--corpus", corpus, "-o", "shallow", *SETTINGS, "--max-steps", 1)[1].split()[-1]
    mine = cl.predict(chains[0].alignment, advised, advise=False)
    np.testing.assert_array_equal(mine.scores, cl.predict(chains[0].alignment, tmp_path / "shallow").scores)
    assert mine.model == "./shallow" and cl.predict(chains[0].alignment, "shallow").model == "shallow"
    assert "your folder of that name is ./shallow" in caplog.text


def test_a_killed_run_resumes(tmp_path, corpus, chains, shell):
    words = ["train", "--corpus", corpus, "-o", tmp_path / "run", *SETTINGS, "--set", "epochs=12"]
    threads = {"OMP_NUM_THREADS": str(torch.get_num_threads())}
    with subprocess.Popen([sys.executable, "-m", "contactlib", *words], env=os.environ | threads) as process:
        history = tmp_path / "run/history.csv"
        while process.poll() is None and not (history.exists() and history.stat().st_size > 10):
            time.sleep(0.02)
        process.kill()
    assert load_checkpoint(tmp_path / "run")[1]["log"]["step"] < 36
    assert shell(*words)[0] == 0
    whole = cl.train(chains, **SMALL | {"epochs": 12})
    assert torch.equal(weights(load_checkpoint(tmp_path / "run")[0]), weights(whole.network))


def test_two_processes_train_as_one_does(tmp_path, corpus, chains):
    torchrun(
        "train", "--corpus", corpus, "-o", tmp_path / "run", *SETTINGS, "--set", "epochs=2", "--set", "optimizer=sgd"
    )
    network, notes, _ = load_checkpoint(tmp_path / "run")
    alone = cl.train(chains, chains[:3], **SMALL, optimizer="sgd")
    assert torch.allclose(weights(network), weights(alone.network), atol=2e-4)
    assert notes["log"]["history"][-1]["loss"] == pytest.approx(alone.history.loss.iloc[-1], rel=0.01)


def test_two_processes_connect_again_for_each_run_of_a_script(tmp_path):
    (script := tmp_path / "runs.py").write_text(
        """import time, torch
from contactlib.training.distributed import add_up, process_group, rank
for run in range(4):
    with process_group(cpu := torch.device("cpu")):
        total = add_up([run], cpu)[0]
    if rank() == run % 2:  # the other one is first to connect again
        print(total, flush=True)
        time.sleep(0.5)
"""
    )
    assert torchrun(program=[script]).split() == ["0", "2", "4", "6"]


def test_two_processes_share_out_the_files(tmp_path, chains):
    for protein in chains[:3]:
        cl.write_alignment(protein.alignment, tmp_path / f"{protein.id}.a3m")
    printed = torchrun("predict", *tmp_path.glob("*.a3m"), "-o", tmp_path / "out", "--device", "cpu")
    assert printed.count("written to") == 3
    assert {path.name for path in (tmp_path / "out").iterdir() if path.is_dir()} == {
        protein.id for protein in chains[:3]
    }
