"""A user's own module trains, resumes, predicts and benchmarks as ours do."""

import numpy as np
import pytest
import torch
from torch import nn

import contactlib as cl
from contactlib.network.paper import PaperNetwork

SMALL = {"epochs": 4, "batch_size": 2, "crop": 40, "final_crop": 40, "progress": False, "device": "cpu"}


class Mine(nn.Module):
    def __init__(self, width=8):
        super().__init__()
        self.single = nn.LazyConv1d(width, 1)
        self.pair = nn.Conv2d(30, width, 1)
        self.rest = nn.Sequential(
            nn.BatchNorm2d(width), nn.Dropout(0.1), nn.Conv2d(width, width, 3, padding=1), nn.ReLU()
        ).append(nn.Conv2d(width, 1, 1))

    def forward(self, sequential, pairwise, mask=None):
        v = self.single(sequential)
        return self.rest(self.pair(pairwise) + v[..., None] + v[..., None, :])[:, 0]


def new(seed=0):
    torch.manual_seed(seed)
    return Mine()


def scores(alignment, model, network=None):
    return cl.predict(alignment, model, "cpu", advise=False, network=network).scores


def test_it_learns_and_loads_back_into_a_new_instance(tmp_path, small_chains):
    chains, mine = small_chains[:4], new()
    run = cl.train(chains, chains[:1], tmp_path, network=mine, **SMALL | {"epochs": 15}, learning_rate=0.01)
    assert run.history.loss.iloc[-1] < 0.6 * run.history.loss.iloc[0] and mine.rest[1].p == 0.1
    alignment, fresh = chains[0].alignment, new(1)
    np.testing.assert_array_equal(scores(alignment, tmp_path, fresh), scores(alignment, run))
    assert torch.equal(fresh.pair.weight, mine.pair.weight)
    assert len(cl.make_restraints(cl.predict(alignment, run, advise=False)).contacts) >= alignment.length
    with pytest.raises(cl.ContactlibError, match=r"your own Mine.*network="):
        cl.predict(alignment, tmp_path)
    with pytest.raises(cl.ContactlibError, match="do not fit this Mine"):
        scores(alignment, tmp_path, Mine(width=9))
    with pytest.raises(cl.ContactlibError, match="leave out network="):
        scores(alignment, "raptorx", Mine())


def test_resuming_is_exact_whatever_the_new_instance_holds(tmp_path, small_chains):
    chains = small_chains[:4]
    whole = cl.train(chains, network=new(), **SMALL)
    cl.train(chains, (), tmp_path, network=new(), max_steps=3, **SMALL)
    resumed = cl.train(chains, (), tmp_path, network=new(5), **SMALL)
    np.testing.assert_array_equal(*(scores(chains[0].alignment, run) for run in (whole, resumed)))


def test_the_papers_weights_load_into_a_class_of_the_same_layers(tmp_path, small_chains):
    cl.train(small_chains[:2], (), tmp_path, "paper", layers=2, width=8, **SMALL)
    alignment = small_chains[0].middle(SMALL["crop"]).alignment  # for a longer one, the library adjusts the norms
    own = PaperNetwork(layers=(6, 2), widths=(50, 8))
    np.testing.assert_array_equal(scores(alignment, tmp_path, own), scores(alignment, tmp_path))


def test_a_network_that_does_not_fit_its_inputs_or_its_output_is_told_so(small_chains):
    with pytest.raises(cl.ContactlibError, match="26 and 4 channels"):
        cl.train(small_chains[:2], recipe="paper", network=Mine(), **SMALL)
    wide = Mine()
    del wide.single
    wide.forward = lambda sequential, pairwise, mask=None: wide.pair(pairwise)
    with pytest.raises(cl.ContactlibError, match=r"shape \(B, L, L\)"):
        cl.train(small_chains[:2], network=wide, **SMALL)


def test_unusual_buffers_are_saved_and_loaded(tmp_path, small_chains):
    def unusual(value):
        network = new()
        network.register_buffer("expanded", torch.full((3,), value).expand(2, -1))
        network.register_buffer("narrow", torch.full((3,), value, dtype=torch.bfloat16))
        return network

    cl.train(small_chains[:2], (), tmp_path, network=unusual(7), **SMALL)
    scores(small_chains[0].alignment, tmp_path, fresh := unusual(0))
    assert (fresh.expanded == 7).all() and (fresh.narrow == 7).all()
    fresh.register_buffer("waves", torch.ones(2, dtype=torch.complex64))
    with pytest.raises(cl.ContactlibError, match="waves is not a tensor of real numbers"):
        cl.train(small_chains[:2], network=fresh, **SMALL)
