"""A coin with an unknown chance of heads."""

import pymc as pm

from bothways.models.types import Number, Numbers


def model(heads: Numbers, trials: Numbers, a: Number, b: Number) -> pm.Model:
    """θ ~ Beta(a, b); heads ~ Binomial(trials, θ). A single flip is one trial."""
    with pm.Model() as coin:
        theta = pm.Beta("theta", alpha=a, beta=b)
        pm.Binomial("heads", n=trials, p=theta, observed=heads)
    return coin
