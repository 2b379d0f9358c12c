"""Learning curves, repeated experiments, Parzen windows and finite hypotheses."""

import itertools
import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.model_selection import LeaveOneOut, cross_val_score
from sklearn.neighbors import KernelDensity

import bothways as bw
from bothways import applications as app


def test_left_minus_right_does_not_wrap_around():
    images = np.array([[[0, 255, 255], [1, 0, 9]]], dtype=np.uint8)
    assert app.left_minus_right(images).tolist() == [[1 - 519]]


def test_learning_curve_falls_to_the_bayes_error():
    labels = np.repeat(["a", "b"], 4000)
    x = np.random.default_rng(0).normal(size=8000) + 2 * (labels == "b")
    curve = app.learning_curve(x, labels, sizes=[2, 6, 2000], splits=30, seed=0)
    for method, error in curve.error.items():
        assert error[-1] == pytest.approx(stats.norm.cdf(-1), abs=0.015)
        assert error[1] > error[-1] + 2 * curve.standard_error[method][1]
    assert curve.minus_ml["bayes"] == pytest.approx(curve.error["bayes"] - curve.error["ml"])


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


@pytest.mark.parametrize(
    ("kernel", "theirs", "ratio"), [("gaussian",) * 2 + (1,), ("box", "tophat", 2)]
)
def test_parzen_and_its_width_match_scikit_learn(kernel, theirs, ratio):
    x, at = np.random.default_rng(0).normal(50, 8, (25, 1)), np.linspace(30, 70, 50)
    fit = app.parzen(x, kernel=kernel)
    model = KernelDensity(kernel=theirs, bandwidth=fit.width / ratio)
    assert fit.pdf(at) == pytest.approx(np.exp(model.fit(x).score_samples(at[:, None])))
    held_out = cross_val_score(model, x, cv=LeaveOneOut()).mean()
    assert fit.search["held_out"].max() == pytest.approx(held_out)
    assert fit.search["widths"][0] < fit.width < fit.search["widths"][-1]


def test_parzen_width_survives_ties_units_and_size():
    x = np.random.default_rng(0).normal(size=3000)
    assert 0.1 < app.parzen(x.round(1)).width < 0.4
    assert 0.1 < app.parzen(x).width < 0.4  # 0.21 is best for a Normal
    assert app.parzen(1e9 + 1e3 * x[:50]).width == pytest.approx(1e3 * app.parzen(x[:50]).width)
    assert app.parzen([0.1], 0.6, "box").pdf([0.4, 0.41]).tolist() == pytest.approx([1 / 0.6, 0])


def test_parzen_beats_the_normal_on_two_peaks():
    x = np.random.default_rng(0).normal(size=100) + np.repeat([0, 10], 50)
    fits = app.fit_densities(x)
    assert fits.held_out["parzen"] > fits.held_out["bayes"] + 0.5
    assert fits.density["ml"] == pytest.approx(stats.norm.pdf(fits.at, x.mean(), x.std()))


def test_hypotheses_update_in_steps_and_in_logs():
    prior = pd.Series({"fair": 3, "loaded": 1})
    once = app.weigh_hypotheses(prior, {"loaded": 0.5, "fair": 1 / 6})
    assert once.posterior == pytest.approx({"fair": 0.5, "loaded": 0.5})
    assert once.map == ["fair", "loaded"]
    assert once.log_evidence == pytest.approx(np.log(1 / 4))
    tiny = once.update(log_likelihood=[-5000, -5000 + np.log(3)])
    assert tiny.posterior["loaded"] == pytest.approx(0.75)
    assert once.update([0, 1]).posterior == {"fair": 0, "loaded": 1}


