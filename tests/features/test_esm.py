import shutil
import sys

import numpy as np
import pytest
import torch

import contactlib as cl
from contactlib.datasets.corpus import write_proteins
from contactlib.features import esm
from contactlib.features.language_models import ESM_LARGE, NOT_BLIND, describe, language_model_folder
from contactlib.prediction.checkpoints import find_model, load_checkpoint
from contactlib.prediction.feature_cache import FeatureCache
from contactlib.training.examples import Minibatches
from contactlib.training.recipes import RECIPES
from contactlib.training.trainer import Trainer

CPU = torch.device("cpu")


@pytest.fixture
def precision_of(monkeypatch):
    """Load ESM-2 in a given type, whatever this CPU is fast at."""

    def use(dtype):
        esm.load_esm.cache_clear()
        monkeypatch.setattr(esm, "fast_dtype", lambda device: dtype)

    yield use
    esm.load_esm.cache_clear()


def test_a_reading_is_what_transformers_gives(small_esm, protein, precision_of):
    precision_of(torch.float32)
    query, (tokenizer, model) = protein.alignment.query, esm.load_esm(small_esm, CPU)
    tokens = tokenizer(query, return_tensors="pt")
    outputs = model.esm(**tokens, output_attentions=True)
    maps = torch.cat(outputs.attentions, 1)[0, :, 1:-1, 1:-1]
    reading = esm.read_sequence(query, small_esm, device=CPU)
    assert torch.allclose(reading.attention, (maps + maps.mT).sqrt(), atol=1e-5)
    assert torch.allclose(reading.embedding.T, outputs.last_hidden_state[0, 1:-1], atol=1e-4)
    np.testing.assert_allclose(
        esm.contact_head(query, device=CPU),
        model.predict_contacts(tokens.input_ids, tokens.attention_mask)[0],
        atol=1e-4,
    )
    mixtures = torch.linspace(-1, 1, 2 * len(maps)).reshape(2, -1)
    mixed = esm.read_sequence(query, small_esm, mixtures, CPU).attention
    assert torch.allclose(mixed, torch.tensordot(mixtures, reading.attention, 1), atol=1e-3)


def test_bfloat16_predicts_as_float32_does(small_esm, protein, precision_of):
    maps = []
    for dtype in (torch.float32, torch.bfloat16):
        precision_of(dtype)
        maps.append(cl.predict(protein.alignment, "esm-small", "cpu").probabilities)
    assert 0 < abs(maps[0] - maps[1]).mean() < 0.003


@pytest.mark.parametrize("length", [1, 1_022, 1_023, 1_533, 1_534, 2_500])
def test_windows_cover_the_chain_and_overlap_by_half(length):
    parts = [range(length)[part] for part in esm.windows(length)]
    assert (parts[0].start, parts[-1].stop) == (0, length) and {len(part) for part in parts} == {min(length, 1_022)}
    assert all(0 < step <= 511 for step in np.diff([part.start for part in parts]))


def test_windows_are_averaged(small_esm, protein):
    query = protein.alignment.query[:45]
    whole, first, last = (esm.read_sequence(s, device=CPU, window=30) for s in (query, query[:30], query[15:]))
    assert torch.allclose(whole.attention[:, 2, 20], first.attention[:, 2, 20])
    assert torch.allclose(whole.contacts[16, 28], (first.contacts[16, 28] + last.contacts[1, 13]) / 2, atol=1e-4)
    assert torch.allclose(whole.embedding[:, 20], (first.embedding[:, 20] + last.embedding[:, 5]) / 2)
    assert not whole.seen[2, 40] and not whole.attention[:, 2, 40].any()


def test_from_one_sequence_the_language_model_helps_and_an_alignment_helps_more(small_esm, small_chains):
    def mean(model, rows):
        made = [(cl.predict(p.alignment.subsample(rows), model, advise=False), p.structure) for p in small_chains[:12]]
        return np.mean([cl.precision(*pair) for pair in made])

    assert mean("raptorx", 1) + 0.05 < mean("esm-small", 1) < mean("esm-small", 1_000) - 0.03


