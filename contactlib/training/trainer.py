"""One network with its optimisers: a step of training, and the state that resumes it."""

from contextlib import nullcontext
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.parallel import DistributedDataParallel

from contactlib.devices import fast_dtype, seeded
from contactlib.network.interface import Inputs, Network
from contactlib.network.likelihood import UNKNOWN, Labels, negative_log_likelihood
from contactlib.network.patches import choose_centres
from contactlib.prediction.feature_cache import FeatureCache
from contactlib.threads import torch_threads
from contactlib.training.compiling import compiled_blocks
from contactlib.training.distributed import world_size
from contactlib.training.examples import Minibatch
from contactlib.training.muon import Muon
from contactlib.training.recipes import Recipe
from contactlib.types import MIN_SEPARATION

RESIDUE_WEIGHT = 0.05  # of the per-residue predictions in the loss, beside the pairs'
_SMALL_STEP = 2e9  # pairs times weights: below this a second thread gains next to nothing


class Trainer:
    """Takes steps down the negative log-likelihood."""

    compiled = False

    def __init__(self, network: Network, recipe: Recipe, features: FeatureCache, device: torch.device) -> None:
        self.network, self.recipe, self.features, self.device = network.to(device), recipe, features, device
        for module in network.modules():
            if isinstance(module, torch.nn.Dropout) and not recipe.architecture.own_network:
                module.p = recipe.dropout
        self.shared = (
            DistributedDataParallel(network, find_unused_parameters=bool(recipe.architecture.own_network))
            if world_size() > 1
            else None
        )
        self.optimizers = _optimizers(network, recipe)
        self.dtype = fast_dtype(device)
        self.scaler = torch.amp.GradScaler(device.type, enabled=self.dtype == torch.float16)

    def step(self, minibatch: Minibatch) -> tuple[float, int]:
        """Learn from one minibatch. Returns this process's loss, and the labels that it saw."""
        work = sum(size**2 for size in minibatch.sizes) * sum(weight.numel() for weight in self.network.parameters())
        with torch_threads(1 if work < _SMALL_STEP else None):
            results = self._add_gradients(minibatch)
            share = float(np.interp(minibatch.progress, [0, 0.02, 0.4, 1], [0.05, 1, 1, 0]))
            self._update(self.recipe.learning_rate * share)
        return results

    def _add_gradients(self, minibatch: Minibatch) -> tuple[float, int]:
        n_pairs, n_residues = (sum(size**power for size in minibatch.sizes) for power in (2, 1))
        self.network.train().zero_grad()
        total, seen = 0.0, 0
        for group in minibatch.groups:
            inputs, labels = group.inputs.to(self.device), Labels(*(one.to(self.device) for one in group.labels))
            with self.shared.no_sync() if self.shared and group is not minibatch.groups[-1] else nullcontext():
                mixed = torch.autocast(self.device.type, self.dtype, enabled=self.dtype != torch.float32)
                compiling = compiled_blocks(self.network) if self.compiled else nullcontext()
                with seeded(group.seed, self.device), mixed, compiling:
                    pairs, residues, count = self._likelihood(inputs, labels)
                loss = pairs / n_pairs + RESIDUE_WEIGHT * residues / n_residues
                self.scaler.scale(loss * world_size()).backward()  # the processes' gradients are averaged
            total, seen = total + loss.item(), seen + count
        return total, seen

    def _likelihood(self, inputs: Inputs, labels: Labels) -> tuple[Tensor, Tensor, int]:
        network, a = self.shared or self.network, self.recipe.architecture
        known = int((labels.distances != UNKNOWN).triu(MIN_SEPARATION).sum())
        if a.kind != "patch":
            return *negative_log_likelihood(network(inputs), labels, a.contact_bins), known
        centres, shift = choose_centres(labels.distances, a.contact_bins, self.recipe.patches)
        outputs = network(inputs._replace(centres=centres))
        is_contact = torch.arange(outputs.distances.shape[1], device=self.device) < a.contact_bins
        outputs = outputs._replace(distances=outputs.distances + (shift[:, None] * is_contact)[..., None, None])
        labels = labels._replace(distances=labels.distances.masked_fill(~centres, UNKNOWN))
        pairs, residues = negative_log_likelihood(outputs, labels, a.contact_bins)
        drawn = int(centres.sum())
        return pairs * known / max(drawn, 1), residues, drawn

    def _update(self, learning_rate: float) -> None:
        for optimizer in self.optimizers:
            self.scaler.unscale_(optimizer)
        norm = torch.nn.utils.clip_grad_norm_(self.network.parameters(), 1.0, foreach=self.device.type != "mps")
        if norm.isfinite():  # else float16 overflowed, and the clip has spread that to every optimiser's gradients
            for optimizer in self.optimizers:
                for group in optimizer.param_groups:
                    group["lr"] = learning_rate
                optimizer.step()
        self.scaler.update()

    def state(self) -> dict[str, Tensor]:
        """The optimisers' running averages, by name."""
        return {
            f"optimizer.{k}.{index}.{name}": value
            for k, optimizer in enumerate(self.optimizers)
            for index, values in optimizer.state_dict()["state"].items()
            for name, value in values.items()
        }

    def restore(self, tensors: dict[str, Tensor], scaler: dict[str, Any]) -> None:
        """Take up where `state` and the scaler's own state were saved."""
        states = [optimizer.state_dict() for optimizer in self.optimizers]
        for key, value in tensors.items():
            _, k, index, name = key.split(".")
            states[int(k)]["state"].setdefault(int(index), {})[name] = value
        for optimizer, state in zip(self.optimizers, states, strict=True):
            optimizer.load_state_dict(state)
        if scaler:
            self.scaler.load_state_dict(scaler)


def _optimizers(network: Network, recipe: Recipe) -> list[torch.optim.Optimizer]:
    rate, decay, parameters = recipe.learning_rate, recipe.weight_decay, dict(network.named_parameters())
    if recipe.optimizer == "sgd":  # decay * |w|^2 in the loss has the gradient 2 * decay * w
        return [torch.optim.SGD(parameters.values(), rate, momentum=0.9, weight_decay=2 * decay)]

    def is_hidden(name: str, weight: Tensor) -> bool:
        """A user's layers have any names, so they are told by their shape."""
        if recipe.architecture.own_network and name.startswith("contacts."):
            return weight.ndim > 2 and weight.shape[0] == weight.shape[1]
        return weight.ndim > 2 and ("tower" in name or "blocks" in name)

    hidden = [name for name, weight in parameters.items() if recipe.optimizer == "muon" and is_hidden(name, weight)]
    rest = [weight for name, weight in parameters.items() if name not in hidden]
    groups: list[dict[str, Any]] = [
        {"params": [w for w in rest if w.ndim > 1]},
        {"params": [w for w in rest if w.ndim == 1], "weight_decay": 0},
    ]
    adam = torch.optim.AdamW(groups, rate, betas=(0.9, 0.98), weight_decay=decay, fused=True)
    return [adam, Muon([parameters[name] for name in hidden], rate, decay)] if hidden else [adam]
