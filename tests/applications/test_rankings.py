"""Sellers and films, from Python and from the command line."""

import csv
import io
import json

import numpy as np
import pytest
from scipy import integrate, optimize, stats

import bothways as bw
from bothways import applications as app
from bothways.cli import run

GOOD, ALL, NAMES = [10, 48, 186], [10, 50, 200], ["A", "B", "C"]


def test_lower_bound_favours_the_proven():
    ranking = app.rank_sellers(GOOD, ALL, NAMES, by="lower")
    assert [row["name"] for row in ranking.rows()] == ["C", "B", "A"]
    assert ranking.lower == pytest.approx(stats.beta.ppf(0.025, [11, 49, 187], [1, 3, 15]))


def test_ties_share_a_rank():
    assert app.rank_sellers([1, 5, 1, 0], [2, 5, 2, 9]).rank.tolist() == [2, 1, 2, 4]


@pytest.mark.parametrize(
    ("first", "second"),
    [((11, 1), (49, 3)), ((1, 1), (4e6, 1e6)), ((0.3, 2), (0.5, 0.5)), ((40, 0.2), (9, 0.3))],
)
def test_probability_greater_by_quadrature(first, second):
    x, y = stats.beta(*first[::-1]), stats.beta(*second[::-1])  # of 1 − X and 1 − Y
    expected = integrate.quad(lambda u: x.cdf(y.ppf(u)), 0, 1)[0]
    assert app.probability_greater(bw.Beta(*first), bw.Beta(*second)) == pytest.approx(expected)


def test_probability_greater_admits_what_floats_cannot_resolve():
    assert np.isnan(app.probability_greater(bw.Beta(1e-3, 2), bw.Beta(1e-3, 2)))


def test_fitted_beta_maximises_scipys_beta_binomial():
    rng = np.random.default_rng(0)
    trials = rng.integers(0, 40, 80)
    good = rng.binomial(trials, rng.beta(6, 2, 80))
    best = optimize.minimize(
        lambda t: -stats.betabinom.logpmf(good, trials, *np.exp(t)).sum(), [0, 0]
    )
    ranking = app.rank_sellers(good, trials, prior="fit")
    assert list(ranking.prior.values()) == pytest.approx(np.exp(best.x), rel=1e-3)
    assert "cannot tell" not in " ".join(ranking.notes)
    assert "cannot tell" in " ".join(app.rank_sellers(GOOD, ALL, prior="fit").notes)


def test_fitting_very_rare_successes():
    ranking = app.rank_sellers([1, 0, 3], [10**15, 10**14, 10**15], prior="fit")
    assert ranking.mean == pytest.approx([2e-15] * 3, rel=0.6, abs=0)


def test_films_recover_the_prior_that_made_them():
    rng = np.random.default_rng(0)
    votes, quality = np.exp(rng.uniform(0, 8, 5000)).astype(int), rng.normal(7, 0.4, 5000)
    ranking = app.rank_films(rng.normal(quality, 2 / np.sqrt(votes)), votes)
    assert ranking.prior == pytest.approx({"m": 25, "C": 7, "sd": 2}, rel=0.15)
    covered = (ranking.lower < quality) & (quality < ranking.upper)
    assert covered.mean() == pytest.approx(0.95, abs=0.015)


def test_films_with_a_given_prior():
    ranking = app.rank_films([9, 8, None], [4, 60, 0], NAMES, m=12, C=6, sd=2)
    assert ranking.score == pytest.approx([6.75, 23 / 3, 6])
    assert ranking.beats("A", "B") == pytest.approx(
        stats.norm.sf(11 / 12, 0, (1 / 4 + 1 / 18) ** 0.5)
    )
    assert ranking.to_dict()["ranking"][-1]["ml"] is None


