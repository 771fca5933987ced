"""The lessons' pictures of chains and alignments."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from matplotlib import colormaps, markers, pyplot
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba, to_rgba_array

from contactlib.plots.cartoon import LABEL, draw_cartoon, pose
from contactlib.plots.maps import RED, colour_key, new_axes, set_title
from contactlib.structure.superposition import shared_atoms, superimpose, tm_score
from contactlib.types import Alignment, ContactlibError, Floats, Structure
from contactlib.types.geometry import distances, unit
from contactlib.types.residues import residue_numbers

AGREE, FAINT, SKY = 5, 0.15, "#56b4e9"  # in an overlay: Å, the strength of what is further apart, the native's colour
CHEMISTRY = {
    "positive": ("KRH", "#7db8f0"),
    "negative": ("DE", "#f0865a"),
    "oily": ("AVLIMFWYC", "#f7e682"),
    "polar": ("STNQ", "#c5ebe0"),
    "G or P": ("GP", "#b9a0b9"),
    "gap": ("-", "#eeeeee"),
}


def beads(sequence: str, points: Floats, name: str) -> Structure:
    """A structure with all the atoms of each residue at one of the (L, 3) points."""
    if np.shape(points) != (len(sequence), 3):
        raise ContactlibError(f"{name}: the points have shape {tuple(np.shape(points))}, not ({len(sequence)}, 3)")
    return Structure(sequence, np.asarray(points, float)[:, None].repeat(5, 1), name)


def plot_chain(
    structure: Structure,
    highlight: Mapping[str, Iterable[int]] | None = None,
    pairs: Iterable[tuple[int, int]] = (),
    ax: Axes | None = None,
) -> Axes:
    """A cartoon from blue at N to red at C, or grey but for each label's residues. Pairs are joined at their CB."""
    groups = {label: _among(given, range(len(structure)), structure.name) for label, given in (highlight or {}).items()}
    joined = [_among(pair, np.flatnonzero(structure.resolved), structure.name) for pair in pairs]
    ax, colours = new_axes(ax, (5, 5)), _along(structure, 0.55 if joined else 1)
    if groups:
        colours[:] = 0.8, 0.8, 0.8, 0.6
        colour_key(ax, {label: f"C{k}" for k, label in enumerate(groups)})
    for k, residues in enumerate(groups.values()):
        colours[residues] = to_rgba(f"C{k}")
    picked = [k for group in joined or groups.values() for k in group if structure.resolved[k]]
    rotation = pose(structure.atom("CA"), structure.atom("CB")[picked] if picked else None)
    draw_cartoon(ax, [(structure, colours)], rotation)
    ca, cb = (structure.atom(atom) @ rotation[:, :2] for atom in ("CA", "CB"))
    write = partial(ax.annotate, ha="center", va="center", textcoords="offset points", bbox=LABEL, size=11)
    for i, j in joined:
        ax.plot(*cb[[i, j]].T, color="black", dashes=(2, 1.2))
        across = (along := unit(cb[j] - cb[i]))[::-1] * (-1, 1)
        write(f"{structure.distances()[i, j]:.1f} Å", (cb[i] + cb[j]) / 2, tuple(across * (28, 17)))
        for k, away in ((i, -along), (j, along)):
            ax.plot(*np.c_[ca[k], cb[k]], "-o", c="0.15", lw=3, markevery=[1], ms=10, mfc=colours[k, :3], mew=1.5)
            label = structure.sequence[k] + residue_numbers(structure)[k]
            write(label, cb[k], tuple(unit(away - across) * (28, 20)), weight="bold")
    set_title(ax, structure.name)
    return ax


