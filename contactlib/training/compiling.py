"""`torch.compile` for the residual blocks, whose masked norms are otherwise many passes over each map."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial

import torch
from torch import Tensor, nn

from contactlib.network.paper import ResidualBlock


@cache
def _forward() -> Callable[..., Tensor]:
    return torch.compile(ResidualBlock.forward, dynamic=True)


@contextmanager
def compiled_blocks(network: nn.Module) -> Iterator[None]:
    """For the length of the block, the 2D residual blocks share one compiled ``forward``, for maps of any size."""
    blocks = [one for one in network.modules() if isinstance(one, ResidualBlock)]
    blocks = [block for block in blocks if isinstance(block.convolutions[0], nn.Conv2d)]
    for block in blocks:
        vars(block)["forward"] = partial(_forward(), block)
    try:
        yield
    finally:
        for block in blocks:
            del block.forward
