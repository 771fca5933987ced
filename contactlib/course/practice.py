"""What a student's own training loop needs around it: examples, and epochs that show their progress and resume."""

import zlib
from collections.abc import Callable, Iterator, Sequence
from copy import deepcopy
from functools import cache
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from contactlib.course.lesson import progress
from contactlib.devices import Device, pick_device, seeded
from contactlib.features.inputs import PAPER_FEATURES, Features
from contactlib.io.tensors import read_arrays, write_arrays
from contactlib.io.text import PathLike
from contactlib.metrics import precision
from contactlib.network.plain import PlainNetwork
from contactlib.prediction.checkpoints import find_model, load_checkpoint
from contactlib.prediction.feature_cache import FeatureCache
from contactlib.threads import torch_threads
from contactlib.types import Alignment, ContactlibError, Floats, Protein

ROUND = 40  # steps between two checkpoints, which is also how often the learning rate falls
Inputs = Callable[[Alignment, Features], tuple[Floats, Floats]]


class Example(NamedTuple):
    """One protein as tensors, each with a first axis of size 1."""

    sequential: Tensor  # (1, channels, L)
    pairwise: Tensor  # (1, channels, L, L)
    labels: Tensor  # (1, L, L) 1.0 at a contact
    known: Tensor  # (1, L, L) False at unresolved residues, and at pairs that are fewer than 3 apart


def paper_inputs(alignment: Alignment, features: Features) -> tuple[Floats, Floats]:
    """The paper's (26, L) and (4, L, L) features.

    They are the profile, and three classes each of predicted secondary structure and burial; then the couplings,
    mutual information without and with APC, and the contact potential.
    """
    profile = features[PAPER_FEATURES[0]]
    with torch.no_grad():
        properties = _packaged().properties(torch.from_numpy(profile)[None], None)[0]  # (3, 2, L)
    sequential = np.vstack([profile, *properties.softmax(0).unbind(1)])
    return sequential, np.vstack([features[group] for group in PAPER_FEATURES[1:]])


def paper_weights() -> dict[str, Tensor]:
    """The ``state_dict`` of the packaged ``paper``: (6, 50) layers of (50, 56) channels, and a window of 17."""
    return deepcopy(_packaged().contacts.state_dict())


@cache
def _packaged() -> PlainNetwork:
    network = load_checkpoint(find_model("paper"))[0]
    assert isinstance(network, PlainNetwork)
    return network.eval()


def make_examples(
    proteins: Sequence[Protein], device: Device = "auto", inputs: Inputs = paper_inputs, folder: PathLike | None = None
) -> list[Example]:
    """Compute each protein's features, or find them in ``folder``, and put them beside its true contacts."""
    features, examples = FeatureCache(folder, device), []
    for protein in progress(proteins, "Features"):
        distances = protein.structure.distances()
        known = ~np.isnan(distances) & (abs(np.subtract(*np.indices(distances.shape))) >= 3)
        arrays = (*inputs(protein.alignment, features[protein.alignment]), protein.structure.contacts())
        tensors = (*(torch.as_tensor(array, dtype=torch.float32) for array in arrays), torch.as_tensor(known))
        examples.append(Example(*(tensor[None].to(pick_device(device)) for tensor in tensors)))
    return examples


@torch.no_grad()
def mean_precision(predict: Callable[..., Tensor], examples: Sequence[Example], proteins: Sequence[Protein]) -> float:
    """Long-range top L precision of a network, or of any function from an example's two inputs to (1, L, L) scores."""
    maps = (predict(example.sequential, example.pairwise)[0].numpy(force=True) for example in examples)
    return float(np.mean([precision(scores, p.structure) for scores, p in zip(maps, proteins, strict=True)]))


def epochs(
    n_epochs: int,
    train_on: Callable[..., float],
    network: nn.Module,
    optimizer: torch.optim.Optimizer,
    examples: Sequence[Example],
    loss_function: Callable[..., Tensor],
    folder: PathLike,
    seed: int = 0,
) -> Iterator[tuple[int, float]]:
    """Hand shuffled examples to ``train_on``. After each epoch, yield its number and its mean loss.

    The learning rate falls in a straight line to 0 over the second half. Each epoch is kept in ``folder``, so the
    same run resumes, with the network again as it was at each epoch. Any other run starts afresh beside it.
    """
    n, device, rate = len(examples), examples[0].labels.device, optimizer.defaults["lr"]
    # A few steps on a copy tell apart two runs that differ only in their code.
    with seeded(seed, device), torch_threads(1):
        trial = train_on(*deepcopy((network.train(), optimizer)), examples[:3], loss_function)
    # Another machine computes the inputs a little differently, and must still find the run: so those are rounded.
    size = sum(float(tensor.abs().mean()) for example in examples for tensor in example[:2])
    settings = (n_epochs, seed, train_on.__module__, type(optimizer), optimizer.defaults, f"{trial:.5g} {size:.5g}")
    exact = [*network.state_dict().values(), *(tensor for example in examples for tensor in example[2:])]
    folder = Path(folder, f"run-{_fingerprint(settings, exact)}")
    if folder.exists():
        print("Taking up the same run where it stopped. Another seed or output_dir starts afresh.")
    for epoch, start in progress(list(product(range(1, n_epochs + 1), range(0, n, ROUND))), "Training"):
        if start == 0:
            path, order = folder / f"epoch-{epoch}.safetensors", np.random.default_rng([seed, epoch]).permutation(n)
            done, total = _restore(path, network, optimizer) if path.exists() else (0, 0.0)
        if start >= done:
            for group in optimizer.param_groups:
                group["lr"] = rate * min(1, 2 - 2 * (epoch - 1 + start / n) / n_epochs)
            some = [examples[k] for k in order[start : start + ROUND]]
            with seeded(hash((seed, epoch, start)) % 2**63, device), torch_threads():
                total += len(some) * train_on(network.train(), optimizer, some, loss_function)
            if not np.isfinite(total):
                raise ContactlibError(f"the loss is {total} in epoch {epoch}: check the inputs, or lower the rate")
            _save(path, network, optimizer, {"done": start + len(some), "total": total})
        if start + ROUND >= n:
            network.eval()
            yield epoch, total / n


def _fingerprint(settings: object, tensors: Sequence[Tensor]) -> str:
    checksum = zlib.crc32(repr(settings).encode())
    for tensor in tensors:
        checksum = zlib.crc32(tensor.numpy(force=True).tobytes(), checksum)
    return f"{checksum:08x}"


def _save(path: Path, network: nn.Module, optimizer: torch.optim.Optimizer, place: dict[str, Any]) -> None:
    states = {"network": network.state_dict(), **optimizer.state_dict()["state"]}
    arrays = {f"{owner} {name}": x.numpy(force=True) for owner, state in states.items() for name, x in state.items()}
    write_arrays(path, arrays, place)


def _restore(path: Path, network: nn.Module, optimizer: torch.optim.Optimizer) -> tuple[int, float]:
    (arrays, place), states = read_arrays(path), dict[str, dict[str, Tensor]]()
    for key, array in arrays.items():
        owner, name = key.split(" ", 1)
        states.setdefault(owner, {})[name] = torch.tensor(array)
    network.load_state_dict(states.pop("network"))
    optimizer.load_state_dict(optimizer.state_dict() | {"state": {int(k): state for k, state in states.items()}})
    return place["done"], place["total"]