@pytest.mark.parametrize("sequence", ["M", "MKVLWEEFGHIKXXPQRSTVWYACDEFGHIKLM"])
def test_any_sequence_through_the_shell(small_esm, shell, write, tmp_path, sequence):
    status, _, _ = shell("predict", write(f">q\n{sequence}", "q.fasta"), "--model", "esm-small", "-o", tmp_path / "out")
    prediction = cl.read_prediction(tmp_path / "out/q/contacts.npz")
    assert status == 0 and (prediction.sequence, prediction.model) == (sequence, "esm-small")
    assert "the esm model" in prediction.advice


def test_averaged_alignments_share_one_reading(small_esm, protein, monkeypatch):
    calls, embed = [], esm._embed
    monkeypatch.setattr(esm, "_embed", lambda *arguments: calls.append(1) or embed(*arguments))
    cl.predict([protein.alignment.subsample(rows) for rows in (5, 10)], "esm-small")
    assert len(calls) == 1


def test_the_large_model_is_packaged_whole():
    network = load_checkpoint(find_model("esm"))[0]
    assert network.architecture.language_model == ESM_LARGE and network.language.reduction.fitted
    assert network.language.reduction.mixtures.shape[1] == describe(ESM_LARGE).heads


def test_training_starts_as_raptorx_and_resumes_exactly(small_esm, small_chains, tmp_path):
    chains = [protein.middle(30) for protein in small_chains[:4]]
    options = {"recipe": "esm-small", "start_from": "raptorx", "epochs": 3, "progress": False, "device": "cpu"}
    start = cl.train(chains, (), tmp_path, **options, max_steps=0)
    np.testing.assert_allclose(
        *(cl.predict(chains[0].alignment, m, "cpu").scores for m in (start, "raptorx")), atol=1e-5
    )
    cl.train(chains, (), tmp_path, **options, max_steps=1)
    resumed, whole = cl.train(chains, (), tmp_path, **options), cl.train(chains, **options)
    assert whole.network.language.attention.weight.any()
    assert all(map(torch.equal, resumed.network.state_dict().values(), whole.network.state_dict().values()))


@pytest.mark.parametrize(("withheld", "moved"), [("query_only", True), ("language_dropout", False)])
def test_training_withholds_inputs(small_esm, protein, withheld, moved):
    recipe = RECIPES["esm-small"].changed(**{"query_only": 0, "language_dropout": 0, withheld: 1})
    network, losses = load_checkpoint(find_model("esm-small"))[0], []
    for one in (recipe.changed(**{withheld: 0}), recipe):
        minibatch = Minibatches([protein], one.changed(batch_size=1), FeatureCache(), network.language.reduction)[0]
        losses.append(Trainer(network, one.changed(learning_rate=1e-12), FeatureCache(), CPU).step(minibatch)[0])
    assert losses[1] > losses[0] * 1.01
    assert bool(network.language.attention.weight.grad.any()) == moved


def test_a_local_folder_comes_first_and_damage_is_named(small_esm, tmp_path, monkeypatch, precision_of):
    source, folder = language_model_folder(small_esm), tmp_path / "esm2_t12_35M_UR50D"
    folder.mkdir()
    for name in ("config.json", "vocab.txt", "model.safetensors"):
        (folder / name).write_bytes((source / name).read_bytes()[:10_000])
    monkeypatch.setenv("CONTACTLIB_DATA", str(tmp_path))
    precision_of(torch.float32)
    with pytest.raises(cl.ContactlibError, match="esm2_t12_35M_UR50D: a file is damaged"):
        cl.predict("MKVLWEEFGH", "esm-small")


def test_without_the_extra_a_batch_fails_once(files, shell, monkeypatch):
    monkeypatch.setitem(sys.modules, "transformers", None)
    status, _, err = shell("predict", *[files / "family.a3m"] * 2, "--model", "esm", "-o", files / "out")
    assert status == 1 and err == "contactlib: ESM-2 needs the esm extra (pip install transformers)\n"


def test_benchmark_says_that_any_checkpoint_with_esm_is_not_blind(small_esm, small_chains, tmp_path, shell):
    write_proteins(tmp_path / "validation.parquet", [small_chains[0].middle(30)], "validation")
    for source, name, warned in (("esm-small", "mine", True), ("raptorx", "esm-free", False)):
        shutil.copy(find_model(source), tmp_path / name)
        status, out, _ = shell("benchmark", "--corpus", tmp_path, "--model", tmp_path / name)
        assert status == 0 and (NOT_BLIND in out) == warned
