"""A power law on the whole numbers, which PyMC lacks."""

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pytensor.compile.ops import wrap_py
from scipy.special import exprel

from bothways.models.types import Array, Number, Tensor


def PowerLaw(
    name: str, power: Number, lower: Number, upper: Number, known: tuple[Number, ...] = ()
) -> Tensor:
    """P(θ) ∝ θ^−power on lower … upper, where upper may be ∞.

    `known` may give the log of the normalising constant, so that samplers need not work it out at
    every step, and a value for them to begin at.
    """
    numbers = [pt.cast(number, "float64") for number in (power, lower, upper)]
    return pm.CustomDist(
        name,
        *(*numbers, *(known or (_log_normaliser_of_tensors(*numbers), lower))),
        logp=lambda theta, power, lower, upper, log_mass, start: pt.switch(
            (theta >= lower) & (theta <= upper), -power * pt.log(theta) - log_mass, -np.inf
        ),
        support_point=lambda rv, size, *given: given[-1].astype("int64"),
        dtype="int64",
    )


def log_normaliser(power: float, lower: float, upper: float) -> float:
    """log Σ θ^−power: the first terms one by one, and the rest by the corrected midpoint rule."""
    head = np.arange(lower, min(lower + 10**4, upper + 1))
    mass = np.exp(-power * np.log1p((head - lower) / lower)).sum()
    if head[-1] < upper:
        if upper == np.inf and power <= 1:
            return 0.0  # the sum is infinite, so this improper prior is left unnormalised
        start, end = head[-1] + 0.5, upper + 0.5
        span = np.log1p((end - start) / start)
        integral = span * exprel((1 - power) * span) if end < np.inf else 1 / (power - 1)
        correction = power / 24 * ((start / end) ** power / end - 1 / start)
        mass += np.exp(-power * np.log1p((start - lower) / lower)) * (start * integral + correction)
    return float(np.log(mass) - power * np.log(lower))


@wrap_py([pt.dscalar] * 3, [pt.dscalar])  # type: ignore[untyped-decorator]
def _log_normaliser_of_tensors(*numbers: Array) -> Array:
    return np.array(log_normaliser(*map(float, numbers)))
