"""The Bayes classifier both ways: with Student t densities, and with densities from MCMC draws."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import stats
from scipy.special import logsumexp, softmax

import bothways as bw
from bothways.applications.agreement import read_draws, verdict_line
from bothways.applications.arguments import read_features
from bothways.applications.classification.classifier import BayesRule
from bothways.applications.results import Result, standard_error
from bothways.closed_form.types import Array
from bothways.closed_form.validate import choose_seed
from bothways.comparisons.checks.arrays import Draws
from bothways.comparisons.verdict.worst import worst
from bothways.display.page import Page, Table, Text
from bothways.display.solution import notes
from bothways.progress import waiting

MAX_PROBLEMS = 40
MAX_POINTS = 20_000
BATCHES = 10
"""For each chain. Their means are nearly independent, which gives the Monte Carlo error."""
MIN_CONTRIBUTORS = 100
"""Far out, a few draws carry a whole average, and its error cannot be estimated."""
LIMIT = 5
"""In standard errors. Only a point at which the decisions differ is tested."""

OUTCOMES = (
    "same decision",
    "within Monte Carlo error of a tie",
    "beyond the draws",
    "contradicted",
)


@dataclass(frozen=True, eq=False, repr=False)
class Decisions(Result):
    """An entry for each point of `x`; in the log joints and their error, one for each class."""

    verdict: str
    x: Array
    exact: Array
    sampled: Array
    outcome: Array
    """One of OUTCOMES."""
    exact_log_joint: Array
    sampled_log_joint: Array
    error: Array
    reports: list[Any]
    """The `compare` of each class, feature by feature."""
    seed: int
    notes: tuple[str, ...]

    def page(self) -> Page:
        rows = [(outcome, f"{np.sum(self.outcome == outcome):,}") for outcome in OUTCOMES]
        return [
            Text("Decisions from the closed form and from MCMC", "heading"),
            Table(("outcome", "points"), [*rows]),
            verdict_line(self.verdict, self.seed),
            *notes(self.notes),
        ]


@waiting("comparing the classifiers")
def compare_classifier(
    classifier: Any, x: Any = None, *, seed: int | None = None, draws: int = 1000
) -> Decisions:
    """Check that class densities averaged over PyMC's draws decide as the Student t ones do.

    `classifier` is a BayesRule or a fitted BayesClassifier, with the method "bayes". `x` has the
    points to decide; by default, 1,000 that are typical of the classes.
    """
    rule = getattr(classifier, "rule_", classifier)
    if not isinstance(rule, BayesRule) or rule.method != "bayes":
        raise ValueError('this takes a fitted classifier whose method is "bayes"')
    seed, draws = choose_seed(seed), read_draws(draws)
    rng = np.random.default_rng(seed)
    x = _typical_points(rule, rng) if x is None else read_features(x, len(rule.used), rule.names)
    if not 0 < len(x) <= MAX_POINTS:
        raise ValueError(f"x has {len(x):,} points, but must have from 1 to {MAX_POINTS:,}")
    if not 0 < (size := len(rule.classes) * rule.used.sum()) <= MAX_PROBLEMS:
        raise ValueError(f"classes × varying features is {size}, but must be 1 to {MAX_PROBLEMS}")

    shape = (len(x), len(rule.classes))
    sampled, variance = np.log(rule.shares) + np.zeros(shape), np.zeros(shape)
    reached, reports, remarks = np.ones(shape, dtype=bool), [], []
    for k, label in enumerate(rule.classes):
        for problem, column in zip(_by_feature(rule, k), x[:, rule.used].T, strict=True):
            report = bw.compare(problem, seed=int(rng.integers(2**31)), draws=draws)
            reports.append(report)
            if report.verdict != "agree":
                remarks.append(
                    f"The comparison for class {str(label)!r} ends as: {report.verdict}."
                )
            log_density, error, contributors = average_density(report.draws, column)
            sampled[:, k] += log_density
            variance[:, k] += error**2
            reached[:, k] &= contributors >= MIN_CONTRIBUTORS

    exact, errors = rule.log_joint(x), np.sqrt(variance)
    outcome = sort_out(exact, sampled, errors, reached)
    verdicts = [report.verdict for report in reports]
    if "contradicted" in outcome:
        verdicts.append("disagree" if worst(verdicts) == "agree" else "inconclusive")
    if "beyond the draws" in outcome:
        verdicts.append("inconclusive")
        remarks.append(
            "Some decisions differ so far out in a tail that the draws cannot judge them."
        )
    ours, theirs = (rule.classes[joint.argmax(axis=1)] for joint in (exact, sampled))
    by_point = x, ours, theirs, outcome, exact, sampled, errors
    return Decisions(worst(verdicts), *by_point, reports, seed, tuple(remarks))


def average_density(posterior: Draws, x: Array) -> Array:
    """The log of the Normal density averaged over draws, its error, and how many draws matter."""
    mu, sd = posterior["mu"].ravel(), np.sqrt(posterior["var"].ravel())
    edges = np.linspace(0, len(mu), BATCHES * posterior["mu"].shape[0] + 1).astype(int)
    parts = []
    for block in np.array_split(x, min(len(x) * len(mu) // 2**18 + 1, len(x))):
        logs = stats.norm.logpdf(block, mu[:, None], sd[:, None])
        shares = softmax(logs, axis=0)
        batches = np.add.reduceat(shares, edges[:-1]) * (len(mu) / np.diff(edges))[:, None]
        log_mean = logsumexp(logs, axis=0) - np.log(len(mu))
        parts.append([log_mean, standard_error(batches), 1 / np.sum(shares**2, axis=0)])
    return np.concatenate(parts, axis=1)


def sort_out(exact: Array, sampled: Array, errors: Array, reached: Array) -> Array:
    """For each point, whether the two winners are the same and, if not, why not."""
    points = np.arange(len(exact))
    ours, theirs = (points, exact.argmax(axis=1)), (points, sampled.argmax(axis=1))
    gap = (exact - sampled)[ours] - (exact - sampled)[theirs]
    judged = reached[ours] & reached[theirs]
    close = gap <= LIMIT * np.hypot(errors[ours], errors[theirs])
    return np.select([ours[1] == theirs[1], judged & close, ~judged], OUTCOMES[:3], OUTCOMES[3])


def _by_feature(rule: BayesRule, k: int) -> list[Any]:
    sample, prior = rule.samples[k], rule.priors[k].to_dict()
    columns = np.broadcast_arrays(sample.mean, sample.sd, *prior.values())
    return [
        bw.normal(n=sample.n, mean=mean, sd=sd, prior=dict(zip(prior, fields, strict=True)))
        for mean, sd, *fields in np.transpose(columns).tolist()
    ]


def _typical_points(rule: BayesRule, rng: np.random.Generator) -> Array:
    levels = rng.uniform(0.01, 0.99, (max(1000 // len(rule.classes), 1), rule.used.sum()))
    points = np.zeros((len(rule.classes) * len(levels), len(rule.used)))
    points[:, rule.used] = np.concatenate([p.predictive().quantile(levels) for p in rule.problems])
    return points[points[:, 0].argsort()]
