"""Simulation-based calibration (Cook, Gelman and Rubin 2006; Talts et al. 2018).

Draw parameters from the prior and data from the model. The true parameters are then one more draw
from the posterior, so their rank among its draws is uniform. That alone would pass a model that
ignores its data, so the log likelihood is ranked as well (Modrák et al. 2023).
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import ndtri
from scipy.stats import binom

from bothways.closed_form.distributions import Distribution
from bothways.closed_form.types import Array
from bothways.comparisons.catalog import Family
from bothways.comparisons.checks.arrays import Draws, pooled
from bothways.comparisons.checks.check import Verdict
from bothways.comparisons.checks.exact import Exact
from bothways.comparisons.engine.fit import Fit
from bothways.comparisons.engine.samplers import TransportedSampler
from bothways.comparisons.plain import plain
from bothways.comparisons.problem import Problem
from bothways.comparisons.simulation import simulate
from bothways.progress import interrupt_handled

SIDES = ("closed form", "PyMC")
LOG_LIKELIHOOD = "log likelihood"

DRAWS, THIN = 99, 4
"""Ranks are uniform only among independent draws, so the chain is thinned."""
ENTRIES = 6
"""In a long vector, only the first few entries are ranked."""

LEVEL = 1e-3
"""How often any correct ECDF leaves its band. `disagree` needs that twice, on fresh fits."""
GRID = np.linspace(0.025, 0.975, 39)
MIN_FITS = 100
MAX_TROUBLED_SHARE = 0.01

type Ranks = dict[str, dict[str, Array]]

type Round = tuple[dict[str, dict[str, float]], bool]
"""The ranks from one simulated data set, by side and quantity; and whether the sampler diverged."""

type Rounds = Callable[[np.random.Generator], Round | None]
"""None stands for data that could not be fitted at all."""


@dataclass(frozen=True, eq=False, repr=False)
class Calibration:
    family: str | None
    prior: Distribution | str
    """For a stated model, which has no family: all of its lines."""
    observations: int
    seed: int
    fits: int
    ranks: Ranks
    """By side and quantity: the rank of the truth in each fit, in (0, 1)."""
    band: tuple[Array, Array, Array]
    """A grid, and the lowest and highest ECDF there. It holds for all the ECDFs at once."""
    readings: dict[str, dict[str, str]]
    """By side and quantity: calibrated, biased high, too narrow, …"""
    verdict: Verdict
    summary: str
    interrupted: bool = False

    def to_dict(self) -> dict[str, Any]:
        ecdfs = {side: {q: ecdf(r) for q, r in each.items()} for side, each in self.ranks.items()}
        band = dict(zip(("grid", "low", "high"), self.band, strict=True))
        shown = {key: value for key, value in vars(self).items() if key != "ranks"}
        result: dict[str, Any] = plain(shown | {"band": band, "ecdf": ecdfs})
        return result


@dataclass(frozen=True)
class Batch:
    ranks: Ranks
    fits: int
    troubled: int
    interrupted: bool

    @property
    def band(self) -> tuple[Array, Array, Array]:
        """Exact binomial limits, with Bonferroni's correction over every point of every ECDF."""
        tail = LEVEL / 2 / len(GRID) / max(sum(map(len, self.ranks.values())), 1)
        n = max(self.fits, 1)
        return GRID, binom.ppf(tail, n, GRID) / n, binom.isf(tail, n, GRID) / n

    @property
    def outside(self) -> set[tuple[str, str]]:
        _, low, high = self.band
        return {
            (side, quantity)
            for side, each in self.ranks.items()
            for quantity, ranks in each.items()
            if np.any((ecdf(ranks) < low) | (ecdf(ranks) > high))
        }


def calibrate(
    rounds: Rounds,
    family: str | None,
    prior: Distribution | str,
    fits: int,
    observations: int,
    seed: int,
    advance: Callable[[], None],
) -> Calibration:
    rng = np.random.default_rng(seed)
    batch = _batch(rounds, fits, rng, advance)
    failed = batch.outside
    if failed and not batch.interrupted and fits >= MIN_FITS:
        batch = _batch(rounds, fits, rng, advance)
        failed &= batch.outside
    readings = {
        side: {
            q: _reading(q, r) if (side, q) in batch.outside else "calibrated"
            for q, r in each.items()
        }
        for side, each in batch.ranks.items()
    }
    verdict, summary = _conclude(batch, failed, readings)
    return Calibration(
        family,
        prior,
        observations,
        seed,
        batch.fits,
        batch.ranks,
        batch.band,
        readings,
        verdict,
        summary,
        batch.interrupted,
    )


def ecdf(ranks: Array) -> Array:
    return np.searchsorted(np.sort(ranks), GRID, side="right") / len(ranks)


