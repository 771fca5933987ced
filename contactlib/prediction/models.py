"""The predictors, by name."""

import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Protocol, runtime_checkable

import numpy as np
from torch import Tensor, nn

from contactlib.devices import Device, pick_device, within_memory
from contactlib.features.coverage import LONG_STRETCH, STRETCH, family_columns
from contactlib.features.language_models import language_model_folder
from contactlib.features.paper import couplings, mutual_information
from contactlib.features.rows import thin
from contactlib.genetic.ensemble import Ensemble
from contactlib.io.locations import WEIGHTS
from contactlib.io.text import PathLike, stem
from contactlib.network.interface import Network, check_room, run_network
from contactlib.prediction.checkpoints import MODELS, find_model, load_checkpoint, packaged_training_chains
from contactlib.prediction.domains import merge_domain
from contactlib.prediction.feature_cache import FeatureCache
from contactlib.types import Alignment, ContactlibError, Floats, Prediction, check_length

_STATISTICS: dict[str, Callable[..., Floats]] = {"couplings": couplings, "mi": mutual_information}


@runtime_checkable
class HasNetwork(Protocol):
    """What `train` returns."""

    @property
    def network(self) -> Network: ...


Method = Callable[[Alignment], Prediction | Floats]
Model = PathLike | Network | HasNetwork | Ensemble | Method


@dataclass(frozen=True)
class Predictor:
    """A loaded model: call it with an alignment."""

    name: str
    method: Method
    trained_on: frozenset[str] = frozenset()  # see `fingerprint`
    reads_language_model: bool = False

    def __call__(self, alignment: Alignment) -> Prediction:
        check_length(alignment.length)
        with within_memory():
            result = self.method(alignment)
        return replace(_as_prediction(result, alignment), name=alignment.name, model=self.name)


def predictor(
    model: Model = "raptorx",
    device: Device = "auto",
    cache_dir: PathLike | None = None,
    network: nn.Module | None = None,
) -> Predictor:
    """Load a model once: any that `predict` or `benchmark` takes. Features are kept in ``cache_dir``, if given."""
    name, where, trained_on = "trained", pick_device(device), frozenset[str]()
    if isinstance(model, str) and model in _STATISTICS and network is None:
        return Predictor(model, partial(_family_first, partial(_STATISTICS[model], device=where)))
    if isinstance(model, str | os.PathLike):
        path = find_model(model)
        name = f"./{stem(path)}" if stem(path) in MODELS and path.parent != WEIGHTS else stem(path)
        trained_on = packaged_training_chains() if path.parent == WEIGHTS else trained_on
        model = load_checkpoint(path, network)[0]
    elif isinstance(model, HasNetwork) and not callable(model):
        model = model.network
    if isinstance(model, Ensemble):
        return Predictor(name, partial(_family_first, partial(model.scores, device=where)), trained_on)
    if isinstance(model, Network):
        if model.language:  # so that a batch fails once and at once if it is not to be had
            language_model_folder(model.architecture.language_model)
        method = partial(_family_first, partial(_run, model.to(where), FeatureCache(cache_dir, where)))
        return Predictor(name, method, model.trained_on, model.language is not None)
    if isinstance(model, nn.Module) or not callable(model):
        raise ContactlibError("a model is a name, a path, a function or the result of train; give a module as network=")
    return Predictor(getattr(model, "__name__", type(model).__name__).strip("<>"), model)


def _run(network: Network, features: FeatureCache, alignment: Alignment) -> Prediction:
    check_room(network, alignment.length)
    return run_network(network, features.inputs(network, alignment), alignment.query)


def _family_first(method: Method, alignment: Alignment) -> Prediction:
    """A tag or fusion partner that no homologue has would skew every statistic, so the rest is also predicted alone."""
    family = np.flatnonzero(family_columns(alignment))
    if not STRETCH <= len(family) < alignment.length:
        return _as_prediction(method(alignment), alignment)
    is_tag = alignment.length - len(family) < LONG_STRETCH  # then few pairs are left to it, and few rows will do
    whole, part = thin(alignment, 500, "cpu") if is_tag else alignment, alignment.take_columns(family)
    return merge_domain(_as_prediction(method(whole), whole), _as_prediction(method(part), part), family)


def _as_prediction(result: Prediction | Floats | Tensor, alignment: Alignment) -> Prediction:
    if isinstance(result, Prediction):
        return result
    return Prediction(alignment.query, result.numpy(force=True) if isinstance(result, Tensor) else np.asarray(result))
