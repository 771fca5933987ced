"""Fit a Potts model to an alignment by pseudo-likelihood, with CCMpred's objective.

    sum_n w_n sum_i -log P(x_ni | rest of row n)  +  0.01 |h|^2  +  0.2 (L - 1) sum_{i<j} |J_ij|^2

The optimiser is gradient descent with momentum. Two things make it take few passes: the inputs are
centred, and steps are shortened along the few directions in which the family varies most (its
subfamilies and shared gaps), which would otherwise hold back all the others.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import reduce

import torch
from torch import Tensor

from contactlib.features.onehot import Block, OneHot
from contactlib.types import GAP, ContactlibError

FIELD_PENALTY = 0.01
COUPLING_PENALTY = 0.2
_MOMENTUM = 0.35
_RANK = 16
_DEEP = 2_500  # rows


@dataclass(frozen=True)
class Potts:
    """Fields h (L, 21), with the gap's at 0, and couplings J (S, S) between the states of a `OneHot`."""

    fields: Tensor
    couplings: Tensor


def fit_potts(x: OneHot, tolerance: float = 0.03) -> Potts:
    """Minimise the objective until a pass gains less than ``tolerance`` of all that was gained so far.

    Past 2,500 rows the penalty counts for less and the descent is slower, so the tolerance shrinks.
    """
    tolerance *= min(1, _DEEP / len(x.weights))
    penalty = COUPLING_PENALTY * max(x.length - 1, 1)
    inverse_curvature = _Preconditioner(x, penalty)
    for halvings in range(12):  # a step that raises the objective is too long for this family
        if (potts := _Descent(x, penalty, inverse_curvature).run(0.5**halvings, tolerance)) is not None:
            return potts
    raise ContactlibError("the couplings of this alignment do not converge")


class _Descent:
    """The (S, S) matrices are kept as an (S, B) table for each block, so that the work on one stays in the cache."""

    def __init__(self, x: OneHot, penalty: float, inverse_curvature: _Preconditioner) -> None:
        self.x, self.penalty, self.inverse_curvature = x, penalty, inverse_curvature
        self.fields = (x.counts + 0.1).log()  # of the centred model: logits = fields + (X - f) J
        self.centring = torch.zeros_like(x.frequencies)  # f J
        self.couplings, _ = self._tables()
        self.velocity, self.room = self._tables()  # it counts together with its transpose

    def _tables(self) -> tuple[list[Tensor], Tensor]:
        """A table of zeros for each block, and the one piece of memory that holds them."""
        size, whole = self.x.size, self.centring.new_zeros(self.x.size**2)
        return [part.view(size, -1) for part in whole.split([size * len(b.others) for b in self.x.blocks])], whole

    def run(self, step: float, tolerance: float) -> Potts | None:
        history: list[float] = []
        while len(history) < 3 or history[-2] - history[-1] > step * tolerance * (history[0] - history[-1]):
            objective, field_step, along = self._add_gradient(len(history))
            if history and not objective <= history[-1] * (1 + 1e-5):
                return None
            history.append(objective)
            self.fields = self.fields - step * field_step
            self._move(along, step)
        fields = self._uncentred()
        return Potts(fields - fields[:, GAP:], torch.cat(self.couplings, 1, out=self.room.view(self.x.size, -1)))

    def _uncentred(self) -> Tensor:
        return self.fields.index_put((self.x.column, self.x.symbol), -self.centring, accumulate=True)

    def _add_gradient(self, passes: int) -> tuple[float, Tensor, Tensor]:
        """One more pass. Returns the objective, the fields' step, and the velocity times the preconditioner's basis."""
        x, plain, u = self.x, self._uncentred(), self.inverse_curvature.basis
        f, w, minus_w = x.frequencies, x.weights, -x.weights[:, None]
        relative = plain - plain[:, GAP:]  # the gap's field is fixed at 0
        pull = 2 * FIELD_PENALTY * relative
        pull[:, GAP] = -pull.sum(1)
        unseen = self.fields.exp() * (x.counts == 0)  # symbols that a column never shows have a field alone
        state_fields, state_pull, rest = plain[x.column, x.symbol], pull[x.column, x.symbol], unseen.sum(1)
        momentum = _MOMENTUM if passes > 1 else 0  # the first step is too large to carry on

        def predict(block: Block) -> tuple[Tensor, ...]:
            number, columns, states, member, others, observed = block
            table, velocity, own = self.couplings[number], self.velocity[number], state_fields[states]
            odds = x.times(table, plus=own).exp_() if passes else own.exp().repeat(len(w), 1)  # (N, B); J starts at 0
            totals = torch.addmm(rest[columns], odds, member.T)  # (N, columns)
            loss = w @ (totals / odds.gather(1, observed)).log_().sum(1)
            scale = w[:, None] / totals
            error = odds.mul_(scale @ member).scatter_add_(1, observed, minus_w.expand_as(observed))  # w (P - X)
            errors = error.sum(0)
            gradient = x.transposed_times(error, errors).addr_(f, errors + state_pull[states], alpha=-1)  # (S, B)
            gradient.add_(table, alpha=self.penalty)[states] *= others
            torch.add(gradient, velocity, alpha=momentum, out=velocity)
            along = velocity @ u[states]
            along[states] += velocity.T @ u
            return loss + self.penalty / 2 * table.flatten().dot(table.flatten()), along, errors, scale.sum(0)

        losses, alongs, errors, inverse_totals = zip(*x.each_block(predict), strict=True)
        field_error = unseen * torch.cat(inverse_totals)[:, None]
        field_error[x.column, x.symbol] = torch.cat(errors)
        curvature = x.counts + field_error.clamp(min=0) + 2 * FIELD_PENALTY
        curvature[:, GAP] += 2 * FIELD_PENALTY * 19
        objective = torch.stack(losses).sum() + FIELD_PENALTY * relative.square().sum()
        return float(objective), ((field_error + pull) / curvature).clamp(-1, 1), reduce(Tensor.add_, alongs)

    def _move(self, along: Tensor, step: float) -> None:
        """J -= step * H^-1 velocity, with no coupling of a column to itself."""
        (left, right), step = self.inverse_curvature.damping(along), step / self.inverse_curvature.floor

        def move(block: Block) -> Tensor:
            transposed = torch.cat([table[block.states] for table in self.velocity], 1).T
            table = self.couplings[block.number].sub_(self.velocity[block.number], alpha=step)
            table.sub_(transposed, alpha=step)
            table.addmm_(left, right[block.states].T, alpha=step)[block.states] *= block.others
            return self.x.frequencies @ table

        self.centring = torch.cat(self.x.each_block(move))


