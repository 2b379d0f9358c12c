"""The German tank problem: how many tanks are there, given the serial numbers of a few?"""

import pymc as pm

from bothways.models.recipes.power_law import PowerLaw
from bothways.models.types import Number, Numbers


def model(
    serials: Numbers, taken: Numbers, power: Number, lower: Number, upper: Number
) -> pm.Model:
    """P(θ) ∝ θ^−power on lower … upper; each serial is uniform on the tanks still at large.

    `taken` counts the tanks captured before each one, and is 0 with replacement. The serials come
    largest first, so each of them lies in 1 … θ − taken.
    """
    with pm.Model() as tank:
        theta = PowerLaw("theta", power=power, lower=lower, upper=upper)
        at_large = theta - taken
        first = pm.math.minimum(1, at_large)  # 1, but PyMC refuses a range that is empty
        pm.DiscreteUniform("serials", lower=first, upper=at_large, observed=serials)
    return tank
