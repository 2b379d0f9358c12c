"""A user's draws, as their tools give them: correct ones are not blamed, and wrong ones are."""

import arviz as az
import numpy as np
import own_draws
import pandas as pd
import pytest
import sources
from scipy import signal, stats

import bothways as bw
from bothways.comparisons.checks.hidden_dependence import (
    excess_of_batches,
    excess_of_repeats,
    stride,
)
from bothways.comparisons.own.rounding import half_cells

COIN, NORMAL = bw.example("course-coin"), bw.example("course-normal")
DIE, TANK = bw.example("course-die"), bw.example("course-tank")
EDGE = bw.coin("H" * 10, prior=bw.Beta(0.5, 0.5))


def compare(problem, samples, **options):
    return bw.compare(problem, samples=samples, seed=0, **options)


def verdicts(problem, lots):
    return [compare(problem, samples).verdict for samples in lots]


def autoregressive(rho, shape, seed=0):
    noise = np.random.default_rng(seed).normal(size=(shape[0], shape[1] + 500))
    return signal.lfilter([np.sqrt(1 - rho**2)], [1, -rho], noise, axis=1)[:, 500:]


def chains(rho, shape, seed=0, shift=0.0):
    return stats.beta.ppf(stats.norm.cdf(autoregressive(rho, shape, seed) + shift), 12, 6)


def written(values, form):
    return np.char.mod(form, values).astype(float)


def table(theta, /, **names):
    draw, chain = np.divmod(np.arange(theta.size), len(theta))
    columns = pd.DataFrame({"draw": draw, "chain": chain, "theta": theta.T.ravel()})
    return columns.rename(columns=names)


def test_a_table_is_read_by_its_chain_and_draw_columns():
    theta = chains(0.8, (4, 2000))
    stacked = table(theta)
    for samples in (
        stacked,
        stacked.sample(frac=1, random_state=0),
        stacked.set_index(["chain", "draw"]),
        stacked.drop(columns="chain"),
        stacked.to_records(index=False),
        stacked.to_dict("list"),
        table(theta, chain=".chain", draw=".iteration", theta="θ"),
        [pd.DataFrame({"theta": chain}) for chain in theta],
        az.extract(az.from_dict({"posterior": {"theta": theta}}), keep_dataset=True),
        az.extract(az.from_dict({"posterior": {"theta": theta}})),
    ):
        report = compare(COIN, samples)
        assert report.verdict == "agree"
        np.testing.assert_array_equal(report.draws["theta"], theta)


def test_a_random_subset_from_arviz_is_put_back_in_order():
    theta = chains(0.95, (4, 4000))
    subset = az.extract(
        az.from_dict({"posterior": {"theta": theta}}), num_samples=8000, random_seed=0
    )
    assert compare(COIN, subset).sampler["ess"] < 1.5 * 16_000 * 0.05 / 1.95


@pytest.mark.parametrize("entry", ["p.{}", "p[{}]"])
def test_stans_files_with_vectors_and_divergences(tmp_path, entry):
    p, paths = DIE.posterior.sample(4000, 0).reshape(4, 1000, 6), []
    for i, chain in enumerate(p):
        columns = {"lp__": -1.0, "divergent__": (np.arange(1000) == 7) * (i == 2)}
        columns |= {entry.format(k + 1): chain[:, k] for k in (3, 0, 1, 2, 5, 4)}
        header, rows = pd.DataFrame(columns).to_csv(index=False, float_format="%g").split("\n", 1)
        paths.append(tmp_path / f"{i}.csv")
        paths[-1].write_text(f"# model = die\n{header}\n# Adaptation terminated\n{rows}# \n")
    report = compare(DIE, paths)
    assert (report.verdict, report.sampler["chains"], report.sampler["divergences"]) == (
        "agree",
        4,
        1,
    )
    np.testing.assert_allclose(report.draws["p"], p, rtol=2e-5)


def test_entries_are_matched_by_label():
    die = bw.die(counts={"red": 30, "green": 3, "blue": 12})
    p = pd.DataFrame(die.posterior.sample(4000, 0), columns=["p[red]", "p[green]", "p[blue]"])
    assert compare(die, p.sort_index(axis=1)).verdict == "agree"


@pytest.mark.parametrize(("rho", "walkers"), [(0.3, 4), (0.9, 4), (0.9, 32), (0.97, 50)])
def test_interleaved_chains_are_found(rho, walkers):
    z = autoregressive(rho, (walkers, 1000))
    assert stride(z.T.reshape(1, -1, 1)) == walkers
    assert stride(z.reshape(1, -1, 1)) == 1


def test_interleaved_chains_are_judged_as_chains():
    right = verdicts(COIN, (chains(0.9, (16, 1000), seed).T.ravel() for seed in range(20)))
    assert ("disagree" in right, right.count("agree") >= 17) == (False, True)
    assert compare(COIN, chains(0.9, (16, 1000), shift=0.3).T.ravel()).verdict == "disagree"


