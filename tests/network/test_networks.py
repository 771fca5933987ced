from dataclasses import replace

import numpy as np
import pytest
import torch

import contactlib as cl
from contactlib.network.build import build_network
from contactlib.network.interface import make_inputs
from contactlib.network.layers import CropNorm
from contactlib.network.likelihood import make_labels, negative_log_likelihood
from contactlib.network.paper import Norm, PaperNetwork, ToPairs
from contactlib.network.patches import PATCH
from contactlib.training.minibatches import collate
from contactlib.training.recipes import RECIPES

QUICK = RECIPES["quick"].architecture
PAPER = RECIPES["paper"].changed(layers=4, width=8, normalisation="protein").architecture


def random_network(architecture):
    network = build_network(architecture)
    generator = torch.Generator().manual_seed(0)
    for weight in network.parameters():
        weight.data += 0.03 * torch.randn(weight.shape, generator=generator)
    return network


def make_examples(protein, architecture):
    pieces = [protein.middle(length) for length in (37, 50)]
    return [
        (make_inputs(cl.compute_features(p.alignment)), make_labels(p, np.arange(len(p.structure)), architecture))
        for p in pieces
    ]


@pytest.mark.parametrize(
    "architecture", [QUICK, replace(QUICK, normalisation="protein"), replace(QUICK, kind="shallow"), PAPER]
)
@pytest.mark.parametrize("training", [True, False])
def test_padding_changes_neither_loss_nor_gradient(protein, architecture, training):
    examples = [  # in 64 bits, so that rounding cannot tip a ReLU one way here and the other way there
        (inputs._replace(sequential=inputs.sequential.double(), pairwise=inputs.pairwise.double()), labels)
        for inputs, labels in make_examples(protein, architecture)
    ]
    network = random_network(architecture).double().train(training)

    def run(groups):
        loss = sum(
            sum(negative_log_likelihood(network(i), labels, architecture.contact_bins))
            for i, labels in map(collate, groups)
        )
        return loss, torch.cat([gradient.flatten() for gradient in torch.autograd.grad(loss, network.parameters())])

    (apart, gradient), (together, padded_gradient) = run([examples[:1], examples[1:]]), run([examples])
    assert together.item() == pytest.approx(apart.item(), rel=1e-4)
    assert (gradient - padded_gradient).norm() < 1e-5 * gradient.norm()


def test_batch_statistics_leave_out_the_padding():
    x, mask = torch.randn(2, 3, 10), (torch.arange(10) < torch.tensor([6, 10])[:, None])[:, None].float()
    real = torch.cat([x[:1, :, :6], x[1:]], 2)
    expected = torch.nn.functional.batch_norm(real, None, None, training=True)
    assert torch.allclose(Norm(3, pooled=True).eval()(x + 99 * (1 - mask), mask)[1], expected[0, :, 6:], atol=1e-4)


