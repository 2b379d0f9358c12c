"""An exact side that has only moments, or only a mode, and the checks on draws that it allows.

With no CDF there are no ranks, so these checks rely on every variance being finite.
"""

from itertools import combinations
from typing import Any, NoReturn

import numpy as np
from scipy.special import stdtr

from bothways.closed_form.distributions import Distribution
from bothways.closed_form.distributions.base import PerParameter, distribution
from bothways.closed_form.numerics.special import quiet
from bothways.closed_form.types import Array
from bothways.comparisons.checks.arrays import Draws, series
from bothways.comparisons.checks.check import Check, Test
from bothways.comparisons.checks.exact import Exact
from bothways.comparisons.checks.series import Average, smallest


@distribution
class Moments(Distribution):
    """Each tuple has an array for each parameter. A variance that is not known is `nan`."""

    means: tuple[Array, ...]
    variances: tuple[Array, ...]
    peak: tuple[Array, ...] = ()
    covariances: Array | None = None
    """Between all the entries of all the parameters."""

    def mean(self) -> PerParameter[Array]:
        return _one_or_all(self.means)

    def sd(self) -> PerParameter[Array]:
        return _one_or_all(tuple(map(np.sqrt, self.variances)))

    def mode(self) -> PerParameter[Array]:
        return _one_or_all(self.peak)

    def _not_offered(self, *arguments: Any, **named: Any) -> NoReturn:
        raise ValueError("moments alone give no density, no marginals and no draws")

    logpdf = marginals = _draw = _not_offered


@quiet
def moment_checks(exact: Exact, draws: Draws, caution: float) -> list[Check]:
    def check(test: Test, name: str, values: Array, expected: Array, unit: Array) -> Check:
        """`values` should average `expected`, which is known to within `exact.error` units."""
        average = Average.of(series({name: values}), caution)
        estimate, error, dof = (
            each.reshape(np.shape(expected))[()]
            for each in (average.mean, np.sqrt(average.var / average.size), average.dof)
        )
        error = error + exact.error * np.nan_to_num(unit)
        p_value = smallest(2 * stdtr(dof, -np.abs(estimate - expected) / error))
        return Check(test, name, expected, estimate, error, p_value=p_value)

    means, sds = exact.each("mean"), exact.each("sd")
    gaps = {name: draws[name] - means[name] for name in exact.names}
    checks = [check(Test.MEAN, name, draws[name], means[name], sds[name]) for name in exact.names]
    for name, sd in sds.items():
        if np.isfinite(sd).all():
            checks.append(check(Test.VARIANCE, name, gaps[name] ** 2, sd**2, sd**2))
    if (cov := getattr(exact.posterior, "covariances", None)) is not None and len(cov) > 1:
        table, (i, j) = series(gaps), np.transpose(list(combinations(range(len(cov)), 2)))
        unit = np.sqrt(cov[i, i] * cov[j, j])
        checks.append(check(Test.COVARIANCE, "", table[..., i] * table[..., j], cov[i, j], unit))
    return checks


def _one_or_all(arrays: tuple[Array, ...]) -> PerParameter[Array]:
    return arrays if len(arrays) > 1 else arrays[0]
