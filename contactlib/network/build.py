"""A network of any kind, from its settings."""

import torch
from torch import nn

from contactlib.devices import seeded
from contactlib.network.architecture import Architecture
from contactlib.network.extended import ContactNetwork
from contactlib.network.interface import Network
from contactlib.network.layers import TwoStagePerceptron
from contactlib.network.patches import PatchNetwork
from contactlib.network.plain import PlainNetwork
from contactlib.threads import torch_threads
from contactlib.types import ContactlibError


@torch_threads(1)
def build_network(a: Architecture, seed: int = 0, own: nn.Module | None = None) -> Network:
    """A new network, or one around a user's ``own``. The caller's random state is left as it was."""
    if a.own_network and own is None:
        raise ContactlibError(f"the weights are those of your own {a.own_network}: in Python, give one as network=")
    if own is not None and not a.plain:
        raise ContactlibError("these weights are not those of a network with the paper's forward: leave out network=")
    with seeded(seed, torch.device("cpu")):
        if a.plain:
            return PlainNetwork(a, own)
        if a.kind == "patch":
            return PatchNetwork(a)
        return ContactNetwork(a, TwoStagePerceptron(a) if a.kind == "shallow" else None)
