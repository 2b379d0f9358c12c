"""Estimators, judged by repeating the experiment."""

import itertools

import numpy as np
import pytest

import bothways as bw
from bothways import applications as app


@pytest.mark.parametrize(
    ("experiment", "settings"),
    [
        ("mean", {"mu": 3, "var": 4, "prior": bw.NormalInverseGamma(-1, 2.5, 3, 7)}),
        ("variance", {"mu": 1e9, "var": 9}),
        ("frequency", {"theta": 0.8, "prior": bw.Beta(3, 1.5)}),
        ("tank", {"theta": 9}),
        ("tank", {"theta": 9, "replacement": False}),
        ("neyman-scott", {"var": 2}),
    ],
)
@pytest.mark.parametrize("n", [2, 7])
def test_simulation_finds_the_exact_values(experiment, settings, n):
    run = app.repeat_experiment(experiment, n, repeats=8000, seed=0, **settings)
    for name, exact in run.exact.items():
        for quantity, value in exact.items():
            error = run.standard_error[name][quantity]
            assert 0 < error < 0.1 * max(np.sqrt(exact["mse"]), exact["mse"])
            assert run.simulated[name][quantity] == pytest.approx(value, abs=4.5 * error)


@pytest.mark.parametrize("replacement", [True, False])
def test_tank_moments_by_listing_every_sample(replacement):
    every = itertools.product(range(1, 8), repeat=3)
    largest = [max(sample) for sample in every if replacement or len(set(sample)) == 3]
    exact = app.repeat_experiment("tank", 3, theta=7, replacement=replacement, repeats=2).exact
    assert exact["ML"]["bias"] == pytest.approx(np.mean(largest) - 7)
    assert exact["ML"]["variance"] == pytest.approx(np.var(largest))
    assert exact["unbiased" if replacement else "m + m/k − 1"]["bias"] == 0


def test_own_estimators_get_the_same_samples():
    def spoils(x):
        x *= 0
        return 0

    own = {"spoils": spoils, "axis": np.mean, "one": lambda x: sum(x) / len(x), "max": max}
    run = app.repeat_experiment("mean", 5, estimators=own, repeats=5, seed=0)
    assert run.estimates["axis"] == pytest.approx(run.estimates["ML"])
    assert run.estimates["one"] == pytest.approx(run.estimates["ML"])
    assert run.to_dict()["exact"]["max"]["bias"] is None


def test_own_experiment():
    uniform = app.Experiment(truth=2, draw=lambda rng, shape: rng.uniform(0, 2, shape))
    run = app.repeat_experiment(uniform, 4, estimators={"max": np.max}, seed=0)
    error = run.standard_error["max"]["bias"]
    assert run.simulated["max"]["bias"] == pytest.approx(-2 / 5, abs=4 * error)


def test_an_undefined_estimator_is_said_to_be():
    run = app.repeat_experiment("variance", 1, repeats=10)
    assert run.to_dict()["simulated"]["S/(N − 1)"]["mse"] is None
    assert "S/(N − 1) is not finite" in run.notes[0]
