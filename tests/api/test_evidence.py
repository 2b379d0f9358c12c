"""Bayes factors."""

import json
import math

import numpy as np
import pytest
from scipy import integrate, special, stats

import bothways as bw

NIG = bw.NormalInverseGamma


def test_the_euro_against_a_fair_coin():
    """Under a flat prior, each of the 251 possible counts is equally likely."""
    result = bw.bayes_factor(bw.example("euro"), point=0.5)
    assert result.factor == pytest.approx(2**250 / 251 / math.comb(250, 140))
    assert "slight evidence for the second" in repr(result)


def test_between_priors_the_form_of_the_data_cancels():
    expected = special.beta(12, 6) / special.beta(5, 5) * special.beta(2, 3) / special.beta(9, 4)
    for data in ({"flips": "HHTHHHHH"}, {"successes": 7, "trials": 8}):
        coin = bw.coin(**data, prior=bw.Beta(5, 5))
        for rival in (bw.Beta(2, 3), {"a": 2, "b": 3}, bw.coin(**data, prior=bw.Beta(2, 3))):
            assert bw.bayes_factor(coin, rival).factor == pytest.approx(expected)


def test_fixing_only_the_mean_integrates_over_the_variance():
    def joint(var):
        given_mean = stats.invgamma.pdf(var, 3.5, scale=4 + 2 * (1.5 - 0.5) ** 2 / 2)
        return given_mean * stats.norm.pdf(x, 1.5, np.sqrt(var)).prod()

    x = [2, 7, 3]
    result = bw.bayes_factor(bw.normal(x, prior=NIG(0.5, 2, 3, 4)), point={"mu": 1.5})
    evidence = integrate.quad(joint, 0, np.inf, epsabs=0)[0]
    assert result.hypotheses[1].log_evidence == pytest.approx(np.log(evidence))


@pytest.mark.parametrize(
    "result",
    [
        bw.bayes_factor(bw.coin("HT"), point=1),
        bw.bayes_factor(bw.example("course-tank"), {"upper": 50}),
        bw.bayes_factor(bw.coin(successes=0, trials=10**6), point=0.5),
    ],
    ids=["impossible point", "impossible prior", "overflow"],
)
def test_a_factor_that_is_no_number_is_null_with_a_reason(result):
    saved = json.loads(json.dumps(result.to_dict(), allow_nan=False))
    assert saved["factor"] is None
    assert saved["notes"]
    assert "very strong evidence for the first" in repr(result)


@pytest.mark.parametrize(
    ("problem", "keys", "message"),
    [
        (bw.normal([1, 2]), {"point": (0, 1)}, "is improper"),
        (bw.example("course-tank"), {"against": bw.PowerLaw()}, "is improper"),
        (bw.coin("HT"), {"against": bw.coin("HH")}, "the same data"),
        (bw.coin("HT"), {}, "either another prior"),
        (bw.coin("HT"), {"against": 0.5}, "use point="),
        (bw.coin("HT"), {"point": 1.5}, "not a possible value"),
        (bw.die(counts=[1, 2]), {"point": [0.5, 0.6]}, "must be 1"),
        (bw.die(counts=[1, 2]), {"point": 0.5}, "must have shape"),
        (bw.example("course-normal"), {"point": {"var": -1}}, "not a possible value"),
        (bw.example("course-normal"), {"point": {"mean": 0}}, "unknown parameter"),
    ],
)
def test_refusals(problem, keys, message):
    with pytest.raises(ValueError, match=message):
        bw.bayes_factor(problem, **keys)


def test_smc_lands_near_the_exact_evidence():
    prior = bw.Mixture([bw.Beta(20, 5), bw.Beta(2, 2)], [0.9, 0.1])
    result = bw.bayes_factor(
        bw.coin(successes=4, trials=20, prior=prior), point=0.5, smc=True, seed=1
    )
    sampled, point = result.to_dict()["hypotheses"]
    assert 0 < sampled["smc"]["sd"] < 0.2
    assert sampled["smc"]["mean"] == pytest.approx(sampled["log_evidence"], abs=0.2)
    assert "smc" not in point