def plot_side_by_side(
    models: Mapping[str, Structure], native: Structure | None, axes: Sequence[Axes] | None = None
) -> list[Axes]:
    """The native, the same residues of each model, and the first model on the native: in one pose and at one scale."""
    if native is None:
        panels = [(title, superimpose(model, next(iter(models.values())))) for title, model in models.items()]
    else:
        scored = [(f"{title}\nTM-score {tm_score(m, native):.2f}", _placed(m, native)) for title, m in models.items()]
        panels = [("native", native), *scored]
    count, rotation = len(panels) + (native is not None), pose(panels[0][1].atom("CA"))
    if np.nanstd(np.concatenate([s.atom("CA") for _, s in panels]) @ rotation[:, :2], 0).argmax() == 0:
        rotation = rotation[:, [1, 0, 2]] * (-1, 1, 1)  # a quarter turn, as the panels are tall
    if axes is None:
        rows = 1 if count <= 5 else 2  # a longer row would be shrunk to fit the page
        columns = -(-count // rows)
        figure = pyplot.figure(figsize=(3.3 * columns, 4.8 if rows == 1 else 8), layout="compressed")
        axes = [figure.add_subplot(rows, columns, k + 1) for k in range(count)]
    if len(axes) != count:
        raise ContactlibError(f"these pictures need {count} axes, not {len(axes)}")
    for ax, (title, structure) in zip(axes, panels, strict=False):
        draw_cartoon(ax, [(structure, _along(structure))], rotation)
        set_title(ax, title)
    if native is not None:
        ax, both = axes[-1], ((native, SKY), (panels[1][1], RED))
        close = np.linalg.norm(panels[1][1].atom("CA") - native.atom("CA"), axis=1) < AGREE
        for strength in (np.full(len(native), FAINT), 1.0 * close):  # what agrees goes in front
            draw_cartoon(ax, [(s, to_rgba_array([colour] * len(s), strength)) for s, colour in both], rotation, False)
        set_title(ax, f"overlay\n{close.sum()} of {native.resolved.sum()} within {AGREE} Å")
        colour_key(ax, {"native": SKY, next(iter(models)): RED, "faint: further apart": (RED, FAINT)}, 1)
    corners = np.concatenate([ax.dataLim.get_points() for ax in axes])
    for ax in axes:
        ax.update_datalim(corners)
        ax.autoscale_view()
    return list(axes)


def plot_alignment(
    alignment: Alignment, rows: int = 30, columns: Iterable[int] | None = None, ax: Axes | None = None
) -> Axes:
    """The first rows, coloured by chemistry, with a break wherever the columns are not consecutive."""
    every = range(alignment.length)
    chosen = np.array(_among(every[:60] if columns is None else columns, every, alignment.name))
    letters = np.array([list(row) for row in replace(alignment, codes=alignment.codes[:rows]).rows])[:, chosen]
    starts = np.r_[True, np.diff(chosen) != 1]
    x = np.arange(len(chosen)) + np.cumsum(starts) - 1
    wide = x[-1] > 42  # enough for the legend in one row. Cells any larger than these would double the PNG's size
    ax = new_axes(ax, (max(0.8 + 0.133 * x[-1], 4), (0.7 if wide else 1.1) + 0.133 * len(letters)))
    cells = np.ones((len(letters), x[-1] + 1, 4))
    for letter in np.unique(letters):
        row, column = np.nonzero(letters == letter)
        cells[row, x[column]] = to_rgba(next((c for kind, c in CHEMISTRY.values() if letter in kind), "white"))
        glyph = markers.MarkerStyle(rf"$\mathtt{{{letter}}}$").rotated(deg=0.1)  # or straight letters snap to pixels
        ax.plot(x[column], row, "k", linestyle="", marker=glyph, markersize=6.2, markeredgewidth=0)
    ax.imshow(cells, interpolation="nearest", aspect="auto")
    ax.axhline(0.5, color="black", linewidth=1)
    ticks = starts | ((chosen % 10 == 9) & ~np.roll(starts, 1))
    ax.set_xticks(x[ticks], (chosen[ticks] + 1).astype(str))
    ax.set_yticks([0, *range(9, len(letters), 10)], ["query", *map(str, range(10, len(letters) + 1, 10))])
    ax.tick_params(top=True, labeltop=True, bottom=False, labelbottom=False, labelsize=9)
    ax.set(frame_on=False, xlim=(-0.5, x[-1] + 0.5), ylim=(len(letters) - 0.5, -0.5))
    colour_key(ax, {kind: colour for kind, (_, colour) in CHEMISTRY.items()}, 6 if wide else 3)
    return ax


def _among(given: Iterable[int], known: Iterable[int], name: str) -> list[int]:
    if lacking := set(given := list(map(int, given))) - set(known):
        raise ContactlibError(f"{name} has no residue {min(lacking)} to draw, counting from 0")
    return given


def _along(structure: Structure, strength: float = 1) -> Floats:
    return colormaps["RdYlBu_r"](np.linspace(0.03, 0.97, len(structure)), strength)  # (L, 4)


def _placed(model: Structure, native: Structure) -> Structure:
    """The model superimposed, with a row for each residue of the native: NaN where either lacks it."""
    _, fixed, residues = shared_atoms(model, native)
    coordinates = np.full_like(native.coordinates, np.nan)
    coordinates[np.nanargmin(distances(fixed, native.atom("CA")), 1)] = superimpose(model, native).coordinates[residues]
    return replace(native, coordinates=coordinates)
