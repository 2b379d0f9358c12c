"""Logistic regression. This model has no conjugate form."""

import numpy as np
import pymc as pm

from bothways.models.types import Number, Numbers


def model(X: Numbers, y: Numbers, sd: Number = 1.0, intercept: bool = True) -> pm.Model:
    """coef ~ Normal(0, sd); intercept ~ flat; y ~ Bernoulli(sigmoid(X coef + intercept))."""
    with pm.Model() as logistic:
        offset = pm.Flat("intercept") if intercept else 0
        coef = pm.Normal("coef", mu=0, sigma=sd, shape=np.shape(X)[1])
        pm.Bernoulli("y", logit_p=pm.math.dot(X, coef) + offset, observed=y)
    return logistic
