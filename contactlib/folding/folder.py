"""From contacts to a 3D backbone, without CNS: rough shapes from distance geometry, then gradient descent."""

from __future__ import annotations

from copy import copy
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from contactlib.devices import Device, check_memory, pick_device, within_memory
from contactlib.folding.confidence import rate_models
from contactlib.folding.energy import Energy
from contactlib.folding.potentials import GRID, Potential, prediction_potential, restraint_potential
from contactlib.restraints import SELECTIONS, make_restraints
from contactlib.structure.backbone import CA_CA, build_atoms, length_of, perpendicular
from contactlib.threads import one_thread_a_piece, side_by_side
from contactlib.types.errors import ContactlibError
from contactlib.types.limits import check_length
from contactlib.types.prediction import MIN_SEPARATION, Prediction
from contactlib.types.restraints import Restraints
from contactlib.types.structure import Structure

PROTOCOLS = ("best", *SELECTIONS)
N_MODELS = 20
STEPS = 320
_WORTH_A_GPU = 400_000  # pairs, in all the models: a CPU folds fewer in the time that a GPU needs to launch its kernels
# How far through the steps; then the step size in Å, and the weights of `Energy`: stiffness, packing, ramachandran.
_SOFT = [(0, 1.0, 1, 1e-9, 0.1), (0.6, 0.6, 2, 1e-9, 1)]
_SCHEDULE = np.array([*_SOFT, (0.601, 0.6, 2, 0.1, 1), (0.88, 0.06, 40, 6, 6), (1, 0.004, 500, 100, 6)])
DRAG = 5.0  # how much of the force on a residue's neighbours along the chain acts on it too


def fold(
    prediction: Prediction | Restraints,
    n_models: int = N_MODELS,
    protocol: str = "best",
    seed: int = 0,
    device: Device = "auto",
) -> list[Structure]:
    """Build models of the backbone, best first. They are ranked by energy, without the native.

    Each has a ``confidence`` and an ``expected_tm``, unless there are under 40 residues or under L / 2 contacts.

    Parameters
    ----------
    prediction
        From `predict` or `read_prediction`, or the restraints themselves from `read_restraints`.
    protocol
        ``z`` and ``top-l`` are the paper's, and fold from exactly what `write_restraints` exports. ``best`` uses
        all that the prediction holds.
    device
        With ``auto``, a small job stays on the CPU.
    """
    length = len(prediction.sequence)
    where = pick_device("cpu" if device == "auto" and n_models * length**2 < _WORTH_A_GPU else device)
    if protocol not in PROTOCOLS:
        raise ContactlibError(f"unknown protocol {protocol!r}: choose from {', '.join(PROTOCOLS)}")
    if n_models < 1 or length < 4:
        raise ContactlibError("folding needs at least one model, and four residues")
    check_length(length)
    check_memory(16 * len(GRID) * length**2, f"folding {length:,} residues", where)
    name, numbers = (prediction.name, prediction.numbers) if isinstance(prediction, Prediction) else ("query", None)
    if isinstance(prediction, Prediction) and protocol != "best":
        prediction = make_restraints(prediction, protocol)
    models = rate_models(build_models(prediction, n_models, seed, where), prediction)
    return [replace(model, name=f"{name} model {rank}", numbers=numbers) for rank, model in enumerate(models, 1)]


