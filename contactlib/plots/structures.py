"""A model (red) on the native (blue): as a picture, and as a viewer that turns."""

from __future__ import annotations

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgb

from contactlib.io.structures import pdb_text
from contactlib.plots.maps import BLUE, RED, new_axes, plain
from contactlib.structure.superposition import superimpose, tm_score
from contactlib.types.geometry import Floats
from contactlib.types.structure import Structure


def plot_structure(model: Structure, native: Structure | None = None, ax: Axes | None = None) -> Axes:
    """The CA traces seen from their widest side, nearer parts darker. It needs no network and shows on GitHub."""
    ax = new_axes(ax, (5.5, 5))
    shown = _coloured(model, native)
    points = shown[-1][0].atom("CA")[shown[-1][0].resolved]
    centre = points.mean(0)
    axes = np.linalg.svd(points - centre, full_matrices=False)[2].T
    axes[:, 2] = np.cross(axes[:, 0], axes[:, 1])  # a rotation: a reflection would show left-handed helices
    pieces = [_segments((structure.atom("CA") - centre) @ axes) for structure, _, _ in shown]
    colours = np.concatenate(
        [np.tile(to_rgb(colour), (len(piece), 1)) for piece, (_, colour, _) in zip(pieces, shown, strict=True)]
    )
    segments = np.concatenate(pieces)  # (n, 2, 3)
    depth = segments[:, :, 2].mean(1)
    order = np.argsort(depth)
    near = np.interp(depth[order], np.percentile(depth, [0, 80]), [0, 1])
    faded = 1 - (1 - colours[order]) * (0.25 + 0.75 * near[:, None])
    ax.add_collection(
        LineCollection(list(segments[order, :, :2]), colors=faded, linewidths=1.5 + 2 * near, capstyle="round")
    )
    for _, colour, label in shown:
        ax.plot([], [], color=colour, linewidth=3, label=label)
    title = model.name if native is None else f"{model.name}: TM-score {tm_score(model, native):.2f}"
    ax.set(aspect="equal", adjustable="datalim", xlabel="Å", ylabel="Å", title=plain(title))
    ax.autoscale_view()
    if native is not None:
        ax.legend(frameon=False)
    return ax


def view_structure(model: Structure, native: Structure | None = None) -> Any:
    """A py3Dmol viewer. The browser fetches its script from the web; the coordinates stay in the notebook."""
    import py3Dmol

    view = py3Dmol.view(width=560, height=420)
    for k, (structure, colour, _) in enumerate(_coloured(model, native)):
        view.addModel(
            pdb_text(Structure(structure.sequence, structure.coordinates)), "pdb"
        )  # no user's name in a script
        view.setStyle({"model": k}, {"cartoon": {"color": colour}})
    return view.zoomTo()


def _coloured(model: Structure, native: Structure | None) -> list[tuple[Structure, str, str]]:
    return (
        [(model, RED, "model")]
        if native is None
        else [(superimpose(model, native), RED, "model"), (native, BLUE, "native")]
    )


def _segments(trace: Floats, per_residue: int = 6) -> Floats:
    """(n, 2, 3) short pieces of a Catmull-Rom curve through the trace, with none across a break."""
    bonded = np.flatnonzero(np.linalg.norm(np.diff(trace, axis=0), axis=1) < 4.5)
    start, end = trace[bonded], trace[bonded + 1]
    before = np.where(np.isin(bonded - 1, bonded)[:, None], trace[bonded - 1], start)
    after = np.where(np.isin(bonded + 1, bonded)[:, None], trace[np.minimum(bonded + 2, len(trace) - 1)], end)
    t = np.linspace(0, 1, per_residue + 1)[:, None, None]
    tangents = (t**3 - 2 * t**2 + t) * (end - before) / 2 + (t**3 - t**2) * (after - start) / 2
    curve = start + (3 * t**2 - 2 * t**3) * (end - start) + tangents
    return np.stack([curve[:-1], curve[1:]], 2).reshape(-1, 2, 3)
