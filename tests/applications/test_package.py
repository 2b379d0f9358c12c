"""Every application shows its results, refuses bad input, and loads only what it needs."""

import json
import subprocess
import sys

import numpy as np
import pytest

import bothways as bw
from bothways import applications as app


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