@pytest.mark.parametrize(
    ("ratings", "votes"), [([9, 7, 8], [5, 5, 5]), ([8, 8], [1, 9]), ([8], [5])]
)
def test_films_that_determine_no_prior_get_no_intervals(ratings, votes):
    ranking = app.rank_films(ratings, votes)
    assert ranking.to_dict()["prior"] == {"m": 5, "C": pytest.approx(8), "sd": None}
    assert np.isnan(ranking.lower).all()
    assert "median" in repr(ranking)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: app.rank_sellers([3, 9], [5, 8]), r"row 2\) = 9 is more than"),
        (lambda: app.rank_sellers([3, 9], [9, 9, 9]), "2 successes but 3 trials"),
        (lambda: app.rank_sellers([], []), "empty"),
        (lambda: app.rank_sellers(GOOD, ALL, ["A"]), "each of the 3"),
        (lambda: app.rank_sellers([3, 4], [3, 4], prior="fit"), "give a prior"),
        (lambda: app.rank_sellers(GOOD, ALL, ["A", "A", "B"]).beats("A", "B"), "2 rows are named"),
        (lambda: app.rank_sellers(GOOD, ALL, NAMES).beats("A", "Z"), "unknown name 'Z'"),
        (lambda: app.rank_films([np.nan, 3], [1, 1]), "missing"),
        (lambda: app.rank_films([0, 0], [0, 0]), "no film has a vote"),
        (lambda: app.rank_films([4, 3], [1, 1], by="lower"), "give sd"),
        (lambda: app.rank_films([4, 3], [1, 1], m=-1), "must be positive"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@pytest.fixture
def rank(tmp_path, capsys):
    def command(text, *arguments):
        (tmp_path / "votes.csv").write_text(text, encoding="utf-8")
        status = run(["rank", str(tmp_path / "votes.csv"), *arguments])
        return status, *capsys.readouterr()

    return command


@pytest.mark.parametrize(
    ("text", "arguments"),
    [
        ("seller,positive,total\nA,10,10\nNone,48,50\nC,186,200\n", ""),
        ("Down;Up;Shop\r\n0;10;A\r\n2;48;None\r\n14;186;C\r\n", ""),
        ("id,x,y,z\n1,A,10,10\n2,None,48,50\n3,C,186,200\n", "--successes y --trials z"),
        ("A,10,10\nNone,48,50\nC,186,200\n", "--successes 2 --trials 3"),
    ],
)
def test_command_finds_the_sellers(rank, text, arguments):
    status, out, _ = rank(text, "--json", *arguments.split())
    means = {row["name"]: row["mean"] for row in json.loads(out)["ranking"]}
    assert (status, list(means)) == (0, ["None", "C", "A"])
    assert means == pytest.approx({"A": 11 / 12, "None": 49 / 52, "C": 187 / 202})


def test_command_ranks_films_and_keeps_names_as_text(rank):
    text = 'film,stars,rating,votes\n=1+1,5,4.8,10\n"[red]B, too",4,4,30\nNew,,N/A,0\n'
    status, out, _ = rank(text, "--prior", "m=10,C=3", "--csv")
    rows = {row["name"]: float(row["mean"]) for row in csv.DictReader(io.StringIO(out))}
    assert (status, rows) == (0, pytest.approx({"'=1+1": 3.9, "[red]B, too": 3.75, "New": 3}))
    assert "[red]B, too" in rank(text)[1]


@pytest.mark.parametrize(
    ("text", "arguments", "message"),
    [
        ("name,x,y\nA,1,2\n", "", "which columns"),
        ("name,good,rating,votes\nA,1,2,3\n", "", "which columns"),
        ("name,good,total\nA,1,2\n", "--successes god", "Did you mean 'good'"),
        ("name,good,bad\nA,1,-1\n", "", "failures (row 1) = -1"),
        ("name,rating,votes\nA,,2\nB,3,1\n", "", "line 2"),
        ("name,rating,votes\nA,1,2\n", "--prior a=1", "unknown prior key 'a'"),
        ("name,rating,votes\nA,1,2\n", "--hierarchical", "sellers only"),
    ],
)
def test_command_refuses(rank, text, arguments, message):
    status, out, err = rank(text, *arguments.split())
    assert (status, out) == (2, "")
    assert message in err
