"""A die's counts, and beliefs about its faces: as draws, and on the simplex."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from bothways.closed_form.distributions import Dirichlet, Distribution
from bothways.closed_form.special import quiet
from bothways.closed_form.validate import Values, require, single, whole
from bothways.comparisons.problem import Problem
from bothways.plots import canvas
from bothways.plots.canvas import COLOURS, GREY, INK, NORMAL, SMALL, WIDE, Picture, literal
from bothways.plots.maps import mark_peak, shade
from bothways.plots.marks import name_ticks
from bothways.plots.predictive import MAX_NAMED

CORNERS = np.array([[0, 0], [1, 0], [0.5, np.sqrt(0.75)]])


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
    figure, rng = Picture(WIDE, 3.9), np.random.default_rng(seed)
    grid = figure.subplots(2, dice, sharex=True, sharey=True, squeeze=False)
    beliefs = ("prior", "prior", problem.prior), ("posterior", "bayes", problem.posterior)
    for row, (name, role, belief) in zip(grid, beliefs, strict=True):
        for ax, p in zip(row, belief.sample(dice, rng), strict=True):
            _face_bars(canvas.dress(ax), faces, p, COLOURS[role])
        row[0].set_ylabel("probability")
        row[0].set_title(f"Drawn from the {name}", loc="left", fontsize=canvas.LARGE, color=INK)
    figure.supxlabel("face", fontsize=NORMAL, color=INK)
    return figure


def plot_simplex(*beliefs: Problem | Distribution, ax: Axes | None = None) -> Figure:
    """Dirichlet densities over three faces; for a die with three faces, prior and posterior."""
    shown: list[tuple[str, str, Any, tuple[str, ...]]] = []
    for belief in beliefs:
        if isinstance(belief, Problem):
            faces = _faces(belief)
            shown += [("Prior", "prior", belief.prior, faces)] * (ax is None)
            shown += [("Posterior", "bayes", belief.posterior, faces)]
        else:
            canvas.expect(belief, Dirichlet, "a Dirichlet or a die")
            three = Dirichlet(np.full(3, belief.alpha)) if not np.ndim(belief.alpha) else belief  # type: ignore[attr-defined]
            shown.append(("", "prior", three, ("1", "2", "3")))
    if not shown or (ax is not None and len(shown) > 1):
        raise ValueError("give one Dirichlet or die for each panel")
    for *_, belief, _ in shown:
        if (shape := np.shape(belief.mean())) != (3,):
            raise ValueError(f"the simplex shows 3 faces, but this belief has shape {shape}")
    if len(shown) == 1:
        figure, ax = canvas.panel(ax, 4.2, 3.9)
        axes = [ax]
    else:
        figure, axes = canvas.panels(len(shown), height=2.2 if len(shown) > 3 else 2.8)
    for each, (name, role, belief, faces) in zip(axes, shown, strict=True):
        frame_simplex(each, faces)
        draw_simplex(each, belief, role)
        alpha = ", ".join(f"{a:.4g}" for a in getattr(belief, "alpha", ()))
        title = ": ".join(filter(None, (name, f"α = ({alpha})" * bool(alpha))))
        each.set_title(title, fontsize=canvas.LARGE, color=INK)
    return figure


def frame_simplex(ax: Axes, faces: tuple[str, ...]) -> None:
    ax.set(xlim=(-0.08, 1.08), ylim=(-0.1, 0.97), aspect="equal")
    ax.set_axis_off()
    for (x, y), face in zip(CORNERS, faces, strict=True):
        place = x + (0.5 - x) * 0.1, y + (0.05 if y else -0.06)
        ax.text(
            *place, f"all {literal(face, 12)}", ha="center", va="center", size=SMALL, color=GREY
        )


@quiet
def draw_simplex(ax: Axes, belief: Any, role: str, points: int = 160) -> None:
    # A square squeezed into the triangle, just inside its edges, where a density may be infinite.
    across, up = np.meshgrid(*[np.linspace(0.002, 0.998, points)] * 2)
    p = np.stack([(1 - across) * (1 - up), across * (1 - up), up], axis=-1)
    logs = belief.logpdf(p)
    peak = belief.mode()
    top = logs.max() if np.isfinite(peak).all() else np.quantile(logs, 0.85)
    heights = np.exp(logs - top) if np.ptp(logs) > 1e-9 else np.full(logs.shape, 0.2)
    shade(ax, p @ CORNERS[:, 0], p @ CORNERS[:, 1], heights, role)
    ax.plot(*CORNERS[[0, 1, 2, 0]].T, color=GREY, linewidth=0.9)
    if np.isfinite(peak).all():
        mark_peak(ax, "map" if role == "bayes" else role, *peak @ CORNERS)


def _faces(problem: Problem) -> tuple[str, ...]:
    canvas.expect(problem, Problem, "a die")
    if problem.family.name != "die":
        raise ValueError(f"this figure is of a die, not of a {problem.family.name} problem")
    problem.require_single("a figure")
    return problem.data.labels("p") or ()


def _face_bars(ax: Axes, faces: tuple[str, ...], heights: Values, colour: str) -> Any:
    if len(faces) > MAX_NAMED:
        return ax.stairs(heights, np.arange(len(faces) + 1) + 0.5, fill=True, color=colour)
    name_ticks(ax, faces)
    return ax.bar(np.arange(len(faces)) + 1, heights, 0.72, color=colour)
