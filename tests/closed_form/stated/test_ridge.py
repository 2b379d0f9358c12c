"""Many coefficients integrated out by one SVD, against the data's own multivariate Normal."""

import numpy as np
import pytest
from scipy import stats

import bothways as bw
from bothways.closed_form.stated.density.joint import Joint
from bothways.closed_form.stated.normals.gaussian import Gaussian

MODEL = """
    s ~ HalfNormal(sd=1); t ~ HalfNormal(sd=1)
    coef[k] ~ Normal(m[k], sd=t*u[k]); y ~ Normal(X @ coef, sd=s*w)
"""


@pytest.mark.parametrize(
    ("rows", "units", "by_svd"), [(90, 1, True), (90, 300, False), (9, 1, False)]
)
def test_the_integral_is_the_density_of_the_data(rows, units, by_svd):
    rng = np.random.default_rng(0)
    design, m = rng.normal(size=(rows, 30)) * np.r_[units, np.ones(29)], rng.normal(size=30)
    u, w, y = rng.uniform(1, 3, 30), rng.uniform(1, 3, rows), rng.normal(5, 9, rows)
    problem = bw.problem(MODEL, X=design, y=y, m=m, u=u, w=w)
    block = Gaussian.of(Joint(problem.statement, problem.inputs), ["coef"])
    assert (block.integral_width < block.width) == by_svd
    s, t = np.array([1, 0.3, 1e50, 2]), np.array([1, 2, 1, 1e-80])
    for found, sd, tau in zip(block.log_integral({"s": s, "t": t})[0], s, t, strict=True):
        cov = np.diag((sd * w) ** 2) + (design * (tau * u) ** 2) @ design.T
        assert found == pytest.approx(stats.multivariate_normal(design @ m, cov).logpdf(y), 1e-8)
    extreme = {"s": np.array([1e-60, 1e90, 1.0]), "t": np.array([1e60, 1e-90, 1e99])}
    assert block.log_integral(extreme)[0] == pytest.approx(block.at(extreme).log_integral, 1e-12)
