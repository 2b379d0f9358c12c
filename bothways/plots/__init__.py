"""Figures. Each function returns a Matplotlib figure, and changes no global style.

In Jupyter, leave it as a cell's last line. Elsewhere, call its `savefig` or its `show`.
"""

from bothways.plots.beliefs import plot_distributions, plot_solution, plot_update
from bothways.plots.canvas import COLOURS, LINES, Picture, panel, panels, png
from bothways.plots.chains import plot_calibration, plot_ranks, plot_trace
from bothways.plots.checks import plot_checks
from bothways.plots.decisions import plot_classifier, plot_learning_curve, plot_ranking
from bothways.plots.dice import plot_counts, plot_dice, plot_simplex
from bothways.plots.estimators import (
    plot_consistency,
    plot_densities,
    plot_parzen,
    plot_repeats,
    plot_widths,
)
from bothways.plots.graph import plot_graph
from bothways.plots.maps import plot_map, plot_maps
from bothways.plots.page import write_html_report
from bothways.plots.predictive import plot_by_size, plot_outlier, plot_predictive, plot_predictives
from bothways.plots.report import plot_draws, plot_report

__all__ = [
    "COLOURS",
    "LINES",
    "Picture",
    "panel",
    "panels",
    "plot_by_size",
    "plot_calibration",
    "plot_checks",
    "plot_classifier",
    "plot_consistency",
    "plot_counts",
    "plot_densities",
    "plot_dice",
    "plot_distributions",
    "plot_draws",
    "plot_graph",
    "plot_learning_curve",
    "plot_map",
    "plot_maps",
    "plot_outlier",
    "plot_parzen",
    "plot_predictive",
    "plot_predictives",
    "plot_ranking",
    "plot_ranks",
    "plot_repeats",
    "plot_report",
    "plot_simplex",
    "plot_solution",
    "plot_trace",
    "plot_update",
    "plot_widths",
    "png",
    "write_html_report",
]
