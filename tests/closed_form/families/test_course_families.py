"""The coin, the die, the Normal and the tank, against Bayes' rule done by brute force."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import integrate, stats

import bothways as bw
from bothways.closed_form.tank import unbiased

SEEDED = settings(derandomize=True, deadline=None, max_examples=30, database=None)
NIG = bw.NormalInverseGamma(0.5, 3, 2.5, 4)
magnitudes = st.floats(-3, 6).map(lambda exponent: 10**exponent)


def test_coin_by_quadrature():
    def joint(theta, more=lambda theta: 1):
        return stats.beta.pdf(theta, 2.5, 4) * stats.binom.pmf(7, 9, theta) * more(theta)

    coin = bw.coin(successes=7, trials=9, prior=bw.Beta(2.5, 4))
    evidence = integrate.quad(joint, 0, 1)[0]
    assert np.exp(coin.log_evidence()) == pytest.approx(evidence)
    assert coin.posterior.pdf(0.4) == pytest.approx(joint(0.4) / evidence)
    three = integrate.quad(joint, 0, 1, args=(lambda theta: stats.binom.pmf(3, 5, theta),))[0]
    assert coin.predictive(5).pmf(3) == pytest.approx(three / evidence)


def test_die_by_quadrature():
    def joint(q, p):
        return 360 * p * q**2 * (1 - p - q) * p**2 * q  # Dirichlet(2, 3, 2) × the rolls a, b, a

    die = bw.die("aba", faces="a b c", prior=bw.Dirichlet([2, 3, 2]))
    evidence = integrate.dblquad(joint, 0, 1, 0, lambda p: 1 - p)[0]
    assert np.exp(die.log_evidence()) == pytest.approx(evidence)
    assert die.posterior.pdf([0.2, 0.5, 0.3]) == pytest.approx(joint(0.5, 0.2) / evidence)


def test_normal_on_a_grid():
    x = np.array([2.0, 7, 3])
    mu, var = np.linspace(-40, 40, 801)[:, None], np.geomspace(0.05, 1e4, 300)
    prior = stats.invgamma.pdf(var, 2.5, scale=4) * stats.norm.pdf(mu, 0.5, np.sqrt(var / 3))
    joint = prior * np.prod([stats.norm.pdf(each, mu, np.sqrt(var)) for each in x], axis=0)

    def total(values):
        return np.trapezoid(np.trapezoid(values * var, np.log(var)), mu[:, 0])

    normal = bw.normal(x, prior=NIG)
    assert np.exp(normal.log_evidence()) == pytest.approx(total(joint), rel=1e-7)
    assert_allclose(normal.posterior.pdf(mu, var), joint / total(joint), rtol=1e-6, atol=1e-200)
    at_nine = total(joint * stats.norm.pdf(9, mu, np.sqrt(var))) / total(joint)
    assert normal.predictive().pdf(9) == pytest.approx(at_nine, rel=1e-6)


@SEEDED
@given(
    st.lists(st.integers(1, 3000), min_size=1, max_size=6, unique=True),
    st.booleans(),
    st.floats(0, 3),
    st.integers(1, 3000),
    st.integers(3001, 30_000),
)
def test_tank_by_summing(serials, replacement, power, lower, upper):
    theta = np.arange(lower, upper + 1.0)
    prior = theta**-power / np.sum(theta**-power)
    prior, theta = prior[theta >= max(serials)], theta[theta >= max(serials)]
    taken = np.arange(len(serials) + 1) * (not replacement)
    joint = prior / np.prod(theta - taken[:-1, None], axis=0)
    posterior = joint / joint.sum()

    tank = bw.tank(serials, replacement=replacement, prior=bw.PowerLaw(power, lower, upper))
    assert tank.log_evidence() == pytest.approx(np.log(joint.sum()), abs=1e-10)
    assert tank.posterior.mean() == pytest.approx(posterior @ theta, rel=1e-10)
    assert_allclose(tank.posterior.cdf(theta[::97]), posterior.cumsum()[::97], atol=1e-11)
    assert tank.posterior.quantile(0.9371) == theta[np.searchsorted(posterior.cumsum(), 0.9371)]
    beyond = theta >= 3001
    chance = np.sum(posterior[beyond] / (theta[beyond] - taken[-1]))
    assert tank.predictive().pmf(3001) == pytest.approx(chance, rel=1e-8, abs=0)


def test_the_tank_s_estimates_are_unbiased():
    m = np.arange(1.0, 75)
    with_ = np.diff(np.r_[0, m] ** 4) / 74**4
    without = np.diff(np.r_[0, m * (m - 1) * (m - 2) * (m - 3)]) / (74 * 73 * 72 * 71)
    assert with_ @ unbiased(m, 4, replacement=True) == pytest.approx(74)
    assert without @ unbiased(m, 4, replacement=False) == pytest.approx(74)


PROBLEMS = st.one_of(
    st.tuples(
        st.just(bw.coin), st.builds(bw.Beta, magnitudes, magnitudes), st.lists(st.integers(0, 1))
    ),
    st.tuples(
        st.just(lambda rolls, prior: bw.die(rolls, faces=3, prior=prior)),
        st.builds(bw.Dirichlet, st.tuples(magnitudes, magnitudes, magnitudes)),
        st.lists(st.integers(1, 3)),
    ),
    st.tuples(
        st.just(bw.normal),
        st.builds(bw.NormalInverseGamma, magnitudes, magnitudes, magnitudes, magnitudes),
        st.lists(magnitudes),
    ),
    st.tuples(
        st.sampled_from([bw.tank, lambda x, prior: bw.tank(x, replacement=False, prior=prior)]),
        st.builds(bw.PowerLaw, st.floats(0, 4), st.integers(1, 50), st.integers(100, 10**12)),
        st.lists(st.integers(1, 100), unique=True, max_size=5),
    ),
)


@settings(SEEDED, max_examples=80)
@given(PROBLEMS)
def test_the_evidence_is_the_product_of_one_step_predictives(case):
    make, prior, values = case
    stepped, total = make([], prior=prior), 0.0
    for value in values:
        total += stepped.predictive().logpdf(value)
        stepped = stepped.update([value])
    assert stepped.posterior == make(values, prior=prior).posterior
    assert stepped.log_evidence() == pytest.approx(total, rel=1e-9, abs=1e-9)


@SEEDED
@given(PROBLEMS)
def test_a_problem_survives_json_and_pickle(case):
    make, prior, values = case
    problem = make(values, prior=prior)
    saved = json.loads(json.dumps(problem.to_dict(), allow_nan=False))
    for copy in (bw.Problem.from_dict(saved), pickle.loads(pickle.dumps(problem))):
        assert copy.posterior == problem.posterior
        assert copy.log_evidence() == problem.log_evidence()


def test_data_far_from_zero_keep_their_spread():
    far = bw.normal(1e9 + np.array([1, 2, 3]), prior=bw.NormalInverseGamma(1e9 + 2, 1, 1, 1))
    assert far.posterior.beta == 2


def test_steps_in_mixed_forms():
    assert bw.coin("HHT").update(successes=3, trials=5).update([0]).posterior == bw.Beta(6, 5)
    stepped = bw.normal([2, 7], prior=NIG).update(n=3, mean=3, sd=2).update([0])
    whole = bw.normal([2, 7, 1, 3, 5, 0], prior=NIG)
    assert stepped.posterior.to_dict() == pytest.approx(whole.posterior.to_dict())


def counted(die):
    return dict(zip(die.data.labels("p"), die.data.counts.tolist(), strict=True))


@pytest.mark.parametrize(
    ("first", "more", "expected"),
    [
        ({"rolls": "red blue"}, {"rolls": "green"}, {"blue": 1, "green": 1, "red": 1}),
        ({"rolls": "AC"}, {"rolls": "GGA"}, {"A": 2, "C": 1, "G": 2}),
        ({"rolls": [9, 12], "faces": [9, 12]}, {"rolls": "12"}, {"9": 1, "12": 2}),
        ({"rolls": [1.5, 2.0]}, {"rolls": [2]}, {"1.5": 1, "2": 2}),
        ({"rolls": [1, 2]}, {"rolls": ["x", 1]}, {"1": 2, "2": 1, "x": 1}),
        ({"rolls": [1, 3]}, {"counts": [1, 1, 0]}, {"1": 2, "2": 1, "3": 1}),
        ({"counts": {"y": 1, "x": 2}}, {"counts": [10, 20]}, {"y": 11, "x": 22}),
        ({"counts": {2: 1, 1: 2}}, {"counts": {1: 10, 2: 20}}, {"2": 21, "1": 12}),
        ({"counts": [1, 1, 1]}, {"counts": {1: 4}}, {"1": 5, "2": 1, "3": 1}),
        ({"counts": [1, 1]}, {"rolls": [3], "faces": 3}, {"1": 1, "2": 1, "3": 1}),
    ],
)
def test_a_die_in_steps(first, more, expected):
    die = bw.die(**first).update(**more)
    assert counted(die) == expected
    assert counted(bw.Problem.from_dict(die.to_dict())) == expected


def test_pandas_keeps_its_labels():
    rolls = pd.Series([3, 3, 3, 1, 2, 2])
    assert counted(bw.die(counts=rolls.value_counts())) == counted(bw.die(rolls))
    assert counted(bw.die(counts=pd.Series([4, 5]))) == {"1": 4, "2": 5}
    unseen = pd.Series(pd.Categorical(["lo", "hi"], categories=["lo", "mid", "hi"]))
    assert counted(bw.die(unseen)) == {"lo": 1, "mid": 0, "hi": 1}


@pytest.mark.parametrize(
    "wrap",
    [tuple, iter, np.array, np.float32, pd.Series, pd.DataFrame, lambda x: pd.array(x, "Int64")],
)
def test_any_container_gives_the_same_posterior(wrap):
    for make, values in [(bw.coin, [1, 0, 1])] + [
        (f, [4, 6, 2]) for f in (bw.die, bw.normal, bw.tank)
    ]:
        assert make(wrap(values)).posterior == make(values).posterior


@pytest.mark.parametrize(
    "flips", ["HHT", "h, h, t", "110", ["Heads", "yes ", "T"], [True, True, False], ["HH", "T"]]
)
def test_flips_in_words(flips):
    assert bw.coin(flips).posterior == bw.Beta(3, 2)


def test_many_problems_at_once():
    heads, a = np.array([[0], [3], [10]]), np.array([1.5, 4])
    coins = bw.coin(successes=heads, trials=10, prior=bw.Beta(a, 2)).update("HT")
    one = bw.coin(successes=4, trials=12, prior=bw.Beta(4, 2))
    for answer in (
        lambda c: c.posterior.mean(),
        lambda c: c.posterior.interval()[0],
        lambda c: c.posterior.hdi()[1],
        lambda c: c.map(),
        lambda c: c.log_evidence(),
        lambda c: c.predictive(3).pmf(2),
    ):
        assert answer(coins).shape == (3, 2)
        assert answer(coins)[1, 1] == pytest.approx(answer(one))

    x, counts = np.random.default_rng(0).normal(size=(4, 5)), [[1, 2, 3], [7, 0, 1]]
    samples, third = (bw.normal(each, prior=NIG).update([1, 2]) for each in (x, x[2]))
    assert samples.log_evidence()[2] == pytest.approx(third.log_evidence())
    assert_allclose(np.array(samples.map())[:, 2], third.map())
    assert_array_equal(bw.die(counts=counts).map()[1], bw.die(counts=counts[1]).map())
    with pytest.raises(ValueError, match="these arrays make 6"):
        bw.solve(coins)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: bw.coin("HHXT"), r"row 3\) = 'x'|row 3\) = 'X'"),
        (lambda: bw.coin([1, 0, np.nan]), "row 3"),
        (lambda: bw.coin({"H": 3, "T": 1}), "not a dict"),
        (lambda: bw.coin(successes=5, trials=4), "more than the number of trials"),
        (lambda: bw.coin(successes=np.array([1, -1]), trials=4), r"row 2\) = -1 must be at least"),
        (lambda: bw.coin(successes=[1, 2], trials=[3, 3, 3]), r"\(2,\) and trials .* \(3,\)"),
        (lambda: bw.coin(successes=[1, 2], trials=3, prior=bw.Beta([1, 2, 3], 1)), "do not match"),
        (lambda: bw.coin([[1, 0], [1, 1]]).update(np.ones((3, 2))), "do not match"),
        (lambda: bw.Beta(1e120, 1), "past the limit"),
        (lambda: bw.die({"a": 3, "b": 1}), "not a dict"),
        (lambda: bw.die(["a", None, "b"]), r"row 2\).* is missing"),
        (lambda: bw.die(pd.Series([1, 2, np.nan])), r"row 3\).* is missing"),
        (lambda: bw.die(counts=[10**15] * 10**4), "sum of the counts"),
        (lambda: bw.die(counts={"red": 1, "blue": 2}).update("rde"), "Did you mean 'red'"),
        (lambda: bw.die(counts=[1, 2], prior=bw.Dirichlet([1, 1, 1])), "3 entries"),
        (lambda: bw.normal([1, "two"]), r"row 2\) = 'two'"),
        (lambda: bw.normal([4, 4]), "all equal"),
        (lambda: bw.normal([1e-200, 2e-200], prior=NIG), "below the limit"),
        (lambda: bw.tank([3, 0]), "at least 1"),
        (lambda: bw.tank([3, 2.5]), "whole number"),
        (lambda: bw.tank([3]), "at least 2 serials"),
        (lambda: bw.tank([3, 60], prior={"upper": 50}), "above the prior's upper bound"),
        (lambda: bw.tank([3, 5], replacement=False).update([3]), "is a repeat"),
    ],
)
def test_bad_input_names_its_cause(make, message):
    with pytest.raises(ValueError, match=message):
        make()