class _Preconditioner:
    """An approximate inverse of the Hessian, C (x) V + V (x) C + 2 lambda.

    C is the weighted covariance of X, kept to its leading eigenvectors, and V is its diagonal.
    """

    def __init__(self, x: OneHot, penalty: float) -> None:
        f, w = x.frequencies, x.weights

        def covariance_times(basis: Tensor) -> Tensor:
            scores = (x.times(basis) - f @ basis) * w[:, None]
            return x.transposed_times(scores)

        rank = min(_RANK, x.size)
        basis = torch.randn(x.size, rank, generator=torch.Generator().manual_seed(0)).to(f.device)
        for _ in range(2):  # the factorisations are small, and go to the CPU because MPS lacks them
            basis = torch.linalg.qr(covariance_times(basis).cpu()).Q.to(f.device)
        values, rotation = (part.to(f.device) for part in torch.linalg.eigh((basis.T @ covariance_times(basis)).cpu()))
        values = values.clamp(min=0)
        self.basis = basis @ rotation  # (S, K)
        variance = f * (1 - f)
        typical = variance @ self.basis.square()  # (K,)
        self.floor = 2 * penalty + 3 * float(values[0] * typical[0])
        self.side = self.floor / (self.floor + variance[:, None] * values)  # (S, K)
        both = values[:, None] * typical
        self.core = self.floor / (self.floor + both + both.T)  # (K, K)

    def damping(self, along: Tensor) -> tuple[Tensor, Tensor]:
        """From G @ basis, the two (S, 2 K) factors with which H^-1 G = (G - left @ right.T) / floor."""
        u = self.basis
        core = u.T @ along
        side = along - u @ core
        kept = side * self.side
        removed = side - kept + u @ (u.T @ kept + core * (1 - self.core) / 2)
        return torch.cat([u, removed], 1), torch.cat([removed, u], 1)
