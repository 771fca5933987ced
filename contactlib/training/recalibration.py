"""Undo the overconfidence that a network gains by seeing its training chains many times."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

from contactlib.devices import Device, pick_device
from contactlib.io.text import PathLike
from contactlib.metrics import long_range_pairs
from contactlib.network.interface import Network, make_inputs
from contactlib.prediction.feature_cache import FeatureCache
from contactlib.threads import torch_threads
from contactlib.types import ContactlibError, Protein


@torch_threads()
def recalibrate(
    network: Network, proteins: Sequence[Protein], cache_dir: PathLike | None = None, device: Device = "auto"
) -> dict[str, float]:
    """Scale the output's logits and shift the contacts', to best fit the long-range pairs of held-out ``proteins``.

    Both numbers are worked into the last layer, in place, and returned. The order of the pairs barely changes.
    """
    last: Any = getattr(network, "contacts", network)
    if network.architecture.own_network:
        raise ContactlibError("the last layer of your own network is not known, so it cannot be recalibrated")
    features, bins = FeatureCache(cache_dir, device), network.architecture.contact_bins
    examples = [_long_range(network.to(pick_device(device)).eval(), protein, features) for protein in proteins]
    network.cpu()
    if not any(contacts.any() for _, contacts in examples):
        raise ContactlibError("the proteins have no long-range contacts to calibrate on")
    logits, contacts = (torch.cat(column) for column in zip(*examples, strict=True))
    scale, shift = torch.ones((), requires_grad=True), torch.zeros((), requires_grad=True)
    optimizer = torch.optim.LBFGS([scale, shift], max_iter=30, tolerance_change=1e-6, line_search_fn="strong_wolfe")

    def loss() -> Tensor:
        optimizer.zero_grad()
        odds = (scale * logits[:, :bins]).logsumexp(1) - (scale * logits[:, bins:]).logsumexp(1) + shift
        value = F.binary_cross_entropy_with_logits(odds.double(), contacts, reduction="sum") / contacts.sum()
        value.backward()
        return value

    optimizer.step(loss)
    output = last.output.state_dict()
    output["weight"].mul_(scale.item())
    output["bias"].mul_(scale.item())[:bins] += shift.item()
    return {"scale": scale.item(), "shift": shift.item()}


@torch.no_grad()
def _long_range(network: Network, protein: Protein, features: FeatureCache) -> tuple[Tensor, Tensor]:
    """(pairs, bins) logits, and whether each pair is a contact."""
    native = protein.structure
    pairs = torch.from_numpy(long_range_pairs(native))
    inputs = make_inputs(features.inputs(network, protein.alignment)).to(next(network.parameters()).device)
    logits = network(inputs).distances[0].cpu()
    return logits[:, pairs].T, torch.from_numpy(native.contacts())[pairs].double()