def test_the_step_to_2d_is_a_convolution_of_three_vectors_side_by_side():
    to_pairs, v, pairwise, (i, j) = ToPairs(5, 2, 7), torch.randn(1, 5, 37), torch.randn(1, 2, 37, 37), (4, 29)
    side_by_side = torch.cat([v[0, :, i], v[0, :, (i + j) // 2], v[0, :, j], pairwise[0, :, i, j]])
    weight = torch.cat([*to_pairs.sequential.weight[..., 0].chunk(3), to_pairs.pairwise.weight[..., 0, 0]], 1)
    bias = to_pairs.sequential.bias.view(3, 7).sum(0) + to_pairs.pairwise.bias
    pair = to_pairs(v, pairwise, torch.arange(37)[None])
    assert torch.allclose(pair[0, :, i, j], weight @ side_by_side + bias, atol=1e-5)


def test_the_paper_recipe_has_the_published_shape():
    network = build_network(RECIPES["paper"].architecture).contacts
    first, second = (
        [m for m in part.modules() if hasattr(m, "kernel_size")] for part in (network.blocks_1d, network.blocks_2d)
    )
    assert [(m.out_channels, m.kernel_size) for m in first] == [(50, (17,))] * 6
    assert [(m.out_channels, m.kernel_size) for m in second] == [(60, (3, 3))] * 60
    PaperNetwork().load_state_dict(network.state_dict())  # the defaults are the same network
    assert RECIPES["paper"].epochs == 20


def test_the_papers_network_takes_plain_tensors_and_a_mask_of_booleans():
    network, sequential, pairwise = random_network(PAPER).contacts, torch.randn(2, 26, 12), torch.randn(2, 4, 12, 12)
    logits = network(sequential, pairwise, torch.arange(12) < torch.tensor([[9], [12]]))
    assert logits.shape == (2, 12, 12) and torch.equal(logits, logits.mT)
    assert torch.allclose(logits[0, :9, :9], network(sequential[:1, :, :9], pairwise[:1, :, :9, :9])[0], atol=1e-4)


def test_predicted_properties_are_the_papers_inputs_and_reach_the_restraints(protein):
    network = random_network(PAPER)
    before = cl.predict(protein.alignment, network, advise=False)
    network.properties.output.bias.data[0] += 50  # every residue is now helix
    after = cl.predict(protein.alignment, network, advise=False)
    assert not np.allclose(before.scores, after.scores, atol=1e-4)
    assert len(cl.make_restraints(after).hydrogen_bonds) == len(after) - 4


def test_a_patch_network_reads_its_whole_patch_and_nothing_else(protein):
    network = random_network(replace(RECIPES["patch"].architecture, width=8))
    inputs, centres = make_examples(protein, QUICK)[1][0], torch.zeros(1, 50, 50, dtype=torch.bool)
    centres[0, 22, 28] = True
    pairwise = inputs.pairwise.clone().requires_grad_()
    network(inputs._replace(pairwise=pairwise, centres=centres)).distances[0, 0, 22, 28].backward()
    seen = pairwise.grad[0].abs().sum(0) > 0
    assert seen[2 : 2 + PATCH, 8 : 8 + PATCH].all() and seen.sum() == PATCH**2


def test_the_two_arms_have_equal_layers_and_channels():
    def widths(name):
        tower = build_network(RECIPES[name].architecture).tower
        return [layer.out_channels for layer in tower.modules() if isinstance(layer, torch.nn.Conv2d)]

    assert widths("patch") == widths("pixel") == [32] * 10


@pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")
def test_the_gpu_agrees_with_the_cpu(protein):
    cpu, gpu = (cl.predict(protein.alignment, device=device).scores for device in ("cpu", "cuda"))
    np.testing.assert_allclose(gpu, cpu, atol=0.03)


@pytest.mark.parametrize(("cell", "crop"), [(1, 192), (2, 192), (1, 64), (2, 300)])
def test_a_long_chain_is_normalised_as_a_crop_is(cell, crop):
    def diagonal(norm, length):
        residues = torch.arange(0, length, cell)
        band = ((residues[:, None] - residues).abs() < crop // 19).float()[None, None]
        return norm(band, None)[0, 0, 0, 0].item()

    norm = CropNorm(cl.Recipe(crop=32, final_crop=crop, max_length=700).architecture, 1, cell)
    assert diagonal(norm.train(), 1000) > 1.5 * diagonal(norm, crop)
    for length in (crop + 2, 1000):
        assert diagonal(norm.eval(), length) == pytest.approx(diagonal(norm, crop), rel=0.03)


@pytest.mark.parametrize("recipe", ["paper", "quick"])
def test_each_kind_of_network_allows_for_a_chain_longer_than_its_crops(recipe, protein):
    inputs = make_inputs(cl.compute_features(protein.alignment))
    small = RECIPES[recipe].changed(layers=4, width=8)
    networks = [random_network(small.changed(crop=n, final_crop=n).architecture).eval() for n in (24, 100, 300)]
    for network in networks[1:]:
        network.load_state_dict(networks[0].state_dict())
    cropped, whole, larger = (network(inputs).distances for network in networks)
    assert torch.equal(whole, larger) and not torch.allclose(cropped, whole, atol=1e-3)
