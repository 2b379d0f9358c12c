"""Sums of squares over rotated rows, against the rows themselves in higher precision."""

import numpy as np
import pytest

import bothways as bw
from bothways.closed_form.stated.density.joint import Joint, total
from bothways.closed_form.stated.normals.rotations import WIDE, root_of, stand_ins

ROWS = 6000
rng = np.random.default_rng(0)
X, Z, NOISE = rng.normal(size=(3, ROWS))
W, G = rng.uniform(0.1, 9, ROWS), rng.integers(3, size=ROWS)
DESIGN = np.column_stack([np.ones(ROWS), 2000 + X, 2000 + X + 1e-7 * Z])
DATA = {"x": X, "z": Z, "w": W, "g": G + 1, "D": DESIGN, "H": np.eye(3)[G]}
PRIORS = "a ~ Flat(); b ~ Flat(); c[j] ~ Normal(0, sd=1); s ~ HalfNormal(sd=1); "
CASES = {
    "y[i] ~ Normal(a + b*x[i], sd=s)": lambda a, b, c, s: (a + b * X, s),
    "y[i] ~ Normal(a + b*x[i] + c[1]*x[i], sd=s)": lambda a, b, c, s: (a + b * X + c[0] * X, s),
    "y ~ Normal(a + D @ c, sd=s)": lambda a, b, c, s: (a + DESIGN @ c, s),
    "y[i] ~ Normal(a + sum(D[i, j]*c[j]), sd=s)": lambda a, b, c, s: (a + DESIGN @ c, s),
    "y[i] ~ Normal(a + b*x[i], var=s^2/w[i])": lambda a, b, c, s: (a + b * X, s / W**0.5),
    "y[i] ~ Normal(a + c[g[i]]*x[i], sd=s*w[i])": lambda a, b, c, s: (a + c[G] * X, s * W),
    "y[i] ~ Normal(a + b*c[g[i]] + b*x[i], sd=s)": lambda a, b, c, s: (a + b * (c[G] + X), s),
    "y[i] ~ Normal(a + b*x[i], sd=s*exp(c[g[i]]))": lambda a, b, c, s: (
        a + b * X,
        s * np.exp(c[G]),
    ),
    "y[i] ~ Normal(a + x[i]*(b + c[2]*z[i]), sd=s)": lambda a, b, c, s: (
        a + X * (b + c[1] * Z),
        s,
    ),
    "y[i] ~ Normal(a + b*x[i], sd=s*exp(H[i] @ c))": lambda a, b, c, s: (
        a + b * X,
        s * np.exp(c[G]),
    ),
    "y[i] ~ LogNormal(log(a) + b*x[i], sd=s)": lambda a, b, c, s: (np.log(a) + b * X, s),
}


@pytest.mark.parametrize("level", [3, 1e6])
@pytest.mark.parametrize("line", CASES)
def test_a_few_rows_give_the_likelihood_of_all(line, level):
    truth = {"a": level, "b": 0.7, "c": np.array([0.3, -0.4, 0.5]), "s": 0.02}
    mean, sd = CASES[line](**truth)
    is_log = "LogNormal" in line
    y = np.exp(mean + sd * NOISE) if is_log else mean + sd * NOISE
    data = {name: x for name, x in DATA.items() if f"{name}[" in line or f"{name} @" in line}
    problem = bw.problem(PRIORS + line, y=y, sizes={"j": 3}, **data)
    summands = [s for s in Joint(problem.statement, problem.inputs).summands if s.source == "y"]
    assert max(len(summand.shortest.weights) for summand in summands) < 30
    steps = np.array([0, 1e-4, -1e-3, 0.01, 5])
    points = {name: np.add.outer(steps, x) for name, x in truth.items()}
    seen = np.log(y.astype(np.longdouble)) if is_log else y
    for k, found in enumerate(total(summands, points)):
        mean, sd = CASES[line](**{n: x[k].astype(np.longdouble) for n, x in points.items()})
        scores = (seen - mean) / sd
        expected = np.sum(-(scores**2) / 2 - np.log(sd * np.sqrt(2 * np.pi)) - is_log * seen)
        # What is lost if the mean is off by two roundings of its largest term, in each row or all.
        largest = max(float(abs(mean).max()), 2000 * abs(points["c"][k]).max() * ("D" in data))
        slope = float(np.linalg.norm(scores / sd) + abs(np.sum(scores / sd)))
        assert found == pytest.approx(expected, rel=1e-13, abs=2 * np.spacing(largest) * slope)


def test_a_mean_that_is_not_linear_in_its_columns_keeps_its_rows():
    problem = bw.problem("b ~ Normal(0, sd=1); y[i] ~ Normal(exp(b*x[i]), sd=1)", y=Z, x=X)
    assert all(s.shortest is s for s in Joint(problem.statement, problem.inputs).summands)


def test_quadrature_on_rotated_rows_matches_least_squares():
    y = 3 + 0.7 * X + NOISE
    wide = "a ~ Uniform(-9, 9); b ~ Uniform(-9, 9); y[i] ~ Normal(a + b*x[i], sd=1)"
    posterior = bw.problem(wide, y=y, x=X).posterior
    fit, cov = np.polyfit(X, y, 1, cov="unscaled")
    assert posterior.method == "quadrature"
    for found, mean, var in zip(posterior.marginals(), fit[::-1], np.diag(cov)[::-1], strict=True):
        assert (found.mean(), found.sd()) == pytest.approx((mean, var**0.5), abs=1e-5 * var**0.5)


def test_columns_that_add_up_to_another_keep_their_digits():
    table = np.column_stack([1e6 + NOISE / 50, np.ones(ROWS), np.eye(3)[G]])
    for share in (0, 0.25, 1):
        v = np.array([1, -1e6 * share, *[-1e6 * (1 - share)] * 3])
        expected = float(np.sum((table.astype(np.longdouble) @ v) ** 2))
        rounding = 2 * np.spacing(1e6) * np.sqrt(expected)
        assert np.sum((stand_ins(table) @ v) ** 2) == pytest.approx(
            expected, abs=ROWS**0.5 * rounding
        )


@pytest.mark.parametrize("sd", [1e-30, 1, 1e30])
@pytest.mark.parametrize("rows", [7, WIDE + 1])
def test_two_wide_triangles_are_rotated_like_any_rows(sd, rows):
    rng = np.random.default_rng(1)
    priors = np.eye(WIDE, WIDE + 1) / sd * np.array([1, 5])[:, None, None]
    data = np.triu(rng.normal(size=(1, rows, WIDE + 1)))
    for root, prior in zip(root_of([priors[:, :1], priors[:, 1:], data]), priors, strict=True):
        expected = np.linalg.qr(np.vstack([prior, data[0]]), mode="r")
        assert abs(root) == pytest.approx(abs(expected), rel=1e-9)
