"""The figure of a ranking."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from bothways.applications.rankings.ranking import Ranking
from bothways.plots import canvas
from bothways.plots.beliefs import ESTIMATES
from bothways.plots.canvas import COLOURS, NORMAL, literal
from bothways.plots.elements import name_rows


def plot_ranking(ranking: Ranking, top: int = 15, *, ax: Axes | None = None) -> Figure:
    """The best items: each one's plain average, and where the posterior puts it."""
    canvas.expect(ranking, Ranking, "what rank_sellers or rank_films returns")
    best = ranking.order[: max(top, 1)]
    rows, lower, upper = np.arange(len(best)), ranking.lower[best], ranking.upper[best]
    figure, ax = canvas.panel(ax, 7.2, 1.3 + 0.3 * len(best))
    if np.isfinite(lower).any():
        ax.hlines(rows, lower, upper, color=COLOURS["bayes"], alpha=0.3, lw=5, label="interval")
    for method, values in (("ml", ranking.ml), ("bayes", ranking.mean)):
        marker, label = ESTIMATES[method]
        ax.plot(values[best], rows, marker, color=COLOURS[method], label=label)
    names = [f"{literal(ranking.names[i], 30)} ({ranking.votes[i]:,.0f} votes)" for i in best]
    name_rows(ax, names)
    ax.set_xlabel("score")
    ax.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=3, frameon=False, fontsize=NORMAL)
    return figure
