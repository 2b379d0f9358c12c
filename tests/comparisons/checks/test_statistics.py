"""The statistics behind the verdict, against ArviZ and against series whose answers are known."""

import arviz as az
import numpy as np
import pytest
import verdicts
from scipy import signal, stats

import bothways as bw
from bothways.comparisons.checks.draws import rank
from bothways.comparisons.checks.series import Average, normal_scores, r_hat
from bothways.comparisons.engine.fit import Fit
from bothways.comparisons.engine.transport import from_normal
from bothways.comparisons.verdict.rules import FAILS, LENGTHS


def autoregressive(rho, shape, seed=0):
    noise = np.random.default_rng(seed).normal(size=shape)
    return signal.lfilter([np.sqrt(1 - rho**2)], [1, -rho], noise, axis=1)


@pytest.mark.parametrize("rho", [0.3, 0.6, 0.9])
def test_effective_size(rho):
    series = autoregressive(rho, (4, 20_000, 1))
    average = Average.of(series)
    (size,), (standard_error,) = average.size, np.sqrt(2 / average.dof)
    assert size == pytest.approx(80_000 * (1 - rho) / (1 + rho), rel=4 * standard_error)
    assert size == pytest.approx(az.ess(series[..., 0], method="mean"), rel=0.02)


def test_r_hat():
    series = autoregressive(0.5, (4, 500, 1)) + np.array([0, 0, 0, 1])[:, None, None]
    assert r_hat(normal_scores(series))[0] == pytest.approx(az.rhat(series[..., 0]), rel=1e-3)


@pytest.mark.parametrize(
    "distribution",
    [bw.Beta(3, 0.01), bw.Beta(1e-3, 1e-3), bw.Binomial(2, 0.3), bw.InverseGamma(0.002, 1)],
    ids=str,
)
def test_ranks_are_uniform_even_where_draws_pile_up(distribution):
    rng = np.random.default_rng(0)
    with np.errstate(all="ignore"):
        ranks = rank(distribution, distribution.sample(20_000, rng), rng)
    assert stats.kstest(ranks, "uniform").pvalue > 1e-3


def test_the_transport_maps_slopes_are_its_derivatives():
    problem = bw.coin("HHH", prior=bw.Beta(0.05, 0.05))
    recipe = problem.family.recipe
    arguments = recipe.arguments(problem.prior.to_dict(), problem.data.as_given())
    transport_map = Fit.of_recipe(recipe, problem.parameters, arguments).transport_map
    for z in np.linspace(-9, 9, 50):
        below, at, above = (
            from_normal(np.array([z + h]), *transport_map) for h in (-1e-6, 0, 1e-6)
        )
        assert (above[0] - below[0]) / 2e-6 == pytest.approx(at[1], rel=1e-5)
        assert np.log(above[1] / below[1]) / 2e-6 == pytest.approx(at[2], rel=1e-4, abs=1e-6)


def test_the_designed_false_alarm_rate():
    assert stats.binom.sf(1, len(LENGTHS), FAILS) < 1e-6


@pytest.mark.parametrize("name", ["coin", "normal"])
def test_a_short_false_alarm_study(name):
    results = verdicts.correct_problems(name, range(100))
    assert {verdict for _, _, verdict, *_ in results} == {"agree"}
    for sort, p_values in verdicts.by_sort(results).items():
        assert min(verdicts.excess(p_values, level) for level in (0.1, 0.01)) > 1e-4, sort


def test_a_short_power_study():
    results = verdicts.planted_faults("normal", range(10))
    missed = [fault for fault, _, caught in results if not caught]
    assert missed in ([], ["a sampler 5% too narrow"])