def test_long_batches_see_what_chains_share():
    z = autoregressive(0, (16, 4000))
    shared = 0.1 * autoregressive(0.9, (1, 4000), seed=1)
    assert excess_of_batches(z[..., None]) == 1
    seen = 1 + 0.01 * 18  # by each chain alone, at most
    assert excess_of_batches((z + shared)[..., None]) > 0.6 * (1 + 16 * 0.01 * 19) / seen


@pytest.mark.parametrize("problem", [COIN, TANK], ids=["coin", "tank"])
def test_repeats_are_told_from_chance(problem):
    exact, rng = problem.posterior, np.random.default_rng(0)
    draws, width = exact.sample(4000, rng)[None], 1.0 if exact.discrete else 1e-3
    draws = np.round(draws / width) * width
    assert excess_of_repeats(exact, draws - width, draws) == 1
    copies = rng.choice(draws[0, :1000], (1, 4000))  # each has 1 + 4 copies, on average
    assert excess_of_repeats(exact, copies - width, copies) == pytest.approx(5, rel=0.4)


@pytest.mark.parametrize(
    ("source", "name", "runs"),
    [
        ("emcee", "coin", 4),
        ("resampling", "coin", 20),
        ("resampling", "tank", 9),
        ("Metropolis", "coin", 9),
    ],
)
def test_a_short_study_of_other_samplers(source, name, runs):
    results = own_draws.verdicts(source, name, runs, seed=0)
    correct = [verdict for _, _, fault, verdict, _ in results if fault == "correct"]
    assert "disagree" not in correct
    assert correct.count("agree") >= runs / 2
    assert {v for _, _, fault, v, _ in results if fault == "0.5 sd too high"} <= {"disagree"}


def test_four_thousand_particles_are_never_blamed():
    rng = np.random.default_rng(0)
    lots = (sources.resample(COIN, 4000, 4000, rng) for _ in range(40))
    assert "disagree" not in verdicts(COIN, lots)


def test_a_walk_that_sticks_at_a_spike_is_not_blamed():
    assert "disagree" not in verdicts(EDGE, sources.metropolis(EDGE, 40, np.random.default_rng(0)))


def test_a_short_warm_up_that_was_left_in():
    theta = chains(0, (4, 1000))
    theta[:, :6] = np.geomspace(1e-4, [0.02, 0.03, 0.04, 0.05], 6).T
    report = compare(COIN, theta)
    assert (report.verdict, "warm-up" in report.summary) == ("inconclusive", True)


@pytest.mark.parametrize("form", ["%.6g", "%.4f", "%.3e"])
def test_rounded_draws_at_an_edge(form):
    lots = (written(stats.beta.rvs(10.5, 0.5, size=4000, random_state=i), form) for i in range(12))
    found = verdicts(EDGE, lots)
    assert ("disagree" in found, found.count("agree") >= 11) == (False, True)
    wrong = written(stats.beta.rvs(10.5, 0.7, size=4000, random_state=0), form)
    assert compare(EDGE, wrong).verdict == "disagree"


def test_the_cells_of_rounded_numbers():
    below, above = half_cells(np.array([1.0, 0.123456, 0.00123456]))
    np.testing.assert_allclose([below, above], [[5e-7, 5e-7, 5e-9], [5e-6, 5e-7, 5e-9]])
    np.testing.assert_allclose(half_cells(np.array([0, 0.001, 12.345])), 5e-4)
    assert half_cells(np.random.default_rng(0).random(9)) is None


def test_rounding_at_a_bound_and_through_a_function():
    uniform = bw.uniform(np.linspace(0.1, 2.3456741, 400))
    assert compare(uniform, written(uniform.posterior.sample(4000, 0), "%.6g")).verdict == "agree"
    mu, var = NORMAL.posterior.sample(4000, 0)
    assert compare(NORMAL, {"mu": mu.round(2), "sigma": np.sqrt(var).round(2)}).verdict == "agree"


@pytest.mark.parametrize("save", [lambda x: written(x, "%.6g"), np.float32], ids=["text", "single"])
def test_too_few_digits_settle_nothing(save):
    problem = bw.normal_mean([1e6 + 0.3], var=0.02 if save is np.float32 else 30)
    report = compare(problem, save(problem.posterior.sample(4000, 0)))
    assert (report.verdict, "too few digits" in report.summary) == ("inconclusive", True)


