"""Named ways to train: an architecture and a schedule."""

from __future__ import annotations

from dataclasses import dataclass, field, fields, replace
from typing import Any

from contactlib.features.inputs import PAPER_FEATURES
from contactlib.features.language_models import ESM_LARGE, ESM_SMALL
from contactlib.network.architecture import Architecture, check_types
from contactlib.types import ContactlibError


@dataclass(frozen=True)
class Recipe:
    """Everything that decides what a training run produces, but for its data.

    Attributes
    ----------
    epochs
        Passes over the training proteins. A fraction is allowed.
    batch_size
        Proteins a step, over all processes together.
    crop, final_crop
        The most residues that the 2D network sees at once. It grows from the one to the other in the last third.
    max_length
        A longer training chain is cut to its middle before its features are computed, whose cost grows as L squared.
    optimizer
        ``muon`` (with AdamW for all but the hidden convolutions), ``adamw`` or ``sgd`` (with momentum).
    learning_rate
        Reached after a short warm-up; it falls in a straight line to 0 over the last 60% of the steps.
    weight_decay
        With ``sgd`` the factor of the paper's L2 penalty; otherwise decoupled decay.
    query_only, language_dropout
        The shares of examples that are shown without their homologues, and without the language model's reading.
        No example loses both.
    subsampled, samples
        The share of examples that are shown one of a chain's ``samples`` `shallower` alignments, which are cached too.
    ragged
        The share that are shown a `ragged` alignment, with a tail that no homologue has and rows that cover little.
    language_lost
        The share for which the language model reads a `mutated` query, as if it did not know the family.
    dropout
        The share of the 1D network's hidden values, and of a language model's embedding, that a step zeroes.
    patches
        How many pairs of each protein a patch network is shown in a step.
    """

    architecture: Architecture = field(default_factory=Architecture)
    epochs: float = 4
    batch_size: int = 4
    crop: int = 104
    final_crop: int = 192
    max_length: int = 256
    optimizer: str = "muon"
    learning_rate: float = 0.0025
    weight_decay: float = 0.07
    seed: int = 0
    query_only: float = 0.0
    language_dropout: float = 0.0
    subsampled: float = 0.0
    samples: int = 2
    ragged: float = 0.0
    language_lost: float = 0.0
    dropout: float = 0.0
    patches: int = 128

    def __post_init__(self) -> None:
        check_types(self)
        if self.optimizer not in ("muon", "adamw", "sgd"):
            raise ContactlibError("optimizer must be muon, adamw or sgd")
        if self.seed < 0 or self.weight_decay < 0:
            raise ContactlibError("seed and weight_decay must not be negative")
        if min(shares := (self.query_only, self.language_dropout, self.language_lost)) < 0 or sum(shares) > 1:
            raise ContactlibError(
                "query_only, language_dropout and language_lost must be shares that add up to at most 1"
            )
        if min(self.subsampled, self.ragged) < 0 or self.subsampled + self.ragged > 1:
            raise ContactlibError("subsampled and ragged must be shares that add up to at most 1")
        if not 0 <= self.dropout < 1:
            raise ContactlibError("dropout must be from 0 to less than 1")
        for name in ("epochs", "batch_size", "crop", "final_crop", "max_length", "learning_rate", "samples", "patches"):
            if not getattr(self, name) > 0:
                raise ContactlibError(f"{name} must be positive")
        largest = min(max(self.crop, self.final_crop), self.max_length)
        object.__setattr__(self, "architecture", replace(self.architecture, largest_crop=largest))

    @classmethod
    def stored(cls, settings: dict[str, Any]) -> Recipe:
        """From what a checkpoint holds."""
        schedule = {name: value for name, value in settings.items() if name != "architecture"}
        return cls(Architecture(**settings["architecture"]), **schedule)

    def for_own(self, network: object) -> Recipe:
        """The same schedule and features for a user's network, which predicts contacts alone."""
        architecture = replace(self.architecture, distance_edges=(8.0,), geometry=False)
        kind = "paper" if architecture.kind == "paper" else "residual"
        return replace(self, architecture=replace(architecture, kind=kind, own_network=type(network).__name__))

    def changed(self, **settings: Any) -> Recipe:
        """A copy with other values for any of its own settings or its architecture's."""
        own, shape = ({item.name for item in fields(kind)} for kind in (Recipe, Architecture))
        shape -= {"largest_crop", "own_network"}
        if unknown := set(settings) - own - shape:
            raise ContactlibError(f"unknown setting {min(unknown)!r}: choose from {', '.join(sorted(own | shape))}")
        recipe = replace(self, **{name: value for name, value in settings.items() if name in own})
        changes = {name: value for name, value in settings.items() if name in shape}
        return replace(recipe, architecture=replace(recipe.architecture, **changes))


_PLAIN = Architecture(coarse_layers=0, triangle_heads=0, dilations=(1,), distance_edges=(8.0,), geometry=False)

_FURTHER = Recipe(learning_rate=0.001, query_only=0.2, language_dropout=0.1)  # for a start from raptorx

_ARM = Recipe(replace(_PLAIN, layers_1d=2, width_1d=32, layers=10, width=32), crop=128, final_crop=128)

RECIPES = {
    "raptorx": Recipe(),
    "esm": _FURTHER.changed(language_model=ESM_LARGE),
    "esm-small": _FURTHER.changed(language_model=ESM_SMALL),
    "quick": Recipe(
        Architecture(layers_1d=2, width_1d=32, layers=2, width=16, coarse_layers=8, coarse_width=32, triangle_heads=8),
        epochs=4,
        batch_size=2,
        crop=64,
        final_crop=64,
        learning_rate=0.003,
    ),
    "shallow": Recipe(
        replace(_PLAIN, kind="shallow", layers_1d=0, window_1d=9, width=56),
        epochs=1,
        crop=96,
        final_crop=96,
        optimizer="adamw",
        learning_rate=0.005,
    ),
    "pixel": _ARM.changed(dilations=(1, 2, 4, 6, 2), crop=96, final_crop=96, epochs=11),  # it reaches across 41 x 41
    "patch": _ARM.changed(kind="patch", strided=True, epochs=4.5),
    "paper": Recipe(
        replace(
            _PLAIN,
            kind="paper",
            features=PAPER_FEATURES,
            width_1d=50,
            window_1d=17,
            layers=60,
            width=60,
            normalisation="batch",
        ),
        epochs=20,
        batch_size=4,
        crop=300,
        final_crop=300,
        max_length=700,
        optimizer="sgd",
        learning_rate=0.03,
        weight_decay=1e-4,
    ),
}


def get_recipe(recipe: str | Recipe) -> Recipe:
    """One of `RECIPES` by name."""
    if isinstance(recipe, Recipe):
        return recipe
    if recipe not in RECIPES:
        raise ContactlibError(f"unknown recipe {recipe!r}: choose from {', '.join(RECIPES)}")
    return RECIPES[recipe]
