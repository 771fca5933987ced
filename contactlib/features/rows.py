"""The rows that statistics are taken over, their weights, and the columns that are taken together."""

from collections.abc import Callable
from itertools import combinations

import numpy as np
import torch
from torch import Tensor

from contactlib.devices import Device, check_memory, pick_device, within_memory
from contactlib.features.coverage import bare_stretches
from contactlib.features.neighbours import count_neighbours, matches_needed
from contactlib.features.onehot import OneHot
from contactlib.threads import one_thread_a_piece
from contactlib.types import Alignment, check_length

THINNED_ROWS = 8_000
WINDOW = 1_000


def weighted_rows(alignment: Alignment, device: Device = "auto") -> tuple[Tensor, Tensor]:
    """The rows (N, L) that are left after thinning, and their weights (N,) without the `bare_stretches`."""
    check_length(alignment.length)
    thinned = thin(alignment, device=device)
    codes = torch.tensor(thinned.codes, device=pick_device(device))
    return codes, ccmpred_weights(codes[:, np.flatnonzero(~bare_stretches(thinned))])


def ccmpred_weights(codes: Tensor) -> Tensor:
    """(N,) weights by CCMpred's rule: neighbours have more than ceil(0.8 L) matches."""
    length = codes.shape[1]
    return 1 / count_neighbours(codes, min(matches_needed(0.8, length) + 1, length))


@one_thread_a_piece()
def thin(alignment: Alignment, max_rows: int = THINNED_ROWS, device: Device = "auto") -> Alignment:
    """The query and the distinct other rows, at most ``max_rows`` in all, whatever order they came in.

    Where there are too many, a row's chance of staying falls with its number of neighbours (at 80% identity)
    among 1,000 random rows, so that one oversampled subfamily does not crowd out the rest.
    """
    query = alignment.codes[:1]
    rows = sorted({row.tobytes() for row in alignment.codes} - {query.tobytes()})
    others = np.frombuffer(b"".join(rows), np.uint8).reshape(-1, alignment.length)
    if len(others) >= max_rows:
        random = np.random.default_rng(0)
        codes = torch.tensor(others.compress(~bare_stretches(alignment), 1), device=pick_device(device))
        sample = codes[random.permutation(len(codes))[:1_000]]
        crowding = count_neighbours(codes, matches_needed(0.8, codes.shape[1]), sample)
        priority = random.exponential(size=len(codes)) * crowding.clamp(min=1).cpu().numpy()
        others = others[np.sort(np.argsort(priority)[: max_rows - 1])]
    return Alignment(alignment.query, np.concatenate([query, others]), alignment.name)


@within_memory()
def by_windows(statistics: Callable[[OneHot], Tensor], codes: Tensor, weights: Tensor, window: int = WINDOW) -> Tensor:
    """(..., L, L) ``statistics`` of all pairs of columns, taking at most ``window`` columns at a time.

    A longer chain is cut into equal segments, and every two segments are analysed together, so that no pair of
    columns is missed however far apart they are.
    """
    length = codes.shape[1]
    columns = torch.arange(length, device=codes.device)
    segments = columns.tensor_split(2 if length <= window else -(-length // (window // 2)))
    total, times = torch.zeros((), device=codes.device), torch.zeros(length, length, device=codes.device)
    for pair in combinations(segments, 2):
        index = torch.cat(pair)
        x = OneHot(codes[:, index], weights)
        check_memory(2.2 * 4 * x.size**2, f"the couplings of {length:,} columns", codes.device)
        values = statistics(x)
        if len(index) == length:
            return values
        total = total.expand(*values.shape[:-2], length, length).contiguous()
        total[..., index[:, None], index] += values
        times[index[:, None], index] += 1
    return total / times