def test_draws_that_underflow():
    die = bw.die(counts=[0, 0, 0], prior={"alpha": 0.001})
    ours = die.posterior.sample(4000, 0)
    assert compare(die, ours).verdict == "agree"
    assert compare(die, np.where(ours < 1e-305, 0, ours)).verdict == "agree"
    assert compare(die, ours.astype(np.float32)).verdict != "disagree"
    rate = bw.poisson([0], prior=bw.Gamma(0.001, 1))
    assert compare(rate, np.random.default_rng(0).gamma(0.001, 0.5, 4000)).verdict == "agree"


@pytest.mark.parametrize("centre", [4.3, 40])
def test_a_failure_is_described_by_what_is_wrong(centre):
    problem = bw.normal_mean([2.0], var=1, prior=bw.Normal(0, 4))  # N(1.6, sd 0.894)
    report = compare(problem, np.random.default_rng(0).normal(centre, 0.09, 4000))
    assert report.summary.endswith("mu is too high, and spread too narrowly.")
    (spread,) = (check for check in report.checks if check.name == "spread")
    assert spread.estimate == pytest.approx(0.09 / 0.894, rel=0.1)


def test_the_entry_at_fault_is_named():
    problem = bw.mvnormal_mean([[0.0, 0, 0]], cov=1.0, names=["a", "b", "c"])
    mu = np.random.default_rng(0).normal([0, -0.5, 0], [1, 1, 1.3], (4000, 3))
    assert compare(problem, mu).summary.endswith("mu[b] is too low; mu[c] is spread too widely.")


def test_agreement_says_what_could_have_been_missed():
    report = compare(
        NORMAL, dict(zip(("mu", "var"), NORMAL.posterior.sample(1000, 0), strict=True))
    )
    assert report.verdict == "agree"
    assert 0.15 < report.resolution["mean_in_sds"] < 0.2  # five errors of 1/√1000, or a little more
    assert f"error below {report.resolution['mean_in_sds']:.2f} sd in a mean" in report.summary


def test_the_only_possible_match_is_made_with_a_note():
    theta, matrix = chains(0, (1, 4000))[0], np.column_stack(NORMAL.posterior.sample(4000, 0))
    for problem, samples, note in (
        (COIN, {"p": theta}, "theta is taken to be your p"),
        (NORMAL, matrix, "columns are taken to be mu, then var"),
        (NORMAL, {"m": matrix[:, 0], "σ²": matrix[:, 1]}, "mu is taken to be your m"),
    ):
        report = compare(problem, samples)
        assert (report.verdict, any(note in each for each in report.notes)) == ("agree", True)
    assert compare(COIN, theta[:, None]).verdict == "agree"
    assert compare(COIN, {"p": chains(0, (4, 1000), shift=0.4)}).verdict == "disagree"


def test_a_guess_that_would_blame_a_correct_sampler_is_refused():
    mu, var = NORMAL.posterior.sample(4000, 0)
    for samples, message in (
        (np.c_[var, mu], "more like var, and the reverse"),
        (np.c_[mu, np.sqrt(var)], "more like the square root of var"),
        ({"mu": mu, "tau": 1 / var}, "more like the reciprocal of var"),
        (pd.DataFrame({"mu": mu, "var": var, "weight": var}), "weighted draws"),
    ):
        with pytest.raises(ValueError, match=message):
            compare(NORMAL, samples)


def test_an_intercept_and_a_vector_of_slopes():
    rng = np.random.default_rng(0)
    problem = bw.regression(np.c_[np.ones(9), rng.normal(size=(9, 2))], rng.normal(size=9))
    coef, var = problem.posterior.sample(4000, 0)
    samples = {"a": coef[:, 0], "b": coef[:, 1:], "var": var}
    assert compare(problem, samples, parameters={"coef": ["a", "b"]}).verdict == "agree"


@pytest.mark.parametrize("share_moved", [1.0, 0.95], ids=["jittered", "mostly moved"])
def test_particles_that_were_resampled_and_then_moved(share_moved):
    """Each step keeps the posterior, and leaves a particle more or less near its copies."""
    rng, rho = np.random.default_rng(0), 1 - 5e-7 if share_moved == 1 else 0.95

    def particles():
        z = rng.choice(rng.normal(size=1000), 6000)
        step = rho * z + np.sqrt(1 - rho**2) * rng.normal(size=z.shape)
        z = np.where(rng.random(z.shape) < share_moved, step, z)
        return stats.beta.ppf(stats.norm.cdf(z), 12, 6)

    assert "disagree" not in verdicts(COIN, (particles() for _ in range(20)))


@pytest.mark.parametrize(("heads", "verdict"), [(7, "agree"), (6, "disagree")])
def test_draws_from_a_grid_approximation(heads, verdict):
    grid = np.linspace(0, 1, 1000)
    weights = stats.beta.pdf(grid, 5, 5) * stats.binom.pmf(heads, 8, grid)
    draws = np.random.default_rng(0).choice(grid, 10_000, p=weights / weights.sum())
    assert compare(COIN, draws).verdict == verdict
