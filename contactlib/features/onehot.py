"""An alignment as the one-hot matrix X, and the products with it that column statistics need."""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import embedding_bag

from contactlib.types import N_STATES


class Block(NamedTuple):
    """A run of columns, with B states in all."""

    columns: slice
    states: slice
    member: Tensor  # (columns, B) 1 where the state belongs to the column
    observed: Tensor  # (N, columns) which of the B states each row shows


class OneHot:
    """X, of shape (N, S): X[n, s] is 1 where row n shows state s.

    A state is a (column, symbol) pair that occurs in the alignment, so S is at most 21 L. X is never
    stored. A product with it is a sum of table rows, and the sums leave out each column's commonest
    symbol, whose share follows from the others because the states of a column add up to one.

    Parameters
    ----------
    codes
        (N, L) symbols from 0 to 20.
    weights
        (N,) sequence weights, 1 by default.
    """

    def __init__(self, codes: Tensor, weights: Tensor | None = None) -> None:
        n_rows, self.length = codes.shape
        self.weights = torch.ones(n_rows, device=codes.device) if weights is None else weights
        slots = codes + N_STATES * self._range(self.length)  # (N, L)
        counts = slots.flatten().bincount(self.weights.repeat_interleave(self.length), self.length * N_STATES)
        self.counts = counts.view(self.length, N_STATES)  # (L, 21)
        seen = self.counts > 0
        self.column, self.symbol = seen.nonzero(as_tuple=True)  # (S,) each
        self.size = len(self.column)
        self.frequencies = self.counts[seen] / self.weights.sum()  # (S,)
        self.starts = _starts(seen.sum(1))  # (L + 1,) the first state of each column
        numbers = seen.flatten().cumsum(0, dtype=torch.int32) - 1
        self.states = numbers.index_select(0, slots.flatten()).view_as(slots)  # (N, L)
        self._common = numbers.view_as(seen).gather(1, self.counts.argmax(1, keepdim=True))[:, 0].long()  # (L,)
        self._common_of_state = self._common[self.column]
        rare = self.states != self._common.int()
        self._rare_states, self._row_starts = self.states.masked_select(rare), _starts(rare.sum(1))

    def _range(self, size: int) -> Tensor:
        return torch.arange(size, device=self.weights.device, dtype=torch.int32)

    @cached_property
    def _rows_by_state(self) -> tuple[Tensor, Tensor]:
        rows = self._range(len(self.weights)).repeat_interleave(self._row_starts.diff())
        order = self._rare_states.argsort(stable=True)
        return rows[order], _starts(self._rare_states.bincount(minlength=self.size))

    def times(self, table: Tensor, n_rows: int | None = None) -> Tensor:
        """X[:n_rows] @ table: (S, B) -> (n_rows, B)."""
        table = table.contiguous()
        differences = table - table.index_select(0, self._common_of_state)
        starts = self._row_starts if n_rows is None else self._row_starts[: n_rows + 1]
        sums = _sum_rows(differences, self._rare_states[: int(starts[-1])], starts)
        return sums.add_(table.index_select(0, self._common).sum(0))

    def transposed_times(self, values: Tensor) -> Tensor:
        """X.T @ values: (N, B) -> (S, B)."""
        sums = _sum_rows(values, *self._rows_by_state)
        return sums.index_copy_(0, self._common, values.sum(0) - self.column_sums(sums))

    def column_sums(self, table: Tensor, scale: Tensor | None = None) -> Tensor:
        """Add up the states of each column, each times its ``scale``: (S, B) -> (L, B)."""
        return _sum_rows(table, self._range(self.size), self.starts, scale)

    def pair_sums(self, term: Callable[[slice], Tensor], scale: Tensor | None = None) -> Tensor:
        """(L, L) for each two columns, the sum of a symmetric term over their states, each times its ``scale``.

        The term is asked for a few rows at a time, (B, S), so no (S, S) temporary exists.
        """
        factors = torch.ones_like(self.frequencies) if scale is None else scale
        halves = [(block.member * factors[block.states]) @ term(block.states) for block in self.blocks]
        sums = self.column_sums(torch.cat(halves).T, scale)
        return (sums + sums.T) / 2  # rounding aside, they are equal

    @cached_property
    def joint(self) -> Tensor:
        """(S, S) the weighted frequency with which two states occur together."""
        joint, shares = self.weights.new_empty(self.size, self.size), (self.weights / self.weights.sum())[:, None]
        for _, states, member, observed in self.blocks:
            rows = shares.new_zeros(len(shares), member.shape[1]).scatter_(1, observed, shares.expand_as(observed))
            joint[states] = self.transposed_times(rows).clamp_(min=1e-12).T
        return joint

    @property
    def block_width(self) -> int:
        """How wide a table should be: on a CPU, narrow enough to stay in the cache."""
        return 96 if self.weights.device.type == "cpu" else 2048

    @cached_property
    def blocks(self) -> list[Block]:
        """X cut into runs of whole columns, each of at most `block_width` states."""
        starts, first, blocks = self.starts.tolist(), 0, []
        for end in range(1, self.length + 1):
            if end == self.length or starts[end + 1] - starts[first] > self.block_width:
                columns, states = slice(first, end), slice(starts[first], starts[end])
                member = (self.column[states] == self._range(end)[columns, None]).float()
                blocks.append(Block(columns, states, member, self.states[:, columns].long() - states.start))
                first = end
        return blocks


def _starts(sizes: Tensor) -> Tensor:
    return torch.nn.functional.pad(sizes.cumsum(0), (1, 0)).int()


def _sum_rows(table: Tensor, rows: Tensor, starts: Tensor, scale: Tensor | None = None) -> Tensor:
    return embedding_bag(
        rows, table.contiguous(), starts, mode="sum", per_sample_weights=scale, include_last_offset=True
    )
