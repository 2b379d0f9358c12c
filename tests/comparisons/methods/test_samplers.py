"""PyMC's plain samplers against the exact answer."""

import json

import numpy as np
import pytest
from scipy import stats

import bothways as bw
from bothways.cli import run
from bothways.comparisons.catalog import find_family
from bothways.comparisons.checks.exact import Exact
from bothways.comparisons.methods.misses import largest_miss
from bothways.comparisons.simulation import random_problem

COIN = bw.coin("HHTHHHHH", prior=bw.Beta(5, 5))


@pytest.fixture(scope="module")
def several():
    return bw.compare(COIN, sampler=["metropolis", "slice", "smc"], seed=1)


@pytest.mark.parametrize(
    ("name", "method"), [("metropolis", "Metropolis"), ("slice", "Slice"), ("smc", "sample_smc")]
)
def test_each_sampler_agrees_and_is_named(several, name, method):
    report = several.reports[name]
    assert report.verdict == "agree"
    assert report.draws["theta"].mean() == pytest.approx(12 / 18, abs=0.02)
    assert method in report.sampler["method"]
    assert not report.sampler["steps"]
    assert report.sampler["ess_per_second"] == report.sampler["ess"] / report.sampler["seconds"]
    assert "a second" in repr(report)
    assert "our" not in repr(report).split()
    assert "Your" not in repr(report)


def test_side_by_side(several):
    saved = json.loads(json.dumps(several.to_dict(), allow_nan=False))
    assert list(saved["samplers"]) == ["metropolis", "slice", "smc"]
    assert saved["verdict"] == "agree"
    assert repr(several).count("4 × ") == 3
    assert len(several.plot().axes) == 6


def test_the_same_seed_gives_the_same_draws(several):
    alone = bw.compare(COIN, sampler="slice", seed=1)
    assert np.array_equal(alone.draws["theta"], several.reports["slice"].draws["theta"])


def test_plain_nuts_misses_a_spiked_beta_and_the_derivation_is_not_blamed():
    report = bw.compare(bw.coin("", prior=bw.Beta(0.01, 0.01)), sampler="pymc", seed=1)
    assert "NUTS" in report.sampler["method"]
    assert (report.verdict, report.fault) in [("disagree", "sampler"), ("inconclusive", None)]
    assert "of theta" in report.summary
    assert "the derivation is not in doubt" in report.summary


def test_the_largest_miss_names_the_tail():
    draws = stats.beta(12, 6).ppf(np.linspace(0.05, 1, 4000, endpoint=False)[None] + 1e-9)
    said = largest_miss(Exact.of(COIN), {"theta": draws})
    edge = stats.beta(12, 6).ppf(0.05)
    assert said == f"The exact lowest 5% of theta, from {edge:.3g} down, has 0.0% of the draws."


def test_a_stated_model_on_the_command_line(tmp_path, capsys):
    file = tmp_path / "rate.toml"
    file.write_text('model = "lam ~ Gamma(2, 3); x[i] ~ Poisson(lam)"\ndata = {x = [3, 5, 2]}')
    assert run(["compare", str(file), "--sampler", "slice", "--seed", "1", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["sampler"]["name"] == "slice"


@pytest.mark.parametrize(
    ("problem", "keys", "message"),
    [
        (COIN, {"sampler": "gibbs"}, "unknown sampler"),
        (COIN, {"sampler": []}, "or a list of them"),
        (COIN, {"sampler": print}, "go in samples="),
        (COIN, {"sampler": "pymc", "samples": np.ones(9)}, "not both"),
        (bw.example("course-tank"), {"sampler": "slice"}, "theta is discrete"),
        (bw.normal([1, 2, 4]), {"sampler": "smc"}, "improper"),
        (bw.tank([5, 9]), {"sampler": ["slice", "smc"]}, "discrete.*improper"),
    ],
    ids=["unknown", "empty", "function", "samples", "discrete", "improper", "all unsuitable"],
)
def test_refusals(problem, keys, message):
    with pytest.raises(ValueError, match=message):
        bw.compare(problem, **keys)


def test_smc_gives_back_the_prior_when_no_vector_has_been_observed():
    problem = random_problem(find_family("mvnormal-mean"), 0, np.random.default_rng(0), 1.0)
    assert bw.compare(problem, sampler="smc", seed=1).verdict == "agree"
