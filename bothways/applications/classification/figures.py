"""Figures of classifiers and of their learning curves."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter
from numpy.typing import ArrayLike

from bothways.applications.classification.classifier import BayesRule
from bothways.applications.classification.images import LearningCurve
from bothways.closed_form.data.alignment import same_rows
from bothways.closed_form.types import Array
from bothways.closed_form.validate import real
from bothways.display.solution import METHODS
from bothways.plots import canvas
from bothways.plots.beliefs import ESTIMATES
from bothways.plots.canvas import COLOURS, INK, LINES, literal
from bothways.plots.elements import FINE, highest, size_axis
from bothways.plots.scale import Entry, Scale, sample_quantiles

CLASSES = ("#7B5EA7", "#E69F00")


def plot_classifier(
    rules: BayesRule | Sequence[BayesRule],
    x: ArrayLike | None = None,
    labels: ArrayLike | None = None,
    *,
    ax: Axes | None = None,
) -> Figure:
    """Each class's share × density, the thresholds, and the stretches that each class wins.

    `rules` is one result of `bayes_rule`, or a list of them for a panel each. Test examples `x`
    with their `labels` add a histogram of each class, and the error.
    """
    rules = list(rules) if isinstance(rules, Sequence) else [rules]
    if not rules:
        raise ValueError("there is no classifier to draw")
    for rule in rules:
        canvas.expect(rule, BayesRule, "what bayes_rule returns")
        rule.thresholds()  # refuses more classes or features than a line can show
    if ax is not None and len(rules) > 1:
        raise ValueError(f"there are {len(rules)} classifiers, and one `ax` holds one")
    same_rows({"x": x, "labels": labels})
    x = np.ravel(real("x", [] if x is None else x))
    labels = np.ravel([] if labels is None else labels)
    if len(x) != len(labels):
        raise ValueError(f"x has {len(x):,} numbers, but there are {len(labels):,} labels")
    fitted = (Entry(problem.predictive(), (0,)).quantiles for problem in rules[-1].problems)
    low, high = Scale.of([sample_quantiles(x)] if len(x) else fitted).edges(1)
    scale = Scale(low - (high - low) / 6, high + (high - low) / 6)
    if len(rules) == 1:
        figure, *axes = canvas.panel(ax)
    else:
        figure, axes = canvas.panels(len(rules), columns=3, height=2.3)
    for each, rule in zip(axes, rules, strict=True):
        _draw_rule(each, rule, scale, x, labels)
    canvas.legend(axes, figure if len(rules) > 1 else None)
    return figure


def _draw_rule(ax: Axes, rule: BayesRule, scale: Scale, x: Array, labels: Array) -> None:
    at, edges, thresholds = scale.edges(FINE), scale.edges(32), rule.thresholds()
    joint = np.exp(rule.log_joint(at)).T
    colours = dict(zip(rule.classes.tolist(), CLASSES, strict=True))
    # A strip along the axis has the colour of the class that wins there.
    ends = scale.place(np.clip(np.r_[-np.inf, thresholds.points, np.inf], scale.low, scale.high))
    for winner, left, right in zip(thresholds.labels.tolist(), ends, ends[1:], strict=False):
        ax.axvspan(left, right, ymax=0.04, color=colours[winner], linewidth=0)
    top = highest(joint)
    for i, (label, colour) in enumerate(colours.items()):
        if (own := x[labels == label]).size:
            heights = scale.heights(own, edges) * len(own) / len(x)
            ax.stairs(heights, scale.place(edges), fill=True, color=colour, alpha=0.22, linewidth=0)
            top = max(top, highest(heights))
        name = f"class {literal(label)}"
        ax.plot(scale.place(at), joint[i], label=name, color=colour, lw=1.9, ls=canvas.DASHES[i])
    for point in scale.place(thresholds.points):
        ax.axvline(point, color=INK, linewidth=0.9, label="threshold")
    scale.apply(ax, "feature")
    ax.set(xlim=ends[[0, -1]], ylim=(-0.047 * top, 1.12 * top) if top else (0, 1))
    canvas.no_heights(ax)
    error = f": {np.mean(rule.predict(x) != labels):.1%} wrong" if len(x) else ""
    trained = sum(int(sample.n) for sample in rule.samples)
    canvas.heading(ax, f"{METHODS[rule.method]}, N = {trained:,}{error}")


def plot_learning_curve(curve: LearningCurve, *, ax: Axes | None = None) -> Figure:
    """The test error of ML, MAP and Bayes by training size, ± one standard error."""
    canvas.expect(curve, LearningCurve, "what learning_curve returns")
    figure, ax = canvas.panel(ax)
    for method, name in METHODS.items():
        error, spread = curve.error[method], curve.standard_error[method]
        colour, marker = COLOURS[method], ESTIMATES[method][0]
        ax.fill_between(curve.sizes, error - spread, error + spread, color=colour, alpha=0.15, lw=0)
        ax.plot(curve.sizes, error, marker=marker, markersize=4.5, label=name, **LINES[method])
    size_axis(ax, curve.sizes, "training examples")
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    ax.set_ylabel("test error")
    canvas.legend([ax])
    return figure
