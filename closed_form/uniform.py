"""The uniform distribution with an unknown upper end, and a Pareto prior.

Model: θ ~ Pareto(shape, minimum); x ~ Uniform(0, θ).

The likelihood is θ^−N for θ ≥ max x, and 0 below. The prior, θ^(−shape − 1) for θ ≥ minimum, has
the same form. Their product is Pareto(a, m), with a = shape + N and m = max(minimum, max x).

ML is max x, and MAP is m: both sit at an edge, where no derivative is zero. The next observation
has density a/((a + 1)m) up to m, and that times (m/x)^(a + 1) beyond.
"""

import numpy as np

from bothways.closed_form.distributions import Pareto, UniformPareto
from bothways.closed_form.distributions.pareto import log_ratio
from bothways.closed_form.numerics.special import quiet
from bothways.closed_form.types import Count, Real


def update(prior: Pareto, n: Count, largest: Real) -> Pareto:
    return Pareto(prior.shape + n, np.maximum(prior.minimum, largest))


def ml(largest: Real) -> Real:
    return np.where(largest > 0, largest, np.nan)[()]


def unbiased(n: int, largest: float) -> float:
    """ML is always too low, so this adds one average gap between observations."""
    return largest * (1 + 1 / n)


@quiet
def log_likelihood(theta: Real, n: Count, largest: Real) -> Real:
    return np.where((theta >= largest) & (theta > 0), -n * np.log(theta), -np.inf)[()]


def log_evidence(prior: Pareto, n: Count, largest: Real) -> Real:
    """log[(minimum/m)^shape · m^−N · shape/a]."""
    m = np.maximum(prior.minimum, largest)
    return -prior.shape * log_ratio(m, prior.minimum) - n * np.log(m) - np.log1p(n / prior.shape)


def predictive(belief: Pareto) -> UniformPareto:
    return UniformPareto(belief.shape, belief.minimum)
