from dataclasses import replace

import numpy as np
import pytest
import torch

import contactlib as cl
from contactlib.network.baselines import PATCH, build_network
from contactlib.network.inference import make_inputs
from contactlib.network.layers import CROP, Norm
from contactlib.network.likelihood import make_labels, negative_log_likelihood
from contactlib.training.minibatches import collate
from contactlib.training.recipes import RECIPES

QUICK = RECIPES["quick"].architecture
CPU = torch.device("cpu")


def random_network(architecture):
    network = build_network(architecture)
    generator = torch.Generator().manual_seed(0)
    for weight in network.parameters():
        weight.data += 0.03 * torch.randn(weight.shape, generator=generator)
    return network


@pytest.fixture(scope="module")
def examples(protein):
    pieces = [protein.middle(length) for length in (37, 50)]
    return [
        (make_inputs(cl.compute_features(p.alignment)), make_labels(p, np.arange(len(p.structure)), QUICK))
        for p in pieces
    ]


@pytest.mark.parametrize(
    "architecture", [QUICK, replace(QUICK, normalisation="protein"), replace(QUICK, kind="shallow")]
)
@pytest.mark.parametrize("training", [True, False])
def test_padding_changes_neither_loss_nor_gradient(examples, architecture, training):
    network = random_network(architecture).train(training)

    def run(groups):
        loss = sum(
            sum(negative_log_likelihood(network(i), labels, 5)) for i, labels in (collate(g, CPU) for g in groups)
        )
        return loss, torch.cat([gradient.flatten() for gradient in torch.autograd.grad(loss, network.parameters())])

    (apart, gradient), (together, padded_gradient) = run([examples[:1], examples[1:]]), run([examples])
    assert together.item() == pytest.approx(apart.item(), rel=1e-4)
    assert (gradient - padded_gradient).norm() < 1e-3 * gradient.norm()


def test_batch_statistics_leave_out_the_padding():
    x, mask = torch.randn(2, 3, 10), (torch.arange(10) < torch.tensor([6, 10])[:, None])[:, None].float()
    real = torch.cat([x[:1, :, :6], x[1:]], 2)
    expected = torch.nn.functional.batch_norm(real, None, None, training=True)
    assert torch.allclose(Norm(3, "batch").eval()(x + 99 * (1 - mask), mask)[1], expected[0, :, 6:], atol=1e-4)


def test_the_step_to_2d_is_a_convolution_of_three_vectors_side_by_side(examples):
    to_pairs, inputs = random_network(QUICK).to_pairs, examples[0][0]
    v, (i, j) = torch.randn(1, QUICK.width_1d + 6, 37), (4, 29)
    side_by_side = torch.cat([v[0, :, i], v[0, :, (i + j) // 2], v[0, :, j]])
    weight = torch.cat(to_pairs.sequential.weight[..., 0].chunk(3), 1)
    change = to_pairs(v, inputs.pairwise, inputs.positions) - to_pairs(0 * v, inputs.pairwise, inputs.positions)
    assert torch.allclose(change[0, :, i, j], weight @ side_by_side, atol=1e-4)


def test_the_paper_preset_has_the_published_shape():
    network = build_network(RECIPES["paper"].architecture)
    first, second = (
        [m for m in part.modules() if hasattr(m, "kernel_size")] for part in (network.sequential.blocks, network.tower)
    )
    assert [(m.out_channels, m.kernel_size) for m in first] == [(50, (17,))] * 6
    assert [(m.out_channels, m.kernel_size) for m in second] == [(60, (3, 3))] * 60
    assert network.output.out_channels == 2 and RECIPES["paper"].epochs == 20


def test_a_patch_network_sees_its_patch_alone(examples):
    network, inputs = random_network(replace(RECIPES["patch"].architecture, layers=44, width=4)), examples[1][0]
    centres = torch.zeros(1, 50, 50, dtype=torch.bool)
    centres[0, 22, 28] = True
    pairwise = inputs.pairwise.clone().requires_grad_()
    network(inputs._replace(pairwise=pairwise, centres=centres)).distances[0, 0, 22, 28].backward()
    i, j = pairwise.grad[0].abs().sum(0).nonzero().T
    assert 0 < (i - 22).abs().max() <= PATCH // 2 and 0 < (j - 28).abs().max() <= PATCH // 2


@pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")
def test_the_gpu_agrees_with_the_cpu(protein):
    cpu, gpu = (cl.predict(protein.alignment, device=device).scores for device in ("cpu", "cuda"))
    np.testing.assert_allclose(gpu, cpu, atol=0.03)


@pytest.mark.parametrize("cell", [1, 2])
def test_a_long_chain_is_normalised_as_a_crop_is(cell):
    def diagonal(norm, length):
        residues = torch.arange(0, length, cell)
        band = ((residues[:, None] - residues).abs() < 10).float()[None, None]
        return norm(band, None)[0, 0, 0, 0].item()

    norm = Norm(1, "protein")
    norm.cell = cell
    assert diagonal(norm.train(), 1000) > 2 * diagonal(norm, CROP)
    for length in (CROP + 2, 1000):
        assert diagonal(norm.eval(), length) == pytest.approx(diagonal(norm, CROP), rel=0.03)
