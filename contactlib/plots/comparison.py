"""One method against another, protein by protein."""

import pandas as pd
from matplotlib.axes import Axes

from contactlib.plots.maps import GREY, new_axes, plain


def plot_comparison(scores: pd.DataFrame, measure: str = "long L", ax: Axes | None = None) -> Axes:
    """Each further model of a benchmark's rows against the first. A protein that a model lacks is drawn at 0."""
    ax, (first, *others) = new_axes(ax, (5.5, 5.5)), scores.model.unique()
    wide = scores.groupby(["id", "model"])[measure].mean().unstack().fillna(0)
    ax.plot([0, 1], [0, 1], color=GREY, zorder=0)
    points = [ax.scatter(wide[first], wide[name], marker="osD^vP"[k % 6], alpha=0.8) for k, name in enumerate(others)]
    ax.legend(points, [plain(name) for name in others], loc="best", fontsize="small", ncols=1 + len(others) // 10)
    ax.set_xlabel(plain(f"{first}: {measure}"))
    ax.set_ylabel(plain(f"{others[0] if len(others) == 1 else 'Others'}: {measure}"))
    ax.set_title(plain(f"Above the line is better than {first}"))
    ax.set(xlim=(-0.03, 1.03), ylim=(-0.03, 1.03), aspect="equal")
    return ax
