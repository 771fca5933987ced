"""An alignment as the one-hot matrix X, and the products with it that column statistics need."""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple, TypeVar

import torch
from torch import Tensor
from torch.nn.functional import embedding_bag

from contactlib.threads import side_by_side
from contactlib.types import N_STATES

T = TypeVar("T")


class Block(NamedTuple):
    """A run of columns, with B states in all."""

    number: int
    columns: slice
    states: slice
    member: Tensor  # (columns, B) 1 where the state belongs to the column
    others: Tensor  # (B, B) 1 where two states are of different columns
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

    def times(self, table: Tensor, n_rows: int | None = None, plus: Tensor | float = 0) -> Tensor:
        """X[:n_rows] @ table + plus: (S, B) -> (n_rows, B)."""
        table = table.contiguous()
        differences = table.index_select(0, self._common_of_state)
        torch.sub(table, differences, out=differences)
        starts = self._row_starts if n_rows is None else self._row_starts[: n_rows + 1]
        sums = _sum_rows(differences, self._rare_states[: int(starts[-1])], starts)
        return sums.add_(table.index_select(0, self._common).sum(0) + plus)

    def transposed_times(self, values: Tensor, totals: Tensor | None = None) -> Tensor:
        """X.T @ values: (N, B) -> (S, B). ``totals`` are their sums over the rows, where those are known."""
        sums = _sum_rows(values, *self._rows_by_state)
        return sums.index_copy_(0, self._common, (values.sum(0) if totals is None else totals) - self.column_sums(sums))

    def column_sums(self, table: Tensor, scale: Tensor | None = None) -> Tensor:
        """Add up the states of each column, each times its ``scale``: (S, B) -> (L, B)."""
        return _sum_rows(table, self._range(self.size), self.starts, scale)

    def pair_sums(self, term: Callable[[slice], Tensor], scale: Tensor | None = None) -> Tensor:
        """(L, L) for each two columns, the sum of a symmetric term over their states, each times its ``scale``.

        The term is asked for a few rows at a time, (B, S), so no (S, S) temporary exists.
        """
        factors = torch.ones_like(self.frequencies) if scale is None else scale
        halves = self.each_block(lambda block: (block.member * factors[block.states]) @ term(block.states))
        sums = self.column_sums(torch.cat(halves).T, scale)
        return (sums + sums.T) / 2  # rounding aside, they are equal

    @cached_property
    def joint(self) -> Tensor:
        """(S, S) the weighted frequency with which two states occur together."""
        joint, shares = self.weights.new_empty(self.size, self.size), (self.weights / self.weights.sum())[:, None]

        def fill(block: Block) -> None:
            rows = shares.new_zeros(len(shares), block.member.shape[1])
            rows.scatter_(1, block.observed, shares.expand_as(block.observed))
            joint[block.states] = self.transposed_times(rows).clamp_(min=1e-12).T

        self.each_block(fill)
        return joint

    def each_block(self, work: Callable[[Block], T]) -> list[T]:
        """The result of ``work`` on each of the `blocks`, which may be taken side by side."""
        return side_by_side(work, self.blocks, self.weights.device)

    @property
    def block_width(self) -> int:
        """How wide a table should be: on a CPU, narrow enough to stay in the cache."""
        return 96 if self.weights.device.type == "cpu" else 2048

    @cached_property
    def blocks(self) -> list[Block]:
        """X cut into runs of whole columns, each of at most `block_width` states."""
        starts, first, blocks = self.starts.tolist(), 0, list[Block]()
        for end in range(1, self.length + 1):
            if end == self.length or starts[end + 1] - starts[first] > self.block_width:
                columns, states = slice(first, end), slice(starts[first], starts[end])
                member = (self.column[states] == self._range(end)[columns, None]).float()
                observed = self.states[:, columns].long() - states.start
                blocks.append(Block(len(blocks), columns, states, member, 1 - member.T @ member, observed))
                first = end
        return blocks


def _starts(sizes: Tensor) -> Tensor:
    return torch.nn.functional.pad(sizes.cumsum(0), (1, 0)).int()


def _sum_rows(table: Tensor, rows: Tensor, starts: Tensor, scale: Tensor | None = None) -> Tensor:
    return embedding_bag(
        rows, table.contiguous(), starts, mode="sum", per_sample_weights=scale, include_last_offset=True
    )
