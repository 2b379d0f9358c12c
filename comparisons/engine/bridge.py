"""The integral of a model's joint density, by bridge sampling (Meng and Wong 1996).

In the sampler's coordinates the posterior p is close to the standard Normal density φ. For any
constant c, the integral is c · E_φ[p/(p + cφ)] / E_posterior[cφ/(p + cφ)]. Both averages are of
numbers between 0 and 1, so they have honest error bars even where φ is a poor match.
"""

import numpy as np
from scipy.special import expit

from bothways.comparisons.engine.compiled import Goal
from bothways.comparisons.engine.fit import Fit
from bothways.comparisons.engine.tensors import Array
from bothways.comparisons.engine.transport import from_normal

POINTS = 96
"""For each average. So few of the sampler's draws lie far enough apart to be independent."""

UNSEEN = 2 / POINTS
"""An error to allow for regions in which no point fell."""


@np.errstate(all="ignore")
def log_integral(fit: Fit, z: Array, rng: np.random.Generator) -> tuple[float, float]:
    """The estimate and its standard error, from the sampler's draws `z`."""
    z, f = z.reshape(-1, z.shape[-1]), fit.target.log_density(Goal.SAMPLE)
    points = np.vstack([rng.normal(size=(POINTS, z.shape[1])), z[:: max(len(z) // POINTS, 1)]])

    def log_density(point: Array) -> float:
        u, slopes, _ = from_normal(point, *fit.transport_map)
        return float(f(u)[0] + np.log(slopes).sum())

    log_normal = -(points**2 + np.log(2 * np.pi)).sum(axis=1) / 2
    ratios = np.nan_to_num(np.array(list(map(log_density, points))) - log_normal, nan=-np.inf)
    log_c = np.median(ratios[POINTS:])
    normal, posterior = expit(ratios[:POINTS] - log_c), expit(log_c - ratios[POINTS:])
    variance = sum(each.var() / each.mean() ** 2 / len(each) for each in (normal, posterior))
    log_volume = np.linalg.slogdet(fit.transport_map.basis)[1]
    estimate = log_c + np.log(normal.mean() / posterior.mean()) + log_volume + fit.target.offset
    return float(estimate), float(np.sqrt(variance)) + UNSEEN
