"""The settings that fix a network's shape."""

from dataclasses import dataclass
from typing import Any, get_origin, get_type_hints

from contactlib.features.inputs import ALL_FEATURES
from contactlib.features.language_models import LANGUAGE_MODELS
from contactlib.types import CONTACT_DISTANCE, ContactlibError

DISTANCE_EDGES = (4.0, 5.0, 6.0, 7.0, 8.0, 9.0, 10.0, 11.0, 12.0, 13.0, 14.0, 15.0, 16.0, 18.0, 20.0)


def check_types(settings: Any) -> None:
    """Refuse a dataclass in which a value is not of the type that its field declares."""
    for name, declared in get_type_hints(type(settings)).items():
        kind, value = get_origin(declared) or declared, getattr(settings, name)
        if not isinstance(value, (int, float) if kind is float else kind):
            raise ContactlibError(f"{name} must be of type {kind.__name__}, not {value!r}")


@dataclass(frozen=True)
class Architecture:
    """Which inputs a network reads, how large it is and what it predicts.

    Attributes
    ----------
    kind
        ``paper`` is the paper's network, which takes no setting from ``coarse_layers`` on but ``normalisation``.
        ``residual`` adds what came later, ``patch`` labels one patch at a time, and ``shallow`` is a perceptron.
    features
        Groups from `contactlib.features.inputs.ALL_FEATURES`.
    layers_1d, width_1d, window_1d
        The 1D residual network: convolutions, channels and window.
    layers, width
        The 3 x 3 convolutions of the 2D residual network at full resolution, and their channels.
    coarse_layers, coarse_width
        Further ones at half resolution, in the middle of the others.
    dilations
        Taken in turn by the blocks.
    triangle_heads
        If not 0, a `TriangleBlock` of this size follows each block at half resolution.
    normalisation
        ``batch`` pools a minibatch's proteins, as in the paper, and ``protein`` keeps them apart. ``inner`` is
        ``protein``, but only between a block's two convolutions.
    distance_edges
        The limits, in Å, between the classes that a pair is sorted into. ``(8,)`` is the paper's logistic output.
    geometry
        Also predict backbone torsions and hydrogen bonds, for folding.
    language_model
        If not empty, the ESM-2 whose attention maps and embeddings are further inputs.
    strided
        A patch network halves its patch three times and so reads all of it, rather than keeping its size throughout.
    largest_crop, own_network
        Training sets these: the most residues that the 2D network saw at once, and the class of a user's own network.
    """

    kind: str = "residual"
    features: tuple[str, ...] = ALL_FEATURES
    layers_1d: int = 6
    width_1d: int = 64
    window_1d: int = 15
    layers: int = 4
    width: int = 32
    coarse_layers: int = 16
    coarse_width: int = 64
    dilations: tuple[int, ...] = (1, 2, 4)
    triangle_heads: int = 16
    normalisation: str = "inner"
    distance_edges: tuple[float, ...] = DISTANCE_EDGES
    geometry: bool = True
    language_model: str = ""
    strided: bool = False
    largest_crop: int = 192
    own_network: str = ""

    def __post_init__(self) -> None:
        for name in ("features", "dilations", "distance_edges"):
            if isinstance(value := getattr(self, name), list):  # as JSON brings them back
                object.__setattr__(self, name, tuple(value))
        check_types(self)
        rules = {
            "kind must be paper, residual, patch or shallow": self.kind in ("paper", "residual", "patch", "shallow"),
            "a plain network predicts contacts alone, without a language model": not self.plain
            or (len(self.distance_edges), self.geometry, self.language_model) == (1, False, ""),
            f"features must be among {', '.join(ALL_FEATURES)}": set(self.features) <= set(ALL_FEATURES),
            "a block has two layers, so the numbers of layers must be even": all(
                count >= 0 and count % 2 == 0 for count in (self.layers_1d, self.layers, self.coarse_layers)
            ),
            "widths must be positive": min(self.width_1d, self.width, self.coarse_width) > 0,
            "dilations must be positive": min(self.dilations, default=0) > 0,
            "a patch network predicts no geometry": self.kind != "patch" or not self.geometry,
            f"language_model must be {' or '.join(LANGUAGE_MODELS)}": self.language_model in ("", *LANGUAGE_MODELS),
            "window_1d must be odd": self.window_1d % 2 == 1,
            "normalisation must be batch, protein or inner": self.normalisation in ("batch", "protein", "inner"),
            "distance_edges must rise, and include 8": CONTACT_DISTANCE in self.distance_edges
            and list(self.distance_edges) == sorted(set(self.distance_edges)),
        }
        for rule, holds in rules.items():
            if not holds:
                raise ContactlibError(rule)

    @property
    def plain(self) -> bool:
        """Whether the network has the paper's ``forward``, and so takes whole runs of residues."""
        return self.kind == "paper" or bool(self.own_network)

    @property
    def contact_bins(self) -> int:
        """How many of the distance classes are contacts."""
        return self.distance_edges.index(CONTACT_DISTANCE) + 1
