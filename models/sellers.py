"""Sellers whose rates of success come from one population. This model has no conjugate form."""

import numpy as np
import pymc as pm
from pytensor.tensor.special import betaln

from bothways.models.types import Numbers


def model(
    successes: Numbers, trials: Numbers, strength: float = 10, spread: float = 1.5
) -> pm.Model:
    """m ~ Uniform(0, 1); κ ~ LogNormal(log strength, spread); θ ~ Beta(mκ, (1 − m)κ) for each
    seller; successes ~ Binomial(trials, θ)."""
    with pm.Model() as sellers:
        mean = pm.Uniform("mean", 0, 1)
        kappa = pm.LogNormal("strength", mu=np.log(strength), sigma=spread)
        a, b = mean * kappa, (1 - mean) * kappa
        # pm.Beta, written for the log odds: a perfect record draws θ so near 1 that it rounds to 1,
        # and there pm.Beta has no gradient.
        log_odds = pm.Flat("log_odds", shape=np.shape(trials))
        log_good, log_bad = -pm.math.log1pexp(-log_odds), -pm.math.log1pexp(log_odds)
        pm.Potential("beta", a * log_good + b * log_bad - betaln(a, b))
        pm.Deterministic("theta", pm.math.sigmoid(log_odds))
        pm.Binomial("successes", n=trials, logit_p=log_odds, observed=successes)
    return sellers
