"""A die's counts, and beliefs about its faces: as draws, and on the simplex."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from bothways.closed_form.distributions import Dirichlet, Distribution
from bothways.closed_form.types import Array
from bothways.closed_form.validate import choose_seed, require, single, whole
from bothways.comparisons.problem import Problem
from bothways.plots import canvas
from bothways.plots.canvas import COLOURS, GREY, INK, NORMAL, SMALL, WIDE, Picture
from bothways.plots.elements import name_ticks
from bothways.plots.predictive import MAX_NAMED
from bothways.plots.simplex import KEY, draw_simplex, frame_simplex


def plot_counts(problem: Problem, *, ax: Axes | None = None) -> Figure:
    """How often each face of a die came up."""
    faces = _faces(problem)
    figure, ax = canvas.panel(ax)
    bars = _face_bars(ax, faces, problem.data.counts, GREY)  # type: ignore[attr-defined]
    if len(faces) <= MAX_NAMED:
        ax.bar_label(bars, color=GREY, fontsize=SMALL, padding=1)
    ax.set(xlabel="face", ylabel="count")
    ax.locator_params(axis="y", integer=True)
    return figure


def plot_dice(problem: Problem, dice: int = 5, *, seed: int | None = 0) -> Figure:
    """Dice drawn from the prior, above dice drawn from the posterior."""
    faces, dice = _faces(problem), single("dice", whole("dice", dice, minimum=1))
    require("dice", dice, dice <= 8, "is past the limit of 8")
    figure, rng = Picture(WIDE, 3.9), np.random.default_rng(choose_seed(seed))
    grid = figure.subplots(2, dice, sharex=True, sharey=True, squeeze=False)
    beliefs = ("prior", "prior", problem.prior), ("posterior", "bayes", problem.posterior)
    for row, (name, role, belief) in zip(grid, beliefs, strict=True):
        for ax, p in zip(row, belief.sample(dice, rng), strict=True):
            _face_bars(canvas.style_axes(ax), faces, p, COLOURS[role])
        row[0].set_ylabel("probability")
        row[0].set_title(f"Drawn from the {name}", loc="left", fontsize=canvas.LARGE, color=INK)
    figure.supxlabel("face", fontsize=NORMAL, color=INK)
    return figure


def plot_simplex(*beliefs: Problem | Distribution, ax: Axes | None = None) -> Figure:
    """Dirichlets over three faces, shaded by probability; for a die, its prior and posterior."""
    shown: list[tuple[str, str, Any, tuple[str, ...]]] = []  # title, role, belief and faces
    for belief in beliefs:
        if isinstance(belief, Problem):
            faces = _faces(belief)
            shown += [("Prior", "prior", belief.prior, faces)] * (ax is None)
            shown += [("Posterior", "bayes", belief.posterior, faces)]
        else:
            canvas.expect(belief, Dirichlet, "a Dirichlet or a die")
            alpha = belief.to_dict()["alpha"]
            three = belief if np.ndim(alpha) else Dirichlet(np.full(3, alpha))
            shown.append(("", "prior", three, ("1", "2", "3")))
    if not shown or (ax is not None and len(shown) > 1):
        raise ValueError("give one Dirichlet or die for each panel")
    for *_, belief, _ in shown:
        if (shape := np.shape(belief.mean() if belief.proper else belief.alpha)) != (3,):
            raise ValueError(f"the simplex shows 3 faces, but this belief has shape {shape}")
    if len(shown) == 1:
        figure, *axes = canvas.panel(ax, 4.8, 4.2)
    else:
        figure, axes = canvas.panels(len(shown), height=2.2 if len(shown) > 3 else 2.8)
    for each, (name, role, belief, faces) in zip(axes, shown, strict=True):
        frame_simplex(each, faces)
        draw_simplex(each, belief, role)
        listed = ", ".join(f"{a:.4g}" for a in getattr(belief, "alpha", ()))  # a mixture has none
        title = ": ".join(filter(None, (name, listed and f"α = ({listed})")))
        each.set_title(title, fontsize=canvas.LARGE, color=INK)
    if ax is None:
        figure.supxlabel(KEY, fontsize=SMALL, color=GREY)
    return figure


def _faces(problem: Problem) -> tuple[str, ...]:
    canvas.expect_problem(problem, "a die")
    if problem.family.name != "die":
        raise ValueError(f"this figure is of a die, not of a {problem.family.name} problem")
    return problem.data.labels("p") or ()


def _face_bars(ax: Axes, faces: tuple[str, ...], heights: Array, colour: str) -> Any:
    if len(faces) > MAX_NAMED:
        return ax.stairs(heights, np.arange(len(faces) + 1) + 0.5, fill=True, color=colour)
    name_ticks(ax, faces)
    return ax.bar(np.arange(len(faces)) + 1, heights, 0.72, color=colour)
