"""Stated models at ten times the usual size: `solve`, `derive` and `check_derivation`.

    python benchmarks/wide_stated.py [WORD ...]      # only the rows whose names hold such a word

Each is timed once, from the text to the printed result. Memory is traced in a further run.
"""

import json
import sys
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from measure import BOTHWAYS, duration, peak_bytes, process, seconds
from scipy.special import expit

import bothways as bw
from bothways.closed_form.stated.posterior import NoExactAnswer

MANY, GROUPS, COEFFICIENTS, LINKS = 10**6, 1000, 50, 15


@dataclass(frozen=True)
class Case:
    name: str
    text: str
    data: dict
    conditionals: str = ""
    """Right ones, for `check_derivation`."""

    def problem(self):
        return bw.problem(self.text, data=self.data)


def many_observations(rng):
    x = rng.normal(size=MANY)
    yield Case(
        "10⁶ observations, semi-conjugate Normal",
        "mu ~ Normal(0, var=100); v ~ InverseGamma(2, 3); y[i] ~ Normal(mu, var=v)",
        {"y": 3 + 2 * x},
        "v ~ InverseGamma(2 + len(y)/2, 3 + sum((y - mu)^2)/2)",
    )
    yield Case(
        "10⁶ observations, Gamma with unknown shape",
        "a ~ Exponential(rate=0.5); b ~ Gamma(2, 3); y[i] ~ Gamma(a, b)",
        {"y": rng.gamma(3, 2, MANY)},
        "b ~ Gamma(2 + len(y)*a, 3 + sum(y))",
    )
    yield Case(
        "10⁶ observations, Poisson with exposures",
        "lam ~ Gamma(2, 3); y[i] ~ Poisson(lam * t[i])",
        {"y": rng.poisson(2 * np.exp(x)), "t": np.exp(x)},
        "lam ~ Gamma(2 + sum(y), 3 + sum(t))",
    )
    yield Case(
        "10⁶ observations, Student t location",
        "mu ~ Normal(0, sd=10); y[i] ~ StudentT(4, mu, scale=2)",
        {"y": 1 + 2 * rng.standard_t(4, MANY)},
    )
    yield Case(
        "10⁶ observations, logistic regression",
        "a ~ Normal(0, sd=5); b ~ Normal(0, sd=5); y[i] ~ Bernoulli(invlogit(a + b*x[i]))",
        {"y": rng.binomial(1, expit(x - 0.5)), "x": x},
    )
    yield Case(
        "10⁶ observations, logistic with two covariates",
        "a ~ Normal(0, sd=5); b ~ Normal(0, sd=5); c ~ Normal(0, sd=5);"
        "y[i] ~ Bernoulli(invlogit(a + b*x[i] + c*z[i]))",
        {"y": rng.binomial(1, expit(x - 0.5)), "x": x, "z": rng.normal(size=MANY)},
    )


def many_groups(rng):
    hours, trials = rng.uniform(1, 30, GROUPS), rng.integers(10, 60, GROUPS)
    yield Case(
        "1,000 groups, Gamma–Poisson",
        "a ~ Exponential(rate=1); b ~ Gamma(0.1, 1); lam[j] ~ Gamma(a, b);"
        "y[j] ~ Poisson(lam[j] * t[j])",
        {"y": rng.poisson(rng.gamma(2, 0.4, GROUPS) * hours), "t": hours},
        "lam[j] ~ Gamma(a + y[j], b + t[j])",
    )
    yield Case(
        "1,000 groups, Beta–Binomial",
        "a ~ Exponential(rate=0.1); b ~ Exponential(rate=0.1); p[j] ~ Beta(a, b);"
        "y[j] ~ Binomial(m[j], p[j])",
        {"y": rng.binomial(trials, rng.beta(3, 9, GROUPS)), "m": trials},
        "p[j] ~ Beta(a + y[j], b + m[j] - y[j])",
    )
    g, h = rng.permutation(10 * GROUPS) % GROUPS, rng.integers(10, size=10 * GROUPS)
    y = 5 + rng.normal(size=GROUPS)[g] + 2 * rng.normal(size=len(g))
    normal = "mu ~ Normal(0, var=100); v ~ InverseGamma(2, 3); w ~ InverseGamma(2, 3);"
    yield Case(
        "1,000 groups, hierarchical Normal",
        normal + "theta[j] ~ Normal(mu, var=w); y[i] ~ Normal(theta[g[i]], var=v)",
        {"y": y, "g": g + 1},
        "w ~ InverseGamma(2 + len(theta)/2, 3 + sum((theta - mu)^2)/2)",
    )
    few = g < 20
    yield Case(
        "Two-way random effects, 20 by 10",
        normal + "u ~ InverseGamma(2, 3); a[j] ~ Normal(0, var=w); b[k] ~ Normal(0, var=u);"
        "y[i] ~ Normal(mu + a[g[i]] + b[h[i]], var=v)",
        {"y": (y + rng.normal(size=10)[h])[few], "g": g[few] + 1, "h": h[few] + 1},
        "u ~ InverseGamma(2 + len(b)/2, 3 + sum(b^2)/2)",
    )