def _conclude(
    batch: Batch, failed: set[tuple[str, str]], readings: dict[str, dict[str, str]]
) -> tuple[Verdict, str]:
    if batch.interrupted:
        return "inconclusive", f"The run was stopped after {batch.fits:,} fits."
    if batch.fits < MIN_FITS:
        return "inconclusive", f"{batch.fits} fits are too few to tell: use at least {MIN_FITS}."
    troubled = batch.troubled > MAX_TROUBLED_SHARE * batch.fits
    if failed := {(side, q) for side, q in failed if not (troubled and side == "PyMC")}:
        faults = "; ".join(f"{side}, {q}: {readings[side][q]}" for side, q in sorted(failed))
        return "disagree", f"The ranks are not uniform, in two separate runs ({faults})."
    if troubled:
        return (
            "inconclusive",
            f"The sampler diverged in {batch.troubled:,} fits. Try a less vague prior.",
        )
    if batch.outside:
        return (
            "inconclusive",
            "Some ranks left their band, but not the same ones twice. Try more fits.",
        )
    return "agree", "Both sides are calibrated: the truth is ranked uniformly among their draws."


def _reading(quantity: str, ranks: Array) -> str:
    """What the ranks say about the posterior: a truth that ranks low means draws that are high."""
    scores = ndtri(ranks)
    bias, spread = scores.mean(), np.log(scores.std()) * np.sqrt(2)  # now with equal errors
    if max(abs(bias), abs(spread)) * np.sqrt(len(ranks)) < 3:
        return "the wrong shape"
    if quantity == LOG_LIKELIHOOD and abs(bias) > abs(spread):
        return "fits the data too loosely" if bias > 0 else "fits the data too closely"
    if abs(bias) > abs(spread):
        return "biased low" if bias > 0 else "biased high"
    return "too narrow" if spread > 0 else "too wide"


def _batch(
    rounds: Rounds, fits: int, rng: np.random.Generator, advance: Callable[[], None]
) -> Batch:
    rows: list[dict[str, dict[str, float]]] = []
    troubled, unfitted, interrupted = 0, 0, False
    try:
        while len(rows) < fits:
            # Leaving out data for what they are, and not for their ranks, keeps the ranks uniform.
            if (found := rounds(rng)) is None:
                if (unfitted := unfitted + 1) > 10 + len(rows):
                    raise ValueError(
                        "most of the data that this prior gives are too extreme to be fitted. "
                        "Calibrate with a less vague prior"
                    )
                continue
            rows.append(found[0])
            troubled += found[1]
            advance()
    except KeyboardInterrupt:
        interrupt_handled()
        interrupted = True
    ranks = {
        side: {
            quantity: np.array([row[side][quantity] for row in rows]) for quantity in rows[0][side]
        }
        for side in (SIDES if rows else ())
    }
    return Batch(ranks, len(rows), troubled, interrupted)


def family_round(
    family: Family, prior: Distribution, observations: int, rng: np.random.Generator
) -> Round:
    problem, values = simulate(family, prior, observations, rng)
    exact = Exact(problem.parameters, problem.posterior)
    drawn = exact.sample(DRAWS, rng)
    fit = Fit.of_recipe(problem.family.recipe, exact.names, problem.model_arguments())
    run = TransportedSampler(fit, "NUTS")(DRAWS * THIN, 1, rng)
    sampled = {name: draws[::THIN] for name, draws in pooled(run.draws).items()}
    diverged = bool(fit.cliff or run.statistics["diverging"].mean() > 0.01)
    return ranked(problem, exact, values, drawn, sampled, rng), diverged


def ranked(
    problem: Problem,
    exact: Exact,
    truth: list[Array],
    drawn: Draws,
    sampled: Draws,
    rng: np.random.Generator,
) -> dict[str, dict[str, float]]:
    """Both by the exact likelihood, since by its own a model that ignores its data would pass."""

    def ranks(draws: Draws) -> dict[str, float]:
        pairs = zip(exact.names, truth, strict=True)
        draws = exact.wrap({name: np.concatenate([[true], draws[name]]) for name, true in pairs})
        return _ranks(draws, problem.log_likelihood(*draws.values()), rng)

    return dict(zip(SIDES, map(ranks, (drawn, sampled)), strict=True))


def _ranks(draws: Draws, log_likelihood: Array, rng: np.random.Generator) -> dict[str, float]:
    """The rank of the first draw among all, with ties broken at random."""
    quantities = {}
    for name, values in draws.items():
        indices = [i for i in np.ndindex(values.shape[1:]) if i == tuple(sorted(i))][:ENTRIES]
        for i in indices:
            quantities[f"{name}{[k + 1 for k in i] or ''}"] = values[:, *i]
    quantities[LOG_LIKELIHOOD] = np.broadcast_to(log_likelihood, DRAWS + 1)
    table = np.array(list(quantities.values()), dtype=float)
    with np.errstate(invalid="ignore"):  # equal but for rounding is a tie
        tied = (table == table[:, :1]) | (
            np.abs(table - table[:, :1]) < 1e-14 * np.abs(table[:, :1])
        )
    below = ((table < table[:, :1]) & ~tied).sum(axis=1)
    ranks = (below + rng.random(len(table)) * tied.sum(axis=1)) / (DRAWS + 1)
    return dict(zip(quantities, ranks.clip(1e-9, 1 - 1e-9), strict=True))
