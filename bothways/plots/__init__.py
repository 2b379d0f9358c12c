"""Figures. Each function returns a Matplotlib figure, and changes no global style.

In Jupyter, leave it as a cell's last line. Elsewhere, call its `savefig` or its `show`.
"""

from importlib import import_module
from typing import Any

# Loaded on first use. The figures of an application are in its own folder.
_NAMES = {
    "plots.beliefs": ["plot_distributions", "plot_solution", "plot_update"],
    "plots.canvas": ["COLOURS", "LINES", "Picture", "panel", "panels", "png"],
    "plots.chains": ["plot_calibration", "plot_ranks", "plot_trace"],
    "plots.checks": ["plot_checks"],
    "plots.dice": ["plot_counts", "plot_dice", "plot_simplex"],
    "plots.graph": ["plot_graph"],
    "plots.html_report": ["write_html_report"],
    "plots.maps": ["plot_map", "plot_maps"],
    "plots.predictive": ["plot_by_size", "plot_outlier", "plot_predictive", "plot_predictives"],
    "plots.report": ["plot_draws", "plot_report"],
    "applications.classification.figures": ["plot_classifier", "plot_learning_curve"],
    "applications.densities.figures": ["plot_densities", "plot_parzen", "plot_widths"],
    "applications.estimators.figures": ["plot_consistency", "plot_repeats"],
    "applications.rankings.figures": ["plot_ranking"],
}
_MODULES = {name: module for module, names in _NAMES.items() for name in names}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"bothways.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return sorted(_MODULES)
