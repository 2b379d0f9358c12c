"""The integral of a model's joint density, by bridge sampling (Meng and Wong 1996).

In the sampler's coordinates the posterior p is close to the standard Normal density φ. For any
constant c, the integral is c · E_φ[p/(p + cφ)] / E_posterior[cφ/(p + cφ)]. Both averages are of
numbers between 0 and 1, so they have honest error bars even where φ is a poor match.
"""

import numpy as np
from scipy.special import expit

from bothways.comparisons.engine.fit import Fit
from bothways.comparisons.engine.tensors import Array
from bothways.comparisons.engine.transport import from_normal_rows

POINTS = 96
"""For each average. So few of the sampler's draws lie far enough apart to be independent."""

UNSEEN = 2 / POINTS
"""An error to allow for regions in which no point fell."""


@np.errstate(all="ignore")
def log_integral(fit: Fit, z: Array, rng: np.random.Generator) -> tuple[float, float]:
    """The estimate and its standard error, from the sampler's draws `z`."""
    z = z.reshape(-1, z.shape[-1])
    points = np.vstack([rng.normal(size=(POINTS, z.shape[1])), z[:: max(len(z) // POINTS, 1)]])
    u, log_slopes = from_normal_rows(points, *fit.transport_map)
    log_normal = -(points**2 + np.log(2 * np.pi)).sum(axis=1) / 2
    ratios = fit.target.heights(u) + log_slopes - log_normal
    estimate, error = bridge(ratios[:POINTS], ratios[POINTS:])
    log_volume = np.linalg.slogdet(fit.transport_map.basis)[1]
    return float(estimate + log_volume), error + UNSEEN


@np.errstate(all="ignore")
def bridge(proposed: Array, sampled: Array, batches: int | None = None) -> tuple[float, float]:
    """From log(p/φ) at draws of φ and of the posterior. Points within a batch may be dependent."""
    proposed, sampled = (np.nan_to_num(each, nan=-np.inf) for each in (proposed, sampled))
    # The best c is the integral, times the ratio of the two numbers of points.
    log_c = np.median(sampled) + (np.log(len(proposed) / len(sampled)) if batches else 0)
    normal, posterior = expit(proposed - log_c), expit(log_c - sampled)
    variance = 0.0
    for each in (normal, posterior):
        means = (
            np.array([part.mean() for part in np.array_split(each, batches)]) if batches else each
        )
        variance += means.var() / means.mean() ** 2 / len(means)
    return float(log_c + np.log(normal.mean() / posterior.mean())), float(np.sqrt(variance))
