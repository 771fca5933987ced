"""The slow and obvious twins of the library's fast paths."""

import numpy as np
import torch


def neighbours(codes, matches):
    return np.array([((codes == row).sum(1) >= matches).sum() for row in codes])


def dense_couplings(x, couplings):
    """(21 L, 21 L) with zeros for the symbols that a column never shows."""
    slots = x.column * 21 + x.symbol
    full = torch.zeros(21 * x.length, 21 * x.length)
    full[slots[:, None], slots] = couplings
    return full


def objective(codes, weights, fields, couplings):
    """CCMpred's objective, from (L, 21) fields and dense couplings."""
    n_rows, length = codes.shape
    one_hot = torch.nn.functional.one_hot(codes.long(), 21).float()
    log_p = ((one_hot.flatten(1) @ couplings).view(n_rows, length, 21) + fields).log_softmax(2)
    loss = -(weights * (log_p * one_hot).sum((1, 2))).sum()
    return loss + 0.01 * fields.square().sum() + 0.2 * (length - 1) * couplings.square().sum() / 2


def joint_frequencies(codes, weights):
    """(L, L, 21, 21)"""
    one_hot = np.eye(21)[codes]
    return np.einsum("n,nia,njb->ijab", weights / weights.sum(), one_hot, one_hot, optimize=True)
