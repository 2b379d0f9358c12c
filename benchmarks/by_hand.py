"""The baseline: the course's Normal in idiomatic PyMC, with its default sampler."""

import logging
import warnings

import arviz as az
import numpy as np
import pymc as pm


def by_hand(x, mu0=0.0, nu=5.0, alpha=1.0, beta=2.5, predictive=True):
    logging.getLogger("pymc").setLevel(logging.ERROR)
    with model(x, mu0, nu, alpha, beta), warnings.catch_warnings(action="ignore"):
        idata = pm.sample(1000, chains=4, progressbar=False)
        pm.find_MAP(progressbar=False)
        if predictive:
            pm.sample_posterior_predictive(idata, progressbar=False)
    return az.summary(idata)


def model(x, mu0=0.0, nu=5.0, alpha=1.0, beta=2.5):
    with pm.Model() as normal:
        var = pm.InverseGamma("var", alpha, beta)
        mu = pm.Normal("mu", mu0, pm.math.sqrt(var / nu))
        pm.Normal("x", mu, pm.math.sqrt(var), observed=x)
    return normal


if __name__ == "__main__":
    print(by_hand(np.array([2.0, 7, 3, 5, 1, 0])))
