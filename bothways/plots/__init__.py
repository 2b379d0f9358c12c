"""Figures. Each function returns a Matplotlib figure, and changes no global style.

In Jupyter, leave it as a cell's last line. Elsewhere, call its `savefig` or its `show`.
"""

from importlib import import_module
from typing import Any

from bothways.plots.beliefs import plot_distributions, plot_solution, plot_update
from bothways.plots.canvas import COLOURS, LINES, Picture, panel, panels, png
from bothways.plots.chains import plot_calibration, plot_ranks, plot_trace
from bothways.plots.checks import plot_checks
from bothways.plots.dice import plot_counts, plot_dice, plot_simplex
from bothways.plots.graph import plot_graph
from bothways.plots.maps import plot_map, plot_maps
from bothways.plots.page import write_html_report
from bothways.plots.predictive import plot_by_size, plot_outlier, plot_predictive, plot_predictives
from bothways.plots.report import plot_draws, plot_report

# The figures of an application are in its own folder, and are loaded on first use.
_TOPICS = {
    "classification": ["plot_classifier", "plot_learning_curve"],
    "densities": ["plot_densities", "plot_parzen", "plot_widths"],
    "estimators": ["plot_consistency", "plot_repeats"],
    "rankings": ["plot_ranking"],
}

__all__ = [
    "COLOURS", "LINES", "Picture", "panel", "panels", "plot_by_size", "plot_calibration",
    "plot_checks", "plot_counts", "plot_dice", "plot_distributions", "plot_draws", "plot_graph",
    "plot_map", "plot_maps", "plot_outlier", "plot_predictive", "plot_predictives", "plot_ranks",
    "plot_report", "plot_simplex", "plot_solution", "plot_trace", "plot_update", "png",
    "write_html_report",
]  # fmt: skip
__all__ += [name for names in _TOPICS.values() for name in names]


def __getattr__(name: str) -> Any:
    for topic, names in _TOPICS.items():
        if name in names:
            return getattr(import_module(f"bothways.applications.{topic}.figures"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted(__all__)