@pytest.mark.parametrize(
    "make",
    [
        lambda: app.learning_curve(splits=2),
        lambda: app.consistency("tank", [1, 2], repeats=9),
        lambda: app.parzen([1, 2, 4], kernel="box"),
        lambda: app.fit_densities([1], prior=bw.NormalInverseGamma(0, 1, 1, 1)),
        lambda: app.weigh_hypotheses({"<b>": 1, "other": 1}, [0, 1]),
    ],
)
def test_results_show_themselves(make):
    result = make()
    json.dumps(result.to_dict(), allow_nan=False)
    assert "nan" not in repr(result)
    assert "<b>" not in result._repr_html_()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: app.left_minus_right(np.zeros((9, 64))), r"shape \(9, 64\)"),
        (lambda: app.digits(3, 12), "12 is not one of"),
        (lambda: app.learning_curve(sizes=[1000]), "leaves none"),
        (lambda: app.learning_curve([1, 2, 3]), "labels"),
        (lambda: app.repeat_experiment("varience"), "Did you mean 'variance'"),
        (lambda: app.repeat_experiment("tank", thet=3), "Did you mean 'theta'"),
        (lambda: app.repeat_experiment("tank", 9, theta=3, replacement=False), "more than the 3"),
        (lambda: app.repeat_experiment("mean", 10**6), "limit"),
        (lambda: app.repeat_experiment("mean", estimators=np.sort), "one number for each"),
        (lambda: app.repeat_experiment("frequency", theta=2), "cannot exceed 1"),
        (lambda: app.parzen([1, 1]), "give `width`"),
        (lambda: app.parzen([], 1), "x is empty"),
        (lambda: app.parzen([1], 0), "must be positive"),
        (lambda: app.weigh_hypotheses([1, 0], [0, 1]), "impossible"),
        (lambda: app.weigh_hypotheses({"a": 1, "b": 1}, {"a": 1}), "one entry for each"),
        (lambda: app.weigh_hypotheses([1, -1], [1, 1]), "negative"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_only_two_names_need_scikit_learn(tmp_path):
    (tmp_path / "votes.csv").write_text("name,good,total\nA,1,2\nB,3,4\n")
    script = """
import sys
sys.modules["sklearn"] = None
from bothways.applications import *
from bothways import applications, cli, lab
assert lab.mle_Bayes_classif([0, 9], [0, 2], [4, 6])[1].tolist() == [0, 1]
assert cli.run(["rank", "votes.csv"]) == 0
assert not {"pymc", "matplotlib"} & set(sys.modules)
for use in (digits, lambda: applications.BayesClassifier):
    try:
        use()
    except ImportError as error:
        print(error)
"""
    run = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, capture_output=True, encoding="utf-8"
    )
    assert run.stdout.count("pip install scikit-learn") == 2, run.stderr


@pytest.mark.parametrize(
    "shape", [(10, 10, 200), (10, 10, 10), (10, 10, 3), (12, 10, 200), (30, 20, 25), (8, 32, 500)]
)
def test_images_that_may_be_stacked_last_need_an_axis(shape):
    images = np.random.default_rng(0).integers(256, size=shape)
    with pytest.raises(ValueError, match="axis=-1"):
        app.left_minus_right(images)
    half = shape[1] // 2
    expected = [[images[:, :half, i].sum() - images[:, half:, i].sum()] for i in range(shape[2])]
    assert app.left_minus_right(images, axis=-1).tolist() == expected
    assert app.left_minus_right(images.transpose(2, 0, 1), axis=0).tolist() == expected


@pytest.mark.parametrize("shape", [(200, 10, 10), (3, 8, 8), (200, 12, 10), (1, 2, 9), (0, 8, 8)])
def test_images_that_are_clearly_stacked_first_need_no_axis(shape):
    assert app.left_minus_right(np.ones(shape)).shape == (shape[0], 1)


def test_the_learning_curve_finds_the_images_by_the_number_of_labels():
    images, labels = app.digits()
    first, last = (
        app.learning_curve(x, labels, sizes=[6], splits=3, seed=0).to_dict()
        for x in (images, images.transpose(1, 2, 0))
    )
    assert first == last
