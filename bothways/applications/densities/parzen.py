"""Parzen windows: a density that is the average of one kernel on each observation.

The training likelihood cannot choose the width, since it grows without bound as the width shrinks.
So each observation is scored by the windows on the others.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from bothways.applications.arguments import read_choice, read_positive, read_sample
from bothways.applications.results import Result
from bothways.closed_form.distributions import Normal
from bothways.closed_form.family import count
from bothways.closed_form.numerics.special import quiet
from bothways.closed_form.types import Array, Real
from bothways.closed_form.validate import MAX_REAL, real
from bothways.display.numbers import number
from bothways.display.page import Page, Text
from bothways.display.solution import notes
from bothways.progress import waiting

KERNELS: dict[str, Callable[[Real], Real]] = {
    "gaussian": Normal(0, 1).logpdf,
    "box": lambda u: np.where(np.abs(u) <= 0.5 + 1e-12, 0.0, -np.inf),  # 1e-12 is for rounding
}
"""Log densities at a distance of u widths: the Gaussian's sd, or the box's whole length."""

MAX_SCORED = 1000
"""Cross-validation compares all pairs, so with more observations it takes a sample."""


@dataclass(frozen=True, eq=False, repr=False)
class Parzen(Result):
    kernel: str
    width: float
    x: Array
    search: dict[str, Array] | None
    """The "widths" tried, with the mean log density at each, "held_out" and in "training"."""
    notes: tuple[str, ...]

    def logpdf(self, at: ArrayLike) -> Array:
        at = np.asarray(real("at", at, limit=MAX_REAL))
        values, counts = np.unique(self.x, return_counts=True)
        blocks = np.array_split(at.ravel(), at.size * len(values) // 2**18 + 1)
        sums = [_log_sums(self.kernel, b[:, None] - values, counts, self.width) for b in blocks]
        return (np.concatenate(sums) - np.log(len(self.x))).reshape(at.shape)[()]

    def pdf(self, at: ArrayLike) -> Array:
        return np.exp(self.logpdf(at))

    def page(self) -> Page:
        how = "as given" if self.search is None else "by leave-one-out cross-validation"
        return [
            Text(f"Parzen windows on {count(len(self.x), 'observation')}", "heading"),
            Text(f"Kernel  {self.kernel}"),
            Text(f"Width   {number(self.width)}, {how}"),
            *notes(self.notes),
        ]


@waiting("choosing the window's width")
def parzen(x: ArrayLike, width: float | None = None, kernel: str = "gaussian") -> Parzen:
    """A kernel density with `pdf` and `logpdf`.

    `width` is the sd of a "gaussian" kernel, or the whole length of a "box". By default it is the
    one with the highest leave-one-out likelihood.
    """
    kernel, x = read_choice("kernel", kernel, KERNELS), read_sample("x", x)
    if width is not None:
        return Parzen(kernel, read_positive("width", width), x, None, ())
    values, counts = np.unique(x, return_counts=True)
    if len(values) < 2:
        raise ValueError("choosing a width needs at least 2 observations that differ: give `width`")
    scored, step, remarks = values, 0.0, []
    if len(values) < len(x):
        # An equal value would reward a width of 0, so undo the rounding that made it equal.
        step = float(np.median(np.diff(values)))
        offsets = np.concatenate([(np.arange(k) + 0.5) / k - 0.5 for k in counts])
        scored = np.repeat(values, counts) + step * offsets
        remarks.append(
            f"Some values are equal. The search spread them over the typical gap, {number(step)}, "
            "and the width is at least that."
        )
    if len(x) > MAX_SCORED:
        scored = np.random.default_rng(0).choice(scored, MAX_SCORED, replace=False)
        remarks.append(f"The search used {MAX_SCORED:,} of the values, and scaled by N^(−1/5).")
    search = _search(kernel, scored)
    # The best width shrinks like N^(−1/5), which carries it from the sample to all the data.
    best = search["widths"][search["held_out"].argmax()] * (len(scored) / len(x)) ** 0.2
    return Parzen(kernel, max(float(best), step), x, search, tuple(remarks))


@quiet
def _log_sums(kernel: str, distances: Array, counts: Array, width: float) -> Array:
    """log Σ count · kernel for each row, with the largest term taken out against underflow."""
    logs = np.asarray(KERNELS[kernel](distances / width))
    top = np.nan_to_num(logs.max(axis=1), neginf=0)
    return np.log(np.exp(logs - top[:, None]) @ counts) + top - np.log(width)


def _search(kernel: str, values: Array) -> dict[str, Array]:
    distances, n = values[:, None] - values, len(values)
    np.fill_diagonal(distances, np.inf)

    def scores(width: float) -> tuple[float, float, float]:
        others = _log_sums(kernel, distances, np.ones(n), width)
        with_own = np.logaddexp(others, KERNELS[kernel](0.0) - np.log(width))
        return width, others.mean() - np.log(n - 1), with_own.mean() - np.log(n)

    # No best width is below the mean distance to a neighbour, or above twice the range.
    nearest = np.abs(distances).min(axis=1).mean() or np.ptp(values) / n
    tried = np.array([scores(w) for w in np.geomspace(nearest / 4, 3 * np.ptp(values), 24)])
    for _ in range(2):  # refine the grid of widths around the best one so far
        best = tried[:, 1].argmax()
        around = tried[np.clip([best - 1, best + 1], 0, len(tried) - 1), 0]
        tried = np.r_[tried, [scores(w) for w in np.geomspace(around[0], around[1], 12)[1:-1]]]
        tried = tried[tried[:, 0].argsort()]
    return dict(zip(("widths", "held_out", "training"), tried.T, strict=True))
