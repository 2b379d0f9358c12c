"""Where the decision between two classes changes, along one feature."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.polynomial import Polynomial

from bothways.applications.results import Result
from bothways.closed_form.distributions import StudentT
from bothways.closed_form.types import Array, Real
from bothways.display.numbers import number
from bothways.display.page import Page, Table

type Crossings = tuple[list[float], list[int]]
"""The thresholds in order, and which class (0 or 1) wins before, between and after them."""

ROUNDING = 1e-12
"""A relative difference this small is rounding error, and makes no far-off threshold."""


@dataclass(frozen=True, eq=False, repr=False)
class Thresholds(Result):
    """`labels[i]` is decided between `points[i − 1]` and `points[i]`."""

    points: Array
    labels: Array

    def decide(self, x: Array) -> Array:
        return self.labels[np.searchsorted(self.points, x)]

    def page(self) -> Page:
        detail = np.diff(self.points).min(initial=np.inf)
        edges = [number(edge, detail) for edge in (-np.inf, *self.points, np.inf)]
        rows = [(str(k), *ends) for k, ends in zip(self.labels, pairwise(edges), strict=True)]
        return [Table(("decide", "from", "to"), [*rows])]


def between_normals(means: Array, variances: Array, shares: Array) -> Crossings:
    """The roots of a quadratic, in the narrower class's units so that no scale is too large.

    With u = (x − μ₁)/σ₁, r = σ₁/σ₂, d = (μ₂ − μ₁)/σ₂ and L = log(share₁/(r share₂)), the narrower
    class wins where (r² − 1)u² − 2rd·u + d² + 2L > 0.
    """
    narrow, wide = (0, 1) if variances[0] <= variances[1] else (1, 0)
    centre, gap = means[narrow], means[wide] - means[narrow]
    left_to_right = [narrow, wide] if gap > 0 else [wide, narrow]
    commoner: Crossings = [], [int(np.argmax(shares))]
    if variances[wide] == 0:  # two spikes: the nearer one
        return ([centre + gap / 2], left_to_right) if gap else commoner
    if variances[narrow] == 0:  # a spike wins at its own point and nowhere else
        return [centre, centre], [wide, narrow, wide]

    unit, wide_sd = np.sqrt(variances[[narrow, wide]])
    r, d = unit / wide_sd, gap / wide_sd
    log_odds = np.log(shares[narrow] / shares[wide]) - np.log(r)
    a, c = (variances[narrow] - variances[wide]) / variances[wide], d**2 + 2 * log_odds
    if a > -ROUNDING:  # equal variances: a straight line
        return ([centre + unit * c / (2 * r * d)], left_to_right) if gap else commoner
    discriminant = d**2 - 2 * a * log_odds
    if discriminant <= 0:
        return [], [wide]
    q = r * d + np.copysign(np.sqrt(discriminant), d)  # like signs add, so nothing cancels
    return sorted([centre + unit * (q / a), centre + unit * (c / q)]), [wide, narrow, wide]


def between_students(first: StudentT, second: StudentT, shares: Array) -> Crossings:
    """The thresholds between two Student t densities. There can be up to four.

    The log odds turn only at the roots of a cubic, and cross zero at most once between turns.
    """
    from scipy.optimize import brentq

    narrow, wide = sorted((first, second), key=lambda t: t.scale)

    def log_odds(x: Real) -> Real:
        return second.logpdf(x) - first.logpdf(x) + np.log(shares[1] / shares[0])

    # The slope of each log density is −(df + 1)z/(df + z²) per scale, with z in its own units.
    u, r = Polynomial([0, 1]), narrow.scale / wide.scale
    z = r * u + (narrow.loc - wide.loc) / wide.scale
    slopes = (narrow.df + 1) * u * (wide.df + z**2) - r * (wide.df + 1) * z * (narrow.df + u**2)
    # Test the log odds at each turn, and at powers of ten of each scale to reach into the tails.
    steps = np.outer([-1, 0, 1], 10.0 ** np.arange(-1, 41)).ravel()
    turns = narrow.loc + narrow.scale * slopes.roots().real
    knots = np.unique(np.r_[turns, *(t.loc + t.scale * steps for t in (narrow, wide))])
    odds = np.asarray(log_odds(knots))
    # Where the log odds are within rounding error of 0, their sign says nothing.
    clear = np.isfinite(odds) & (np.abs(odds) > ROUNDING * (1 + np.abs(first.logpdf(knots))))
    knots, winners = knots[clear], (odds[clear] > 0).astype(int)
    if not knots.size:
        return [], [0]
    changes = np.flatnonzero(np.diff(winners))
    tolerance = 1e-14 * narrow.scale
    points = [brentq(log_odds, knots[i], knots[i + 1], xtol=tolerance) for i in changes]
    return points, [winners[0], *winners[changes + 1]]