@within_memory()
@one_thread_a_piece()
def build_models(source: Prediction | Restraints, n_models: int, seed: int, where: torch.device) -> list[Structure]:
    """The models of `fold`, lowest energy first, before they are named and rated."""
    length = len(source.sequence)
    potential = prediction_potential(source) if isinstance(source, Prediction) else restraint_potential(source)
    energy, random = Energy(potential, where), np.random.default_rng(seed)
    shapes = side_by_side(lambda own: starting_shape(potential, own, where), random.spawn((n_models + 1) // 2), where)
    # Distances cannot tell a shape from its mirror image, but L-amino acids fit only one: both are tried.
    traces = torch.stack([hand * shape for shape in shapes for hand in (1, -1)], 1)  # (3, models, L + 2)
    at_once = max((1_000_000 if where.type == "cpu" else 100_000_000) // length**2, 2)
    groups = traces.tensor_split(-(-traces.shape[1] // at_once), 1)
    jobs = zip(groups, random.spawn(len(groups)), strict=True)
    results = side_by_side(lambda job: _minimise(copy(energy), *job), jobs, where)
    atoms, energies = (torch.cat(parts).cpu().numpy() for parts in zip(*results, strict=True))
    best = np.argsort(energies, kind="stable")[:n_models]
    return [Structure(source.sequence, atoms[k], energy=float(energies[k])) for k in best]


def starting_shape(potential: Potential, random: np.random.Generator, device: torch.device) -> Tensor:
    """(3, L + 2) draw some contacts, complete the distances by shortest paths, and embed them by classical scaling."""
    length = len(potential.sequence)
    drawn = np.triu(random.random((length, length)) < potential.contact_chances)
    edges = np.where(drawn, 6.5, np.inf)
    i = np.arange(length)
    edges[i[:-1], i[1:]], edges[i[:-2], i[2:]] = CA_CA, 6.0
    turns = i[:-4][potential.helical[:-4] & potential.helical[2:-2] & potential.helical[4:]]
    edges[turns, turns + 3], edges[turns, turns + 4] = 5.2, 6.2
    paths = torch.as_tensor(np.minimum(edges, edges.T), dtype=torch.float32, device=device).fill_diagonal_(0)
    for k in range(length):
        paths = torch.minimum(paths, paths[:, k, None] + paths[k])
    # Residues far along the chain from any contact hardly count: a long loose loop would flatten the rest.
    apart = abs(i[:, None] - i)
    held = (apart <= 10) @ potential.contact_chances.any(0, where=apart >= MIN_SEPARATION)
    shape = 0.8 * _classical_scaling(paths.cpu(), torch.as_tensor(held) + 0.01).numpy()  # paths wind, so are too long
    shape = np.pad(shape, ((0, 0), (1, 1)), "edge") + random.normal(0, 0.5, (3, length + 2))
    return torch.as_tensor(shape, dtype=torch.float32, device=device)


def _classical_scaling(distances: Tensor, weights: Tensor) -> Tensor:
    """(3, L) points at about these distances, along the three main axes of the points that weigh most."""
    squares, shares = distances.square(), weights / weights.sum()
    means = squares @ shares
    products = (means + means[:, None] - squares - means @ shares) / 2 * shares.sqrt()
    values, vectors = torch.linalg.eigh(shares.sqrt()[:, None] * products)
    return (products @ vectors[:, -3:] / values[-3:].clamp(min=1e-3).sqrt()).T


def _minimise(energy: Energy, trace: Tensor, random: np.random.Generator) -> tuple[Tensor, Tensor]:
    """Anneal: the chain starts soft and able to pass through itself, and ends stiff and solid.

    The optimiser is Adam, with one step size for each point so that no direction in space is special.
    Returns the atoms (models, L, 5, 3) and the energies.
    """
    sides = torch.as_tensor(random.normal(size=trace.shape), dtype=torch.float32, device=trace.device)
    points = torch.stack([trace, sides], 1)  # (3, 2, models, L + 2); the last side is spare
    trace, sides = points[:, 0], points[:, 1, :, :-1]
    mean, size = torch.zeros_like(points), torch.zeros_like(points[0])
    reach = points.new_tensor([1, 0.5])[:, None, None]
    position = torch.arange(trace.shape[2], device=trace.device)
    neighbours = (-abs(position[:, None] - position) / 4).softmax(0)
    for step in range(STEPS):
        rate, stiffness, packing, ramachandran = (
            np.exp(np.interp(step / STEPS, _SCHEDULE[:, 0], np.log(v))) for v in _SCHEDULE.T[1:]
        )
        if (solid := packing > 0.01) and (energy.neighbours is None or step % 15 == 0):
            energy.find_neighbours(trace, sides)
        with torch.enable_grad():
            moving = points.detach().requires_grad_()
            total = energy(moving[:, 0], moving[:, 1, :, :-1], stiffness, packing * solid, ramachandran).sum()
            (gradient,) = torch.autograd.grad(total, moving)
        gradient[:, 0] += DRAG * gradient[:, 0] @ neighbours  # so that a helix or a strand moves as one
        mean.lerp_(gradient, 0.1)
        size.lerp_(gradient.square().sum(0), max(0.05, 1 / (step + 1)))
        points.addcmul_(mean, reach / (size.sqrt() + 1e-6), value=-rate)
        sides.copy_(perpendicular(sides, trace.diff()))
    energy.find_neighbours(trace, sides)
    energies, energy.neighbours = energy(trace, sides, stiffness=50, packing=1, ramachandran=5), None
    for _ in range(20):  # take up what strain is left in the bond lengths
        bonds = trace.diff()
        excess = bonds * (1 - CA_CA / length_of(bonds)) / 2
        trace[..., :-1] += excess
        trace[..., 1:] -= excess
    atoms = build_atoms(trace - trace.mean(2, keepdim=True), sides, energy.has_cb)
    return atoms.permute(2, 3, 1, 0)[:, :, :5], energies
