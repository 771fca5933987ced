"""Around a network with the paper's ``forward``, ours or a user's: its inputs, and the predictor of two of them."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from contactlib.features.inputs import PAIRWISE, SEQUENTIAL, channels
from contactlib.network.architecture import Architecture
from contactlib.network.interface import Inputs, Network, Outputs
from contactlib.network.layers import CropNorm
from contactlib.network.paper import PaperNetwork, at, masked, residual_network
from contactlib.types import ContactlibError


class PropertyNetwork(nn.Module):
    """Secondary structure and accessibility, in three states each: a stand-in for the authors' RaptorX-Property."""

    def __init__(self, n_inputs: int, width: int = 48) -> None:
        super().__init__()
        self.project = nn.Conv1d(1 + n_inputs, width, 9, padding=4)
        self.blocks = residual_network(1, 4, width, 9)
        self.output = nn.Conv1d(width, 6, 1)

    def forward(self, sequential: Tensor, mask: Tensor | None) -> Tensor:
        x = F.pad(sequential, (0, 0, 1, 0), value=1.0)  # a channel of ones shows where the chain ends
        return self.output(F.relu(self.blocks(self.project(masked(x, mask)), mask))).unflatten(1, (3, 2))


def _paper_network(a: Architecture, n_channels: tuple[int, int]) -> PaperNetwork:
    """Its norms over the map are those that allow for a chain longer than it was trained on."""
    sizes = (a.layers_1d, a.layers), (a.width_1d, a.width)
    network = PaperNetwork(n_channels, *sizes, a.window_1d, a.normalisation == "batch")
    for block in network.blocks_2d:
        block.norms = nn.ModuleList(CropNorm(a, a.width) for _ in "12")
    return network


class PlainNetwork(Network):
    """The two are trained side by side, each by its own loss. The paper's network reads the other's predictions."""

    def __init__(self, a: Architecture, own: nn.Module | None = None) -> None:
        super().__init__(a)
        self.sequential, self.pairwise = channels(SEQUENTIAL, a.features), channels(PAIRWISE, a.features)
        self.properties = PropertyNetwork(len(self.sequential))
        self.channels = (len(self.sequential) + 6 * (a.kind == "paper"), len(self.pairwise))
        self.contacts = _paper_network(a, self.channels) if own is None else own
        if own is not None:
            self._try_out()

    @property
    def own(self) -> nn.Module | None:
        """The user's network, if it is one."""
        return self.contacts if self.architecture.own_network else None

    def forward(self, inputs: Inputs) -> Outputs:
        sequential, pairwise = inputs.sequential[:, self.sequential], inputs.pairwise[:, self.pairwise]
        properties = self.properties(sequential, inputs.chain_mask)  # (B, 3, 2, L)
        if self.architecture.kind == "paper":
            sequential = torch.cat([sequential, *properties.detach().softmax(1).unbind(2)], 1)
        mask = None if inputs.crop_mask is None else inputs.crop_mask[:, 0]
        logits = self.contacts(at(sequential, inputs.positions), pairwise, mask)
        if (shape := tuple(getattr(logits, "shape", ()))) != (len(pairwise), *pairwise.shape[2:]):
            raise ContactlibError(f"the network must return logits of shape (B, L, L), and not {shape}")
        return Outputs(torch.stack([(logits + logits.mT) / 2, torch.zeros_like(logits)], 1), properties)

    @torch.no_grad()
    def _try_out(self) -> None:
        """Refuse a network that cannot read its inputs or be saved, before any work. This sizes lazy layers too."""
        device = next(self.contacts.parameters(), torch.empty(0)).device
        sequential, pairwise = (
            torch.zeros(1, n, *[32] * axes, device=device) for axes, n in enumerate(self.channels, 1)
        )
        try:
            self.contacts.eval()(sequential, pairwise, None)
        except (RuntimeError, TypeError) as error:
            inputs, cause = "inputs of {} and {} channels".format(*self.channels), str(error).partition("\n")[0]
            message = f"the network's forward(sequential, pairwise, mask) fails on {inputs}: {cause}"
            raise ContactlibError(message) from error
        for name, value in self.contacts.state_dict().items():
            if not isinstance(value, Tensor) or value.is_complex():
                raise ContactlibError(f"the network's {name} is not a tensor of real numbers, so it cannot be saved")
        for buffer in self.contacts.buffers():
            buffer.data = buffer.contiguous()  # nothing can be loaded into an expanded one
