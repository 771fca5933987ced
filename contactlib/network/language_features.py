"""A language model's reading of the query, reduced to a few dozen channels that join the alignment's features."""

from collections.abc import Iterable

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from contactlib.devices import Device
from contactlib.features.esm import Reading, read_sequence
from contactlib.features.inputs import Features, squash
from contactlib.features.language_models import describe
from contactlib.network.architecture import DISTANCE_EDGES, Architecture
from contactlib.threads import torch_threads
from contactlib.types import CONTACT_DISTANCE, MIN_SEPARATION, Structure

MIXTURES = 32
PAIR_CHANNELS = 2 + MIXTURES  # whether ESM-2 saw the pair, its own contact logit, and the mixtures of its heads
_STEPS, _BATCH, _RATE = 2_000, 512, 0.004


class Reduction(nn.Module):
    """From a `Reading` to features. It is fitted once, before training, so that the features can be cached.

    A feature of 0 says nothing: so it is where ESM-2 saw no pair, and when training withholds the reading.
    """

    mixtures: Tensor  # (32, heads)
    offsets: Tensor  # (32,)
    centre: Tensor  # (width,)
    spread: Tensor  # (width,)

    def __init__(self, name: str) -> None:
        super().__init__()
        self.name, model = name, describe(name)
        self.register_buffer("mixtures", torch.zeros(MIXTURES, model.heads))
        self.register_buffer("offsets", torch.zeros(MIXTURES))
        self.register_buffer("centre", torch.zeros(model.width))
        self.register_buffer("spread", torch.zeros(model.width))

    @property
    def fitted(self) -> bool:
        """Whether `fit` has run."""
        return bool(self.spread.any())

    def features(self, sequence: str, device: Device = "auto") -> Features:
        """(width, L) sequential channels and (34, L, L) pairwise ones."""
        return self(read_sequence(sequence, self.name, self.mixtures, device))

    @torch_threads()
    def forward(self, reading: Reading) -> Features:
        embedding, maps, contacts, seen = (tensor.to(self.offsets.device) for tensor in reading)
        sequential = (embedding - self.centre[:, None]) / self.spread[:, None]
        pairwise = [torch.ones_like(contacts), contacts / 2 + 2]
        pairwise += [squash(mixture + offset) for mixture, offset in zip(maps, self.offsets, strict=True)]
        return Features(
            sequential.half().cpu().numpy(), torch.stack([(one * seen).half() for one in pairwise]).cpu().numpy()
        )

    @torch_threads()
    def fit(self, examples: Iterable[tuple[Reading, Structure]], seed: int = 0) -> None:
        """Take as mixtures the hidden layer of a perceptron that tells a pair's distance from all the heads."""
        random = torch.Generator().manual_seed(seed)
        samples = [(*_sample_pairs(*example, random), example[0].embedding.T.cpu()) for example in examples]
        x, classes, embeddings = (torch.cat(column) for column in zip(*samples, strict=True))
        mean, spread = x.mean(0), x.std(0) + 1e-6
        hidden = _fit_perceptron((x - mean) / spread, classes, random) / spread  # (32, heads)
        hidden /= (x @ hidden.T).std(0)[:, None]
        self.mixtures.copy_(hidden)
        self.offsets.copy_(-hidden @ mean)
        self.centre.copy_(embeddings.mean(0))
        self.spread.copy_(embeddings.std(0) + 1e-6)


class LanguageInputs(nn.Module):
    """Projects a language model's channels, which come last, to be added to the first layer of each network.

    It starts at zero, so a network that was trained on alignments alone can take it on without harm.
    """

    def __init__(self, a: Architecture) -> None:
        super().__init__()
        self.reduction = Reduction(a.language_model)
        self.embedding = nn.Conv1d(len(self.reduction.centre), a.width_1d, 1, bias=False)
        self.attention = nn.Conv2d(PAIR_CHANNELS, a.width, 1, bias=False)
        self.dropout = nn.Dropout(0)
        for weight in self.parameters():
            nn.init.zeros_(weight)

    def forward(self, sequential: Tensor, pairwise: Tensor) -> tuple[Tensor, Tensor]:
        width = self.embedding.in_channels
        embedding = self.dropout(sequential[:, -width:]) * (8 / width**0.5)  # so many would learn too fast
        return self.embedding(embedding), self.attention(pairwise[:, -PAIR_CHANNELS:])


def _sample_pairs(reading: Reading, structure: Structure, random: torch.Generator) -> tuple[Tensor, Tensor]:
    """(pairs, heads) and the class of each distance, for every contact and a tenth of the other pairs."""
    distances = torch.from_numpy(structure.distances().astype(np.float32))
    drawn = (distances < CONTACT_DISTANCE) | (torch.rand(distances.shape, generator=random) < 0.1)
    i, j = (drawn & ~distances.isnan()).triu(MIN_SEPARATION).nonzero().T
    return reading.attention[:, i, j].T.cpu(), torch.bucketize(
        distances[i, j], torch.tensor(DISTANCE_EDGES), right=True
    )


def _fit_perceptron(x: Tensor, classes: Tensor, random: torch.Generator) -> Tensor:
    shapes = (MIXTURES, x.shape[1]), (len(DISTANCE_EDGES) + 1, MIXTURES)
    weights = [(torch.randn(shape, generator=random) / (3 * shape[1]) ** 0.5).requires_grad_() for shape in shapes]
    biases = [torch.zeros(shape[0], requires_grad=True) for shape in shapes]
    optimizer = torch.optim.AdamW(weights + biases, weight_decay=0.1)
    for step in range(_STEPS):
        batch = torch.randint(len(x), (_BATCH,), generator=random)
        logits = F.linear(F.linear(x[batch], weights[0], biases[0]).relu(), weights[1], biases[1])
        optimizer.param_groups[0]["lr"] = _RATE * (1 - step / _STEPS)
        optimizer.zero_grad()
        F.cross_entropy(logits, classes[batch]).backward()
        optimizer.step()
    return weights[0].detach()
