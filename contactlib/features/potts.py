"""Fit a Potts model to an alignment by pseudo-likelihood, with CCMpred's objective.

    sum_n w_n sum_i -log P(x_ni | rest of row n)  +  0.01 |h|^2  +  0.2 (L - 1) sum_{i<j} |J_ij|^2

The optimiser is gradient descent with momentum. Two things make it take few passes: the inputs are
centred, and steps are shortened along the few directions in which the family varies most (its
subfamilies and shared gaps), which would otherwise hold back all the others.
"""

from __future__ import annotations

from dataclasses import dataclass

import torch
from torch import Tensor

from contactlib.features.onehot import OneHot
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
        if (potts := _descend(x, penalty, inverse_curvature, 0.5**halvings, tolerance)) is not None:
            return potts
    raise ContactlibError("the couplings of this alignment do not converge")


def _descend(
    x: OneHot, penalty: float, inverse_curvature: _Preconditioner, step: float, tolerance: float
) -> Potts | None:
    fields = (x.counts + 0.1).log()  # of the centred model: logits = fields + (X - f) J
    couplings = fields.new_zeros(x.size, x.size)
    velocity = torch.zeros_like(couplings)
    history: list[float] = []
    while len(history) < 3 or history[-2] - history[-1] > step * tolerance * (history[0] - history[-1]):
        velocity.mul_(_MOMENTUM if len(history) > 1 else 0)  # the first step is too large to carry on
        objective, field_step = _add_gradient(x, fields, couplings, penalty, velocity)
        if history and not objective <= history[-1] * (1 + 1e-5):
            return None
        history.append(objective)
        fields = fields - step * field_step
        inverse_curvature.add_to(couplings, velocity, -step)
    fields = _uncentred(x, fields, couplings)
    return Potts(fields - fields[:, GAP:], couplings)


def _uncentred(x: OneHot, fields: Tensor, couplings: Tensor) -> Tensor:
    return fields.index_put((x.column, x.symbol), -(x.frequencies @ couplings), accumulate=True)


def _add_gradient(
    x: OneHot, fields: Tensor, couplings: Tensor, penalty: float, gradient: Tensor
) -> tuple[float, Tensor]:
    """One pass. Adds the couplings' gradient to ``gradient``; returns the objective and the fields' step."""
    f, w = x.frequencies, x.weights
    plain = _uncentred(x, fields, couplings)
    relative = plain - plain[:, GAP:]  # the gap's field is fixed at 0
    pull = 2 * FIELD_PENALTY * relative
    pull[:, GAP] = -pull.sum(1)
    unseen = fields.exp() * (x.counts == 0)  # symbols that a column never shows have a field alone
    state_fields, state_pull, rest = plain[x.column, x.symbol], pull[x.column, x.symbol], unseen.sum(1)
    errors, inverse_totals, loss = torch.empty_like(f), torch.empty_like(rest), []
    minus_w = -w[:, None]
    for columns, states, member, observed in x.blocks:
        odds = x.times(couplings[:, states]).add_(state_fields[states]).exp_()  # (N, B)
        totals = torch.addmm(rest[columns], odds, member.T)  # (N, columns)
        loss.append(w @ (totals / odds.gather(1, observed)).log_())
        scale = w[:, None] / totals
        error = odds.mul_(scale @ member).scatter_add_(1, observed, minus_w.expand_as(observed))  # w (P - X)
        errors[states], inverse_totals[columns] = error.sum(0), scale.sum(0)
        block = x.transposed_times(error).addr_(f, errors[states] + state_pull[states], alpha=-1)  # (S, B)
        gradient[:, states].add_(block)
        gradient[states].add_(block.T)
    gradient.add_(couplings, alpha=2 * penalty)
    field_error = unseen * inverse_totals[:, None]
    field_error[x.column, x.symbol] = errors
    curvature = x.counts + field_error.clamp(min=0) + 2 * FIELD_PENALTY
    curvature[:, GAP] += 2 * FIELD_PENALTY * 19
    squares = torch.linalg.vector_norm(couplings, dim=1).square().sum()
    objective = torch.cat(loss).sum() + FIELD_PENALTY * relative.square().sum() + penalty / 2 * squares
    return float(objective), ((field_error + pull) / curvature).clamp(-1, 1)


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
        self.own = [(block.states, 1 - block.member.T @ block.member) for block in x.blocks]

    def _zero_own_column(self, matrix: Tensor) -> None:
        for states, keep in self.own:
            matrix[states, states] *= keep

    def add_to(self, couplings: Tensor, gradient: Tensor, step: float) -> None:
        """couplings += step * H^-1 gradient, with no coupling of a column to itself."""
        u = self.basis
        self._zero_own_column(gradient)
        along = gradient @ u  # (S, K)
        core = u.T @ along
        side = along - u @ core
        kept = side * self.side
        removed = side - kept + u @ (u.T @ kept + core * (1 - self.core) / 2)
        couplings.add_(gradient, alpha=step / self.floor)
        couplings.addmm_(torch.cat([u, removed], 1), torch.cat([removed, u], 1).T, alpha=-step / self.floor)
        self._zero_own_column(couplings)
