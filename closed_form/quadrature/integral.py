"""A posterior over up to three continuous variables and one integer, with no sampler.

The integral is done once with each variable outermost. That gives each one's marginal and a view of
its tails, and the agreement between the orders is a check on all of them.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from numpy.typing import ArrayLike

from bothways.closed_form.distributions.base import Seed
from bothways.closed_form.numerics.special import quiet
from bothways.closed_form.quadrature.averages import Average, Function, average
from bothways.closed_form.quadrature.axes import Axis
from bothways.closed_form.quadrature.density import MAX_EVALUATIONS, Integrand, LogDensity
from bothways.closed_form.quadrature.draws import draw
from bothways.closed_form.quadrature.failures import Unsettled, unsettled
from bothways.closed_form.quadrature.marginal import WORST_ERROR, LineMarginal, marginal_of
from bothways.closed_form.quadrature.nested import Nested
from bothways.closed_form.quadrature.nodes import Nodes
from bothways.closed_form.quadrature.outskirts import Outskirts
from bothways.closed_form.quadrature.rejection import UNCOVERED, Envelope
from bothways.closed_form.quadrature.search import Peaks, find_peaks
from bothways.closed_form.types import Array

MAX_CONTINUOUS = 3


@dataclass(frozen=True, eq=False)
class Integral:
    orders: tuple[Nested, ...]
    """One for each variable, which is its outermost."""
    marginals: tuple[LineMarginal, ...]
    work: int
    """How many values of the density it took."""

    @property
    def integrand(self) -> Integrand:
        return self.orders[0].integrand

    @property
    def axes(self) -> tuple[Axis, ...]:
        return self.integrand.axes

    @property
    def peaks(self) -> Array:
        """Points near the peaks of the density, from which to look for its mode."""
        return self.orders[0].peaks.points

    @property
    def log_normaliser(self) -> float:
        best = min(self.marginals, key=lambda marginal: marginal.error)
        return float(best.lines.log_total[0])

    @cached_property
    @quiet
    def error(self) -> float:
        """Of the means and sds, in sds; and of the CDFs and the log normaliser."""
        totals = [marginal.lines.log_total[0] for marginal in self.marginals]
        return max(3 * float(np.ptp(totals)), *(2 * each.error for each in self.marginals))

    @cached_property
    def _main(self) -> int:
        """The integer if there is one, since no draw can be interpolated between its values."""
        return int(np.argmax([axis.integer for axis in self.axes]))

    @cached_property
    @quiet
    def nodes(self) -> Nodes:
        return Nodes.of(self.orders[self._main], self.marginals[self._main].lines)

    @property
    def points(self) -> Array:
        return self.nodes.points

    @property
    def weights(self) -> Array:
        return self.nodes.weights

    def pruned(self, loss: float = 1e-8) -> tuple[Array, Array]:
        """The points and weights without the lightest, which together weigh at most `loss`."""
        order = np.argsort(self.weights)
        kept = np.sort(order[np.cumsum(self.weights[order]) > loss])
        return self.points[kept], self.weights[kept] / self.weights[kept].sum()

    @quiet
    def sample(self, size: int, seed: Seed = None) -> Array:
        """Independent draws from the density itself, one to a row."""
        nested, first = self.orders[self._main], self.marginals[self._main]
        rng, points = np.random.default_rng(seed), np.empty((0, len(self.axes)))
        if self._envelope:
            return self._envelope.draw(size, rng)
        for _ in range(4):  # a draw fails only in a sliver where an inner integral is noise
            found = draw(nested, first, size - len(points), rng)
            points = np.concatenate([points, found[~np.isnan(found).any(axis=1)]])
            if len(points) == size:
                return points
        raise unsettled(self.axes[self._main].name, "no draws could be made in part of its range")

    @cached_property
    def _envelope(self) -> Envelope | None:
        if sum(marginal.lines.beyond.sum() for marginal in self.marginals) > UNCOVERED / 10:
            return None  # only an inverse CDF reaches past the last usable float
        return Envelope.of(self.orders[0], *self.pruned(), self.log_normaliser)

    @cached_property
    def _outskirts(self) -> tuple[Outskirts, ...]:
        pairs = zip(self.orders, self.marginals, strict=True)
        return tuple(Outskirts.of(nested, marginal.lines) for nested, marginal in pairs)

    @quiet
    def average(self, f: Function) -> Average:
        """The posterior mean of each entry of f."""
        return average(f, self.nodes, self._outskirts, self.error, self._reweighted)

    def _reweighted(self, factor: Function) -> tuple[Nodes, float]:
        """The nodes for the density times a positive factor, and their error."""

        def log_density(points: Array) -> tuple[Array, Array]:
            value, error = self.integrand(points)
            return np.where(value > -np.inf, value + np.log(factor(points)), value), error

        budget = min(max(10 * self.work, 200_000), MAX_EVALUATIONS / 2)
        integral = integrate(log_density, self.axes, self.peaks, budget)
        return integral.nodes, integral.error


@quiet
def integrate(
    log_density: LogDensity,
    axes: Sequence[Axis],
    starts: ArrayLike | None = None,
    budget: float = MAX_EVALUATIONS,
) -> Integral:
    """Normalise a density, which is in the variables' own units. `starts` are rough guesses.

    Raises `Improper`, or `Unsettled` if the result may be off by more than `WORST_ERROR`.
    """
    integrand, peaks, guesses = _start(log_density, axes, starts, budget)
    orders = tuple(_order(integrand, peaks, first) for first in range(len(axes)))
    marginals, failures = [], []
    for nested in orders:
        try:
            marginals.append(_marginal(nested, guesses))
        except Unsettled as failure:  # another order may yet show that the posterior is improper
            failures.append(failure)
    if failures:
        raise failures[0]
    integrand.budget = np.inf
    integral = Integral(orders, tuple(marginals), integrand.evaluations)
    if not integral.error <= WORST_ERROR:
        cause = f"two orders of integration differ by {integral.error / 3:.1g} in the log"
        raise unsettled(axes[0].name, cause)
    return integral


@quiet
def first_marginal(
    log_density: LogDensity, axes: Sequence[Axis], starts: ArrayLike, budget: float
) -> LineMarginal:
    """The first variable's marginal alone. The caller should check its normaliser."""
    integrand, peaks, guesses = _start(log_density, axes, starts, budget)
    return _marginal(_order(integrand, peaks, 0), guesses)


