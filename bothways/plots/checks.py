"""Each check's error against the band that it is allowed."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure
from scipy.special import ndtri

from bothways.closed_form.numerics.special import quiet
from bothways.closed_form.types import Array
from bothways.comparisons.checks.check import Check, Test
from bothways.comparisons.checks.draws import LEVELS
from bothways.comparisons.report import Report
from bothways.plots import canvas
from bothways.plots.canvas import FAINT, GREY, INK, SMALL, WIDE, Picture, literal
from bothways.plots.elements import name_rows
from bothways.plots.scale import SYMBOLS

MAX_ROWS = 24
EDGE = 8
"""The axis ends at this many standard errors, or powers of ten. A larger gap is written out."""

_DOTS: dict[str, dict[str, Any]] = {
    "agree": {"marker": "o", "color": INK, "markersize": 4.5},
    "disagree": {"marker": "X", "color": "#C2410C", "markersize": 8, "markeredgewidth": 0},
    "inconclusive": {"marker": "o", "color": "#9A6700", "markersize": 5, "fillstyle": "none"},
}


def plot_checks(report: Report) -> Figure:
    """Every check's gap: in tolerances for the formulas, and in standard errors for the draws."""
    canvas.expect(report, Report, "the result of compare")
    figure = Picture(WIDE, checks_height(report) + 0.1)
    draw_checks(figure, report)
    return figure


def checks_height(report: Report) -> float:
    rows = min(max(map(len, _groups(report))), MAX_ROWS)
    return 0.95 + 0.175 * rows if rows else 0.3


def draw_checks(figure: Figure | SubFigure, report: Report) -> None:
    formulas, sampled = _groups(report)
    if not (formulas or sampled):
        figure.text(0.5, 0.5, "No check could be made.", ha="center", va="center", color=GREY)
        return
    axes = canvas.tile(figure, bool(formulas) + bool(sampled))
    if formulas:
        _draw_formulas(axes[0], formulas)
    if sampled:
        _draw_sampled(axes[-1], sampled, report)


def _groups(report: Report) -> tuple[list[Check], list[Check]]:
    """The checks that could be made: those without draws, and those on draws."""
    made = [check for check in report.checks if check.verdict != "undefined"]
    formulas = [check for check in made if not check.sampled and not np.isnan(check.gaps).all()]
    return formulas, [check for check in made if check.sampled]


def _rows(checks: list[Check]) -> list[Check]:
    """The checks that get a row. If there are too many, some that agree are left out."""
    kept = sorted(checks, key=lambda check: check.verdict == "agree")[:MAX_ROWS]
    return [check for check in checks if check in kept]


@quiet
def _draw_formulas(ax: Axes, checks: list[Check]) -> None:
    for row, check in enumerate(_rows(checks)):
        worst = np.nanmax(np.abs(check.gaps))
        ax.barh(row, EDGE + 0.6, min(0.72, len(checks) / 12), left=-EDGE - 0.6, color=FAINT)
        _dots(ax, row, np.log10([worst]), check.verdict, f"{worst:.0e}" * bool(worst > 10**EDGE))
    ax.set_xticks([-8, -4, 0, 4, 8], ["≤ 10⁻⁸", "10⁻⁴", "1", "10⁴", "10⁸"])
    ax.set_xlabel("gap ÷ tolerance (grey: allowed)")
    _finish(ax, "Formulas", [_name(check) for check in _rows(checks)], len(checks))


def _draw_sampled(ax: Axes, checks: list[Check], report: Report) -> None:
    # These load PyMC, which figures of the closed form alone must not wait for.
    from bothways.comparisons.verdict.rules import FAILS, FAILS_ONCE

    level, names = (FAILS_ONCE if report.judged_once else FAILS) / (2 * len(checks)), []
    for row, check in enumerate(_rows(checks)):
        z, name = np.ravel(check.gaps), _name(check)
        if (check.test is Test.MEAN and check.detail) or np.isnan(z).all():
            # No standard error exists, so show the gap that would be as surprising.
            z, name = -ndtri(np.array([check.p_value]) / 2), f"{name} (by rank)"
        # The band shares the level among the checks, and among the tests within each (Bonferroni).
        tests = z.size * (len(LEVELS) if check.test in (Test.CDF, Test.NEW_CDF) else 1)
        band, worst = -ndtri(level / tests / 2), z[np.abs(np.nan_to_num(z)).argmax()]
        ax.barh(row, 2 * band, min(0.72, len(checks) / 8), left=-band, color=FAINT)
        _dots(ax, row, z, check.verdict, f"{worst:+.3g}" * bool(EDGE < abs(worst) < np.inf))
        names.append(name)
    ax.set_xticks([-8, -4, -2, 0, 2, 4, 8])
    ax.set_xlabel("gap in standard errors (grey: chance)")
    _finish(ax, "Draws", names, len(checks))


def _dots(ax: Axes, row: int, x: Array, verdict: str, overflow: str) -> None:
    many = {"markersize": 3, "alpha": 0.35} if x.size > 12 and verdict != "disagree" else {}
    style: dict[str, Any] = _DOTS[verdict] | many
    ax.plot(np.clip(x, -EDGE, EDGE), np.full(x.size, row), linestyle="none", **style)
    if overflow:
        side = -1 if overflow.startswith("-") else 1
        look: dict[str, Any] = {"color": style["color"], "fontsize": SMALL - 1, "va": "center"}
        text = overflow.replace("-", "−")
        ax.text(side * (EDGE - 0.5), row, text, ha="left" if side < 0 else "right", **look)


def _finish(ax: Axes, title: str, names: list[str], total: int) -> None:
    ax.axvline(0, color=GREY, linewidth=0.7, zorder=1.5)
    ax.set_xlim(-EDGE - 0.6, EDGE + 0.6)
    name_rows(ax, names)
    canvas.heading(ax, f"{title} ({len(names)} of {total})" if len(names) < total else title)


def _name(check: Check) -> str:
    return check.test.title.format(literal(SYMBOLS.get(check.subject, check.subject), 20))
