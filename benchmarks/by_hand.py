"""The baseline: what a PyMC user would run. As a script, it solves the course's Normal."""

import logging
import warnings

import arviz as az
import numpy as np
import pymc as pm


def sampled(model):
    logging.getLogger("pymc").setLevel(logging.CRITICAL)
    with model, warnings.catch_warnings(action="ignore"):
        idata = pm.sample(1000, chains=4, progressbar=False)
        return idata, az.summary(idata)


def by_hand(model, predictive=True):
    idata, summary = sampled(model)
    with model, warnings.catch_warnings(action="ignore"):
        pm.find_MAP(progressbar=False)
        if predictive:
            pm.sample_posterior_predictive(idata, progressbar=False)
    return summary


def normal(x, mu0=0.0, nu=5.0, alpha=1.0, beta=2.5):
    with pm.Model() as model:
        var = pm.InverseGamma("var", alpha, beta)
        mu = pm.Normal("mu", mu0, pm.math.sqrt(var / nu))
        pm.Normal("x", mu, pm.math.sqrt(var), observed=x)
    return model


if __name__ == "__main__":
    print(by_hand(normal(np.array([2.0, 7, 3, 5, 1, 0]))))