def _start(
    log_density: LogDensity, axes: Sequence[Axis], starts: ArrayLike | None, budget: float
) -> tuple[Integrand, Peaks, Array]:
    integers = sum(axis.integer for axis in axes)
    if not axes or integers > 1 or len(axes) - integers > MAX_CONTINUOUS:
        raise ValueError(
            f"quadrature takes up to {MAX_CONTINUOUS} continuous variables and one integer, "
            f"not {len(axes) - integers} and {integers}"
        )
    _keep_freed_memory()
    integrand = Integrand(log_density, tuple(axes), budget)
    guesses = np.reshape(np.asarray([] if starts is None else starts, float), (-1, len(axes)))
    return integrand, find_peaks(integrand, guesses), guesses


@cache
def _keep_freed_memory() -> None:
    """Linux's allocator keeps up to twice the largest block that it has seen freed, to 32 MB.

    Until then it returns each block's arrays to the system, which can take most of the time.
    """
    np.empty(32_000_000, np.uint8)


def _order(integrand: Integrand, peaks: Peaks, first: int) -> Nested:
    rest = [column for column in range(len(integrand.axes)) if column != first]
    rest.sort(key=lambda column: not integrand.axes[column].integer)
    return Nested(integrand, peaks, (first, *rest))


def _marginal(nested: Nested, guesses: Array) -> LineMarginal:
    seeds = guesses[: 200 if len(nested.order) == 1 else 4, nested.order[0]]
    marginal = marginal_of(nested.outermost(seeds[np.isfinite(seeds)]))
    if not 2 * marginal.error <= WORST_ERROR:
        cause = f"its error stays near {2 * marginal.error:.1g} posterior sd"
        raise unsettled(marginal.coordinate.axis.name, cause)
    return marginal
