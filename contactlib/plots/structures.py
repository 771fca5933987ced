"""A model, coloured by any confidence that it has, on the native: as a picture, and as a viewer that turns."""

from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgb, to_rgba_array

from contactlib.io.structures import pdb_text
from contactlib.plots.maps import BLUE, RED, new_axes, plain
from contactlib.structure.superposition import superimpose, tm_score
from contactlib.types import Floats, Structure
from contactlib.types.residues import CONFIDENCE_BANDS


def plot_structure(model: Structure, native: Structure | None = None, ax: Axes | None = None) -> Axes:
    """The CA traces seen from their widest side, nearer parts darker. It needs no network and shows on GitHub."""
    ax = new_axes(ax, (5.5, 5.6))
    shown, legend = _coloured(model, native)
    points = shown[-1][0].atom("CA")[shown[-1][0].resolved]
    centre = points.mean(0)
    axes = np.linalg.svd(points - centre, full_matrices=False)[2].T
    axes[:, 2] = np.cross(axes[:, 0], axes[:, 1])  # a rotation: a reflection would show left-handed helices
    pieces = [_segments((structure.atom("CA") - centre) @ axes) for structure, _ in shown]
    segments = np.concatenate([piece for piece, _ in pieces])  # (n, 2, 3)
    names = np.concatenate([own[residues] for (_, own), (_, residues) in zip(shown, pieces, strict=True)])
    colours = to_rgba_array(names.tolist())[:, :3]
    depth = segments[:, :, 2].mean(1)
    order = np.argsort(depth)
    near = np.interp(depth[order], np.percentile(depth, [0, 80]), [0, 1])
    faded = 1 - (1 - colours[order]) * (0.5 + 0.5 * near[:, None])
    ax.add_collection(
        LineCollection(list(segments[order, :, :2]), colors=faded, linewidths=1.5 + 2 * near, capstyle="round")
    )
    for label, colour in legend.items():
        ax.plot([], [], color=colour, linewidth=3, label=label)
    title = model.name if native is None else f"{model.name}: TM-score {tm_score(model, native):.2f}"
    if model.expected_tm is not None:
        title += f"\nexpected TM-score {model.expected_tm:.2f}"
    ax.set(aspect="equal", adjustable="datalim", xlabel="Å", ylabel="Å", title=plain(title))
    ax.autoscale_view()
    if len(legend) > 1:
        ax.legend(frameon=False, fontsize="small", loc="upper center", bbox_to_anchor=(0.5, -0.13), ncols=2)
    return ax


def view_structure(model: Structure, native: Structure | None = None) -> Any:
    """A py3Dmol viewer. The browser fetches its script from the web; the coordinates stay in the notebook."""
    import py3Dmol

    view, (shown, legend) = py3Dmol.view(width=560, height=420), _coloured(model, native)
    for k, (structure, colours) in enumerate(shown):
        view.addModel(pdb_text(replace(structure, name="chain", numbers=None)), "pdb")  # no user's name in a script
        for colour in np.unique(colours).tolist():
            residues = (np.flatnonzero(colours == colour) + 1).tolist()
            view.setStyle({"model": k, "resi": residues}, {"cartoon": {"color": colour}})
    for row, (label, colour) in enumerate(legend.items()):
        ink = "white" if sum(to_rgb(colour)) < 1.5 else "black"
        style = {"backgroundColor": colour, "fontColor": ink, "fontSize": 12}
        view.addLabel(label, {**style, "useScreen": True, "position": {"x": 4, "y": 4 + 24 * row, "z": 0}})
    return view.zoomTo()


def _coloured(model: Structure, native: Structure | None) -> tuple[list[tuple[Structure, Any]], dict[str, str]]:
    """Each structure with the (L,) colours of its residues, and the legend."""
    colours, legend = np.full(len(model), RED), {"model": RED}
    if model.confidence is not None:
        legend = {f"confidence {label}": colour for _, colour, label in reversed(CONFIDENCE_BANDS)}
        for low, colour, _ in CONFIDENCE_BANDS:
            colours[model.confidence >= low] = colour
    if native is None:
        return [(model, colours)], legend
    legend["native"] = BLUE if model.confidence is None else "#707070"
    return [(superimpose(model, native), colours), (native, np.full(len(native), legend["native"]))], legend


def _segments(trace: Floats, per_residue: int = 6) -> tuple[Floats, Any]:
    """(n, 2, 3) short pieces of a Catmull-Rom curve through the trace, none across a break; (n,) their residues."""
    bonded = np.flatnonzero(np.linalg.norm(np.diff(trace, axis=0), axis=1) < 4.5)
    start, end = trace[bonded], trace[bonded + 1]
    before = np.where(np.isin(bonded - 1, bonded)[:, None], trace[bonded - 1], start)
    after = np.where(np.isin(bonded + 1, bonded)[:, None], trace[np.minimum(bonded + 2, len(trace) - 1)], end)
    t = np.linspace(0, 1, per_residue + 1)[:, None, None]
    tangents = (t**3 - 2 * t**2 + t) * (end - before) / 2 + (t**3 - t**2) * (after - start) / 2
    curve = start + (3 * t**2 - 2 * t**3) * (end - start) + tangents
    return np.stack([curve[:-1], curve[1:]], 2).reshape(-1, 2, 3), (bonded + (t[:-1, 0] >= 0.5)).ravel()
