"""Lesson 6: the paper's network, its loss and its training. The weights have the names of ``network/paper.py``."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import nn

from contactlib.course.exercises.exercise import Inputs, WrongAnswerError, exercise
from contactlib.course.exercises.samples import noise, tensor
from contactlib.network import paper


@exercise(
    lambda: {
        "a 3 x 3 grid on a 6 x 6 image": (noise(6, 6), noise(3, 3)),
        "a 5 x 5 grid on a 4 x 7 image": (noise(4, 7), noise(5, 5)),
    },
    {
        "do not flip the grid, as signal processing does": ("* weights)", "* weights[::-1, ::-1])"),
        "add the products up, and do not average them": (".sum()", ".mean()"),
        "the padding depends on the size of the grid": ("size // 2", "1"),
    },
)
def convolve(image: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """(H, W) image and a square grid of odd size -> (H, W). Pixels beyond the image's edge count as 0."""
    size = len(weights)
    padded = np.pad(image, size // 2)
    result = np.zeros(image.shape)
    for i, j in np.ndindex(image.shape):
        result[i, j] = (padded[i : i + size, j : j + size] * weights).sum()
    return result


def _with_weights_of(module: nn.Module, library: nn.Module) -> nn.Module:
    """A student's module, with the library's names checked and with known weights."""
    own, wanted = module.state_dict(), library.state_dict()
    for name, weight in wanted.items():
        if name not in own or own[name].shape != weight.shape:
            found = f"yours has shape {tuple(own[name].shape)}" if name in own else "yours has none"
            raise WrongAnswerError(f"there should be a weight {name} of shape {tuple(weight.shape)}, and {found}")
    if len(list(module.parameters())) < len(wanted):
        raise WrongAnswerError("some layers share their weights: `[block] * n` repeats one block, so make each anew")
    if extra := own.keys() - wanted.keys():
        raise WrongAnswerError(f"your module has a weight too many, {min(extra)}")
    module.load_state_dict({name: tensor(*w.shape, k + 1)[..., 0] / 2 for k, (name, w) in enumerate(wanted.items())})
    return module


def _block(answer: type, axes: int, window: int) -> torch.Tensor:
    library = paper.residual_network(axes, 2, 4, window)[0]
    given = tensor(2, 4, *[7] * axes).clone()
    result = _with_weights_of(answer(axes, 4, window), library)(x := given.clone())
    if not torch.equal(x, given):
        raise WrongAnswerError("your block changes its input, which torch still needs for the gradient")
    return result


@exercise(
    lambda: {"a 2D block": (2, 3), "a 1D block": (1, 5)},
    {
        "add the input to the result: that is the shortcut": ("x + y", "y"),
        "there is one shortcut, round both layers together": (
            "convolution(torch.relu(norm(y)))\n        return x + y",
            "y + convolution(torch.relu(norm(y)))\n        return y",
        ),
        "the ReLU is missing": ("torch.relu(norm(y))", "norm(y)"),
        "the order is norm, then ReLU, then convolution": ("torch.relu(norm(y))", "norm(torch.relu(y))"),
        "the second layer reads the first one's output, not x": ("norm(y)", "norm(x)"),
        "write x + y, which is a new tensor, and not x += y": ("x + y", "x.add_(y)"),
    },
    _block,
)
class ResidualBlock(nn.Module):
    def __init__(self, axes: int, width: int, window: int) -> None:
        super().__init__()
        kind = nn.Conv1d if axes == 1 else nn.Conv2d
        self.norms = nn.ModuleList(nn.GroupNorm(width, width) for _ in range(2))
        self.convolutions = nn.ModuleList(kind(width, width, window, padding=window // 2) for _ in range(2))

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        """(B, width, L) or (B, width, L, L) -> the same shape: x, plus the two layers' correction to it."""
        y = x
        for norm, convolution in zip(self.norms, self.convolutions, strict=True):
            y = convolution(torch.relu(norm(y)))
        return x + y


def _to_pairs(answer: type, proteins: int, length: int) -> torch.Tensor:
    module = _with_weights_of(answer(3, 2, 4), paper.ToPairs(3, 2, 4))
    return module(tensor(proteins, 3, length), tensor(proteins, 2, length, length))


@exercise(
    lambda: {"one protein of 5 residues": (1, 5), "two proteins of 8": (2, 8)},
    {
        "`first` goes with i, the row, and `last` with j, the column": (
            "first, middle, last =",
            "last, middle, first =",
        ),
        "round the midpoint down": ("(i + j) // 2", "(i + j + 1) // 2"),
        "add the pair's own features, through self.pairwise": ("self.pairwise(pairwise) + ", ""),
        "add the vector of the midpoint": (" + middle[:, :, (i + j) // 2]", ""),
    },
    _to_pairs,
)
class ToPairs(nn.Module):
    def __init__(self, n: int, n_pairwise: int, width: int) -> None:
        super().__init__()
        self.sequential = nn.Conv1d(n, 3 * width, 1)
        self.pairwise = nn.Conv2d(n_pairwise, width, 1)

    def forward(self, v: torch.Tensor, pairwise: torch.Tensor) -> torch.Tensor:
        """(B, n, L) and (B, n_pairwise, L, L) -> (B, width, L, L).

        Cut self.sequential(v) along its channels into first, middle and last, each of shape
        (B, width, L). Entry (i, j) is first at i, plus middle at (i + j) // 2, plus last at j,
        plus self.pairwise(pairwise) at (i, j).
        """
        first, middle, last = self.sequential(v).chunk(3, dim=1)
        residues = torch.arange(v.shape[2])
        i, j = residues[:, None], residues[None, :]  # (L, 1) and (1, L)
        return self.pairwise(pairwise) + first[:, :, i] + middle[:, :, (i + j) // 2] + last[:, :, j]


def _network(answer: type, layers: tuple[int, int], length: int) -> torch.Tensor:
    sizes = (5, 2), layers, (3, 4), 7
    module = _with_weights_of(answer(*sizes), paper.PaperNetwork(*sizes))
    return module(tensor(1, 5, length), tensor(1, 2, length, length))


@exercise(
    lambda: {"2 and 4 layers": ((2, 4), 9), "no blocks at all": ((0, 0), 6)},
    {
        "a block has two layers, so there are half as many blocks as layers": (" // 2)", ")"),
        "a ReLU comes before the output": ("torch.relu(pair)", "pair"),
        "average the logits with their transpose": ("(logits + logits.transpose(1, 2)) / 2", "logits"),
        "return logits, without the sigmoid": (
            "(logits + logits.transpose(1, 2)) / 2",
            "((logits + logits.mT) / 2).sigmoid()",
        ),
        "divide the sum with the transpose by 2": ("(1, 2)) / 2", "(1, 2))"),
    },
    _network,
    tolerance=1e-3,
)
class Network(nn.Module):
    def __init__(self, channels: tuple, layers: tuple, widths: tuple, window: int) -> None:
        """channels, layers and widths are each two numbers: the 1D and the 2D part's.

        self.project    nn.Conv1d from channels[0] to widths[0], with a window of 1
        self.blocks_1d  nn.Sequential of layers[0] // 2 blocks: 1 axis, widths[0], window
        self.to_pairs   ToPairs from widths[0] and channels[1] to widths[1]
        self.blocks_2d  nn.Sequential of layers[1] // 2 blocks: 2 axes, widths[1], window 3
        self.output     nn.Conv2d from widths[1] to 1, with a window of 1
        """
        super().__init__()
        self.project = nn.Conv1d(channels[0], widths[0], 1)
        self.blocks_1d = nn.Sequential(*[ResidualBlock(1, widths[0], window) for _ in range(layers[0] // 2)])
        self.to_pairs = ToPairs(widths[0], channels[1], widths[1])
        self.blocks_2d = nn.Sequential(*[ResidualBlock(2, widths[1], 3) for _ in range(layers[1] // 2)])
        self.output = nn.Conv2d(widths[1], 1, 1)

    def forward(self, sequential: torch.Tensor, pairwise: torch.Tensor, mask: None = None) -> torch.Tensor:
        """(B, channels[0], L) and (B, channels[1], L, L) -> (B, L, L) logits, averaged with their transpose.

        Go through the five parts in order, with a ReLU before self.output. Ignore the mask.
        """
        v = self.blocks_1d(self.project(sequential))
        pair = self.blocks_2d(self.to_pairs(v, pairwise))
        logits = self.output(torch.relu(pair))[:, 0]  # (B, L, L)
        return (logits + logits.transpose(1, 2)) / 2


def _labelled() -> Inputs:
    contacts, known = (tensor(1, 6, 6, 2) > 0.3).unbind(3)
    return {
        "a small map": (tensor(1, 6, 6), contacts.float(), ~known),
        "the same logits with other labels": (tensor(1, 6, 6), 1 - contacts.float(), known),
        "logits so large that their sigmoid rounds to 1": (40 * tensor(1, 6, 6), contacts.float(), ~known),
    }


_ENTROPY = 'nn.functional.binary_cross_entropy_with_logits(logits, contacts, reduction="none")'


@exercise(
    _labelled,
    {
        "leave out the pairs that are not known": ("losses[known]", "losses"),
        "divide by the number of known pairs, not of all pairs": ("losses[known]", "(losses * known)"),
        "take the mean, not the sum": (".mean()", ".sum()"),
        "pass the logits: the function applies the sigmoid itself": ("logits(logits,", "logits(logits.sigmoid(),"),
        "log(1 - sigmoid(z)) overflows: work from the logits, as binary_cross_entropy_with_logits does": (
            _ENTROPY,
            "-(contacts * logits.sigmoid().log() + (1 - contacts) * (1 - logits.sigmoid()).log())",
        ),
    },
)
def masked_loss(logits: torch.Tensor, contacts: torch.Tensor, known: torch.Tensor) -> torch.Tensor:
    """(B, L, L) logits, contacts as 0.0 or 1.0, and known as True or False -> the mean loss of the known pairs."""
    losses = nn.functional.binary_cross_entropy_with_logits(logits, contacts, reduction="none")
    return losses[known].mean()


def _trained(answer: Callable[..., Any], count: int) -> dict[str, Any]:
    sizes = (2, 1), (0, 0), (2, 2), 3
    network = _with_weights_of(Network(*sizes), paper.PaperNetwork(*sizes))
    examples = [
        (tensor(1, 2, n), tensor(1, 1, n, n), (tensor(1, n, n) > 0).float(), tensor(1, n, n) < 1)
        for n in range(4, 4 + count)
    ]
    loss = answer(network, torch.optim.SGD(network.parameters(), 0.3), examples, lambda *x: 2 * masked_loss(*x))
    return {"the weights afterwards": nn.utils.parameters_to_vector(network.parameters()).detach(), "the result": loss}


@exercise(
    lambda: {"one protein": (1,), "four proteins": (4,)},
    {
        "gradients add up unless you clear them, with optimizer.zero_grad()": ("optimizer.zero_grad()", "pass"),
        "nothing moves until optimizer.step()": ("optimizer.step()", "pass"),
        "use the loss_function that you are given": ("loss = loss_function(", "loss = masked_loss("),
        "return the mean of the losses, not their sum": (" / len(examples)", ""),
        "return the mean of all the losses, not the last one": ("total / len(examples)", "loss.item()"),
        "add up plain numbers, with loss.item()": ("loss.item()", "loss"),
    },
    _trained,
)
def train_on(network: nn.Module, optimizer: torch.optim.Optimizer, examples: list, loss_function: Callable) -> float:
    """One step for each example, in order. Returns the mean of their losses.

    An example is (sequential, pairwise, labels, known), and its loss is loss_function(logits, labels, known).
    """
    total = 0.0
    for sequential, pairwise, labels, known in examples:
        loss = loss_function(network(sequential, pairwise), labels, known)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        total += loss.item()
    return total / len(examples)
