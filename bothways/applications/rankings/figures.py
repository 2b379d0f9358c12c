"""The figure of a ranking."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from bothways.applications.rankings.ranking import Ranking
from bothways.plots import canvas
from bothways.plots.beliefs import ESTIMATES
from bothways.plots.canvas import COLOURS, INK, literal


def plot_ranking(ranking: Ranking, top: int = 15, *, ax: Axes | None = None) -> Figure:
    """The best items: each one's plain average, and where the posterior puts it."""
    canvas.expect(ranking, Ranking, "what rank_sellers or rank_films returns")
    best = ranking.order[: max(top, 1)]
    rows = np.arange(len(best))
    figure, ax = canvas.panel(ax, 7.2, 1.3 + 0.3 * len(best))
    if np.isfinite(ranking.lower[best]).any():
        look: dict[str, Any] = {"color": COLOURS["bayes"], "alpha": 0.3, "linewidth": 5}
        ax.hlines(rows, ranking.lower[best], ranking.upper[best], label="interval", **look)
    for method, values in (("ml", ranking.ml), ("bayes", ranking.mean)):
        marker, label = ESTIMATES[method]
        ax.plot(values[best], rows, marker, color=COLOURS[method], label=label)
    names = [f"{literal(ranking.names[i], 30)} ({ranking.votes[i]:,.0f} votes)" for i in best]
    ax.set_yticks(rows, names)
    ax.tick_params(axis="y", length=0, labelcolor=INK)
    ax.spines["left"].set_visible(False)
    ax.set(ylim=(len(best) - 0.5, -0.5), xlabel="score")
    ax.legend(
        loc="lower right", bbox_to_anchor=(1, 1), ncols=3, frameon=False, fontsize=canvas.NORMAL
    )
    return figure