def many_unknowns(rng):
    design = rng.normal(size=(1000, COEFFICIENTS))
    data = {"X": design, "y": design @ rng.normal(size=COEFFICIENTS) + rng.normal(size=1000)}
    line = "v ~ InverseGamma(2, 3); y ~ Normal(X @ coef, var=v);"
    right = "v ~ InverseGamma(2 + len(y)/2, 3 + sum((y - X @ coef)^2)/2)"
    yield Case("50 coefficients", line + "coef[k] ~ Normal(0, var=4)", data, right)
    yield Case(
        "50 coefficients, with their variance unknown",
        line + "w ~ InverseGamma(2, 3); coef[k] ~ Normal(0, var=w)",
        data,
        right,
    )
    lines = [
        f"m{k} ~ Normal({f'm{k - 1}' if k else 0}, var=2); r{k} ~ Gamma(2, 3);"
        f"y{k}[i{k}] ~ Normal(m{k}, var=1); c{k}[j{k}] ~ Poisson(r{k})"
        for k in range(LINKS)
    ]
    yield Case(
        "A statement of 30 unknowns",
        ";".join(lines),
        {f"{name}{k}": rng.poisson(3, 8) for name in "yc" for k in range(LINKS)},
        "; ".join(f"r{k} ~ Gamma(2 + sum(c{k}), 3 + len(c{k}))" for k in range(LINKS)),
    )


def cases():
    rng = np.random.default_rng(0)
    return [*many_observations(rng), *many_groups(rng), *many_unknowns(rng)]


def solve(case):
    solution = bw.solve(case.problem())
    return solution.to_dict(), str(solution)


def derive(case):
    return str(bw.derive(case.problem()))


def check(case):
    result = bw.check_derivation(case.problem(), conditionals=case.conditionals)
    assert result.verdict == "correct", result
    return str(result)


def in_python(case):
    try:
        cells = [duration(seconds(lambda: solve(case)))]
        cells.append(f"{peak_bytes(lambda: solve(case)) / 1e6:.0f} MB")
    except NoExactAnswer:
        cells = [f"refused in {duration(seconds(lambda: refuse(case)))}", ""]
    checked = duration(seconds(lambda: check(case))) if case.conditionals else ""
    return [*cells, duration(seconds(lambda: derive(case))), checked]


def refuse(case):
    with suppress(NoExactAnswer):
        solve(case)


def on_the_command_line(case):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "problem.toml"
        data = (f"{name} = {json.dumps(x.tolist())}" for name, x in case.data.items())
        path.write_text("\n".join([f"model = {json.dumps(case.text)}", "[data]", *data]))
        commands = ["solve"], ["derive"], ["check", "--conditional", case.conditionals]
        times = [
            duration(seconds(process(BOTHWAYS, name, path, *rest))) for name, *rest in commands
        ]
    return [times[0], "", *times[1:]]


def main(words):
    print("| Stated model | `solve` | Its peak memory | `derive` | `check_derivation` |")
    print("|---|---|---|---|---|")
    chosen = [case for case in cases() if not words or any(word in case.name for word in words)]
    for case in chosen:
        print("|", " | ".join([case.name, *in_python(case)]), "|", flush=True)
    for case in chosen:
        if case.name.startswith(("1,000 groups, G", "A statement")):
            cells = on_the_command_line(case)
            print("|", " | ".join([f"{case.name}, on the command line", *cells]), "|", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
