"""The predictors, by name."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Protocol, runtime_checkable

import numpy as np
import torch

from contactlib.devices import Device, pick_device
from contactlib.features.coverage import STRETCH, family_columns
from contactlib.features.language_models import language_model_folder
from contactlib.features.paper import couplings, mutual_information
from contactlib.genetic.ensemble import Ensemble
from contactlib.io.text import PathLike, stem
from contactlib.network.extended import ContactNetwork
from contactlib.network.inference import check_room, run_network
from contactlib.prediction.checkpoints import find_model, load_checkpoint
from contactlib.prediction.domains import merge_domain
from contactlib.prediction.feature_cache import FeatureCache
from contactlib.types.alignment import Alignment
from contactlib.types.geometry import Floats
from contactlib.types.limits import check_length
from contactlib.types.prediction import Prediction

_STATISTICS: dict[str, Callable[..., Floats]] = {"couplings": couplings, "mi": mutual_information}


@runtime_checkable
class HasNetwork(Protocol):
    """What `train` returns."""

    @property
    def network(self) -> ContactNetwork: ...


Model = PathLike | ContactNetwork | HasNetwork | Ensemble
Predictor = Callable[[Alignment], Prediction]


def reads_language_model(model: PathLike) -> bool:
    """Whether a packaged model or a checkpoint has ESM-2 among its inputs."""
    if model in (*_STATISTICS, "native"):
        return False
    loaded = load_checkpoint(find_model(model))[0]
    return isinstance(loaded, ContactNetwork) and loaded.language is not None


def predictor(model: Model = "raptorx", device: Device = "auto", cache_dir: PathLike | None = None) -> Predictor:
    """Load a model once, as a function from an alignment to a prediction.

    Parameters
    ----------
    model
        A packaged model's name, the path of a checkpoint or training folder, or the result of training.
    cache_dir
        Where to keep features, if anywhere.
    """
    return partial(_family_first, _load(model, pick_device(device), cache_dir))


def _family_first(run: Predictor, alignment: Alignment) -> Prediction:
    """A tag or fusion partner that no homologue has would skew every statistic, so the rest is also predicted alone."""
    whole, family = run(alignment), np.flatnonzero(family_columns(alignment))
    if not STRETCH <= len(family) < alignment.length:
        return whole
    return merge_domain(whole, run(alignment.take_columns(family)), family)


def _load(model: Model, where: torch.device, cache_dir: PathLike | None) -> Predictor:
    name = "trained"
    if isinstance(model, str) and model in _STATISTICS:
        name, statistic = model, partial(_STATISTICS[model], device=where)
        return lambda alignment: Prediction(alignment.query, statistic(alignment), name=alignment.name, model=name)
    if isinstance(model, HasNetwork):
        model = model.network
    elif not isinstance(model, ContactNetwork | Ensemble):
        path = find_model(model)
        name, model = stem(path), load_checkpoint(path)[0]
    if isinstance(model, ContactNetwork):
        model.to(where)
        if model.language:  # so that a batch fails once and at once if it is not to be had
            language_model_folder(model.architecture.language_model)
    loaded, features = model, FeatureCache(cache_dir, where)

    def run(alignment: Alignment) -> Prediction:
        check_length(alignment.length)
        if isinstance(loaded, Ensemble):
            prediction = Prediction(alignment.query, loaded.scores(alignment, device=where))
        else:
            check_room(loaded, alignment.length)
            prediction = run_network(loaded, features.inputs(loaded, alignment), alignment.query)
        return replace(prediction, name=alignment.name, model=name)

    return run
