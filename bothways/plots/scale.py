"""Which stretch of a distribution to show, and on what axis.

Everything here comes from quantiles and CDFs, which exist however heavy the tails are.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, MaxNLocator

from bothways.closed_form.distributions import Univariate
from bothways.closed_form.numerics.special import quiet
from bothways.closed_form.validate import Values
from bothways.comparisons.checks.check import entry_name
from bothways.plots.canvas import literal

LEVELS = np.array([0, 0.001, 0.02, 0.1, 0.25, 0.75, 0.9, 0.98, 0.999, 1])
HUGE = 1e300
SYMBOLS = {
    "theta": "θ", "mu": "μ", "var": "σ²", "cov": "Σ", "lam": "λ", "alpha": "α", "beta": "β",
    "sigma": "σ",
}  # fmt: skip
_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


@dataclass(frozen=True, eq=False)
class Entry:
    """One number out of a distribution that may be over a vector or a matrix."""

    marginal: Univariate
    index: tuple[int, ...] = ()

    def cdf(self, x: Values) -> Values:
        return self._pick(self.marginal.cdf, x)

    @cached_property
    def landmarks(self) -> Values:
        """The quantiles at LEVELS."""
        return self._pick(self.marginal.quantile, LEVELS)

    @quiet
    def _pick(self, function: Values, x: Values) -> Values:
        return function(x.reshape(-1, *[1] * len(self.index)))[:, *self.index].astype(float)


def landmarks(values: Values) -> Values:
    """Of draws, which say nothing of where the support ends."""
    known = np.clip(values[~np.isnan(values)].astype(float), -HUGE, HUGE)
    inner = np.quantile(known, LEVELS[1:-1]) if known.size else LEVELS[1:-1] * np.nan
    return np.r_[np.nan, inner, np.nan]


def symbol(name: str, index: tuple[int, ...] = (), labels: tuple[str, ...] | None = None) -> str:
    return literal(entry_name(SYMBOLS.get(name, name), index, labels), limit=28)


@dataclass(frozen=True)
class Scale:
    """An axis from `low` to `high`. With `log`, those two are exponents of ten."""

    low: float
    high: float
    discrete: bool = False
    log: bool = False
    whole: bool = False
    """On a log axis: the values are whole numbers, so each bin must hold at least one."""
    cliff: float | None = None
    """Where a density jumps up from 0. It gets a tick, and a stretch of that 0 to its left."""

    @classmethod
    @quiet
    def of(cls, spreads: Iterable[Values], discrete: bool = False, points: Values = ()) -> Self:
        """From landmarks, of which the first choose the kind of axis. Near `points` get in too."""
        marks = [np.clip(m, -HUGE, HUGE) for m in spreads if not np.isnan(m[1:-1]).any()]
        if not marks:
            return cls(0.0, 1.0)
        log = _spans_magnitudes(marks[0], discrete)
        points = np.asarray(points, dtype=float)
        if log:
            floor = 1 if discrete else 1 / HUGE
            *marks, points = (np.log10(np.maximum(m, floor)) for m in (*marks, points))
        ends = np.array([_bulk(m) for m in marks])
        low, high = ends.min(), ends.max()
        width = high - low
        near = points[(points > low - 2 * width) & (points < high + 2 * width)]
        low, high = np.r_[low, near - width / 20].min(), np.r_[high, near + width / 20].max()
        # An edge of the support that is close by is worth seeing; what lies past it is not.
        first, last = np.fmin.reduce(marks)[0], np.fmax.reduce(marks)[-1]
        reach = max((high - low) / 2, 3 * discrete)
        low = min(first, ends.min()) if low - first < reach else low
        high = max(last, ends.max()) if last - high < reach else high
        if low < 0 < high:  # any wider, and the densities are too small for Matplotlib
            low, high = max(low, -1e250), min(high, 1e250)
        if discrete and not log and high < 1e15:
            return cls(np.floor(low), np.ceil(high), discrete)
        least = max(200 * np.spacing(max(abs(low), abs(high))), 1e-280)
        pad = least if high - low < least else 0
        return cls(low - pad, high + pad, False, log, log and discrete)

    def with_cliff(self, marks: Values) -> Self:
        """Show where these landmarks start, if that is abrupt and not where all such numbers do."""
        first, fiftieth, upper = marks[[0, 2, 5]]
        in_view = first > self.discrete and self.low <= first < self.high and not self.log
        return (
            replace(self, cliff=first)
            if in_view and fiftieth - first <= (upper - first) / 10
            else self
        )

    @cached_property
    def margin(self) -> float:
        """How far the axis goes on below `low`, for the sake of a cliff."""
        if self.cliff is None:
            return 0.0
        start = self.cliff - max((self.high - self.cliff) / 5, 2 * self.discrete)
        return max(self.low - max(start, self.discrete), 0.0)

    @cached_property
    def origin(self) -> float:
        """A round number to count from, if tick labels would differ only in their last digits."""
        width, middle = self.high - self.low, self.low / 2 + self.high / 2
        if self.log or not 0 < width < abs(middle) / 2000:
            return 0.0
        return round(float(middle), -int(np.ceil(np.log10(width))) - 1 + (width < 1e-300))

    @quiet
    def place(self, x: Values) -> Values:
        """Where on the axis these values go."""
        return np.log10(x) if self.log else np.subtract(x, self.origin)

    def edges(self, bins: int) -> Values:
        """Of about this many bins, each holding the values in (left, right]."""
        if self.discrete:
            step = np.ceil((self.high - self.low + 1) / bins)
            steps = np.arange(-(self.margin // step), (self.high - self.low) // step + 2)
            return self.low - 0.5 + step * steps
        step = (self.high - self.low) / bins
        before = int(self.margin // step) if self.margin else 0
        even = np.linspace(self.low - before * step, self.high, before + bins + 1)
        if self.whole:
            return np.unique(np.r_[np.round(10**self.low) - 1, np.round(10**even)] + 0.5)
        return 10**even if self.log else np.unique(even)

    def centres(self, edges: Values) -> Values:
        placed = self.place(edges)
        return placed[:-1] / 2 + placed[1:] / 2

    def shares(self, source: Entry | Values, edges: Values) -> Values:
        """The probability of each bin, under a distribution or among draws."""
        cuts = np.r_[np.nextafter(edges[0], -np.inf), edges[1:]]
        if isinstance(source, Entry):
            cuts = source.marginal.wrap(np.floor(cuts) if source.marginal.discrete else cuts)
            return np.diff(source.cdf(cuts)) + (np.diff(cuts) < -1)  # an angle's CDF starts over
        return np.diff(np.searchsorted(np.sort(source), cuts, side="right")) / len(source)

    def heights(self, source: Entry | Values, edges: Values) -> Values:
        """The average density in each bin, which is finite even where the density is not."""
        return self.shares(source, edges) / np.diff(self.place(edges))

    def apply(self, ax: Axes, name: str) -> None:
        low, high = self.place(replace(self, cliff=None).edges(1)[[0, -1]]) - [self.margin, 0]
        ax.set_xlim(low - (high - low) / 50, high + (high - low) / 50)
        long = max(abs(low), abs(high)) > 2000 or high - low < 0.1
        bins = 10 if self.discrete and high - low <= 12 else 4 if long else 6
        whole = self.discrete or (self.log and high - low > 2)
        ticks = MaxNLocator(bins, steps=[1, 2, 5, 10], integer=whole, min_n_ticks=1 if whole else 2)
        ax.xaxis.set_major_locator(ticks)
        if self.cliff is not None:
            usual, edge = np.array(ticks.tick_values(low, high)), self.place(self.cliff)
            clear = (
                (np.abs(usual - edge) > (high - low) / (1.5 * bins))
                & (low <= usual)
                & (usual <= high)
            )
            ax.set_xticks(np.sort(np.r_[usual[clear], edge]))
        if self.log:
            ax.xaxis.set_major_formatter(FuncFormatter(lambda x, _: _power(x)))
        else:
            ax.ticklabel_format(axis="x", useOffset=False, scilimits=(-4, 5), useMathText=True)
        ax.set_xlabel(f"{name} (log scale)" if self.log else self.name(name))

    @property
    def height_name(self) -> str:
        """What `heights` measures."""
        return (
            "probability per decade" if self.log else "probability" if self.discrete else "density"
        )

    def name(self, name: str) -> str:
        """What `place` makes of the quantity."""
        if self.origin:
            return f"{name} {'−' if self.origin > 0 else '+'} {abs(self.origin):,.15g}"
        return f"log₁₀ {name}" if self.log else name


def _spans_magnitudes(marks: Values, discrete: bool) -> bool:
    first, least, _, _, lower, upper, high, _, _, last = marks
    positive = not first < 0 and least >= 0
    two_edges = last <= 1 and high > 0.5
    return bool(positive and not two_edges and upper > 12 * max(lower, discrete))


def _bulk(marks: Values) -> tuple[float, float]:
    """99.8% of a light-tailed distribution, and at least 80% of any."""

    def reach(quartile: float, tenth: float, fiftieth: float, far: float) -> float:
        spread = marks[5] - marks[4] or np.inf
        usual = max(quartile + 4 * spread, tenth, min(fiftieth, quartile + 8 * spread))
        return float(min(far, usual))

    return -reach(*-marks[4:0:-1]), reach(*marks[5:9])


def _power(exponent: float) -> str:
    if abs(exponent) <= 3 or exponent % 1:
        return f"{10 ** min(exponent, 308):.4g}"
    return f"10{str(int(exponent)).translate(_RAISED)}"
