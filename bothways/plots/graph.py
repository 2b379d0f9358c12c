"""A model's graph, drawn without Graphviz."""

from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import FancyBboxPatch

from bothways.comparisons.problem import Problem
from bothways.plots import canvas
from bothways.plots.canvas import COLOURS, FAINT, GREY, INK, NORMAL, SMALL, literal

MAX_NODES = 30
STEP_X, STEP_Y = 2.1, 1.15
"""The distances between nodes, in inches."""


def plot_graph(model: Any, *, ax: Axes | None = None) -> Figure:
    """Which variable depends on which, in a problem's PyMC model or in your own.

    Observed variables are shaded, and a plate stands for repeated ones.
    """
    import pymc as pm
    from pymc.model_graph import ModelGraph

    model = model.model() if isinstance(model, Problem) else model
    canvas.expect(model, pm.Model, "a problem or a PyMC model")
    data = {variable.name for variable in model.data_vars}
    graph = ModelGraph(model).make_compute_graph()
    parents = {name: set(graph[name]) - data for name in model.named_vars if name not in data}
    if not 0 < len(parents) <= MAX_NODES:
        raise ValueError(f"a graph shows 1 to {MAX_NODES} variables, but there are {len(parents)}")
    places = _places(parents)
    xs, ys = zip(*places.values(), strict=True)
    width, height = max(xs) - min(xs) + 2.3, max(ys) - min(ys) + 1.1
    figure, ax = canvas.panel(ax, width + 0.2, height + 0.15)
    ax.set(xlim=(min(xs) - 1.15, max(xs) + 1.15), ylim=(min(ys) - 0.62, 0.48))
    ax.set_axis_off()
    boxes = {name: _node(ax, model, name, *place) for name, place in places.items()}
    for child, sources in parents.items():
        for parent in sorted(sources):
            arrow = {"arrowstyle": "-|>", "color": GREY, "linewidth": 1.1, "shrinkA": 2}
            arrow |= {"patchA": boxes[parent], "patchB": boxes[child]}
            ax.annotate("", places[child], places[parent], arrowprops=arrow)
    return figure


def _places(parents: dict[str, set[str]]) -> dict[str, tuple[float, float]]:
    """Put each variable one row below its lowest parent. A model lists parents first."""
    depth: dict[str, int] = {}
    for name, sources in parents.items():
        depth[name] = 1 + max((depth.get(source, 0) for source in sources), default=-1)
    places = {}
    for level in range(max(depth.values()) + 1):
        row = [name for name in depth if depth[name] == level]
        # Shift a row to the left if an arrow passes through it.
        passed = any(depth[p] < level < depth[c] for c in parents for p in parents[c])
        for i, name in enumerate(row):
            places[name] = STEP_X * (i - (len(row) - 1) / 2 - 0.62 * passed), -STEP_Y * level
    return places


def _node(ax: Axes, model: Any, name: str, x: float, y: float) -> FancyBboxPatch:
    variable = model[name]
    random, observed = variable in model.basic_RVs, variable in model.observed_RVs
    kind = "potential" if variable in model.potentials else "deterministic"
    if random:
        kind = "~ " + type(variable.owner.op).__name__.removesuffix("RV")
        kind = kind.replace("InvGamma", "InverseGamma")
    corners = f"round,pad=0,rounding_size={0.26 if random else 0.03}"
    shape = FancyBboxPatch((x - 0.7, y - 0.26), 1.4, 0.52, corners)
    edge = COLOURS["bayes"] if random and not observed else GREY
    shape.set(facecolor=FAINT if observed else "white", edgecolor=edge, linewidth=1.3, zorder=2)
    ax.add_patch(shape)
    centred: dict[str, Any] = {"ha": "center", "va": "center"}
    ax.text(x, y + 0.09, literal(name, 15), size=NORMAL, weight="bold", color=INK, **centred)
    ax.text(x, y - 0.11, literal(kind, 20), size=SMALL - 0.5, color=GREY, **centred)
    if variable.ndim:
        plate = FancyBboxPatch((x - 0.84, y - 0.5), 1.68, 0.86, "round,pad=0,rounding_size=0.05")
        ax.add_patch(plate).set(facecolor="none", edgecolor="#AAB1BA", linewidth=0.8)
        size = " × ".join(f"{n:,}" for n in variable.shape.eval(mode="FAST_COMPILE"))
        ax.text(x + 0.78, y - 0.45, size, ha="right", size=SMALL, color=GREY)
    return shape
