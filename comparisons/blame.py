"""Say what a set of checks means, and which side is at fault."""

import numpy as np

from bothways.closed_form.special import quiet
from bothways.comparisons.checks.check import Check
from bothways.comparisons.checks.density import MIN_POINTS, Probes
from bothways.comparisons.checks.exact import Exact
from bothways.comparisons.engine.target import Target

_WORDS = {
    "density": "the posterior density",
    "evidence": "the evidence",
    "map": "the MAP",
    "mean": "the mean",
    "distribution": "the shape of the draws",
    "predictive": "the predictive",
}
_SURE = 5
"""An error of this many standard errors is caught nearly every time."""


def agreement(checks: list[Check], who: str) -> str:
    passed = sum(check.verdict == "agree" for check in checks)
    return f"{who} and the closed form give the same answer in all {passed} checks."


def disagreement(
    checks: list[Check], own_part: str | None, own_draws: bool, in_catalog: bool
) -> tuple[str, str]:
    """The side at fault, and a sentence. `own_part` is the suspect part of a user's model."""
    failed = [check for check in checks if check.verdict == "disagree"]
    kinds = {check.kind for check in failed}
    if "density" in kinds and own_part:
        part = "" if own_part == "model" else f" The difference is in its {own_part}."
        return own_part, f"Your model and the closed form describe different posteriors.{part}"
    if "density" in kinds:
        return "derivation", (
            "The closed form is not the posterior of this model: their log densities differ by "
            "more than a constant. No draws are involved in that, so the sampler is not at fault."
        )
    if formulas := {check.kind for check in failed if check.p_value is None}:
        names = " and ".join(words for kind, words in _WORDS.items() if kind in formulas)
        return "derivation", f"The posterior is right, but the closed form for {names} is not."
    densities_match = any(c.kind == "density" and c.verdict == "agree" for c in checks)
    draws_fit = all(c.verdict == "agree" for c in checks if c.kind == "distribution")
    if draws_fit and not own_draws:
        names = " and ".join(words for kind, words in _WORDS.items() if kind in kinds)
        return "derivation", f"The draws fit the posterior, but not the closed form for {names}."
    symptom = _symptom(failed)
    if densities_match or (own_draws and in_catalog):
        whose = "Your" if own_draws else "The"
        return "sampler", f"{whose} sampler is at fault. Its draws miss the posterior: {symptom}."
    if own_part:
        return own_part, f"Your model's draws miss the exact posterior: {symptom}."
    return "unknown", f"The draws miss your closed form: {symptom}. Either may be at fault."


def _symptom(failed: list[Check]) -> str:
    def direction(check: Check, above: str, below: str) -> str:
        z = np.ravel(np.nan_to_num((check.estimate - check.exact) / check.error))
        return above if z[np.abs(z).argmax()] > 0 else below

    symptoms = {}
    for check in failed:
        if check.name == "support":
            return "some of them are impossible values"
        if check.kind == "mean":
            symptoms[check.name] = f"{check.name} is too {direction(check, 'high', 'low')}"
        elif check.kind == "distribution" and check.name.startswith("spread"):
            symptoms["spread"] = f"they are spread too {direction(check, 'widely', 'narrowly')}"
    if symptoms:
        return ", and ".join(symptoms.values())
    if any(check.name.startswith("CDF") and check.kind == "distribution" for check in failed):
        return "their distribution has the wrong shape"
    if any(check.name == "dependence" for check in failed):
        return "each parameter looks right alone, but they depend on each other wrongly"
    return "they predict new data wrongly"


@quiet
def faulty_part(exact: Exact, probes: Probes, target: Target) -> str:
    """Whether a user's model has the wrong prior or the wrong likelihood, if that can be told."""
    problem, usable = exact.problem, probes.usable
    if problem is None or usable.sum() < MIN_POINTS:
        return "model"
    values = [probes.draws[name] for name in exact.names]
    log_prior, log_likelihood, _ = target.terms(probes.point)

    def differs(gaps: np.ndarray) -> bool:
        return not np.all(
            np.abs(gaps - np.median(gaps[usable]))[usable] <= 1e-9 + 8 * probes.tolerance[usable]
        )

    ruled_out = probes.one_sided
    exact_prior = problem.prior.logpdf(*values)
    prior = differs(log_prior - exact_prior) or np.any(
        (np.isneginf(log_prior) != np.isneginf(exact_prior))[ruled_out]
    )
    likelihood = differs(log_likelihood - problem.log_likelihood(*values))
    # A Potential may belong to either, and is counted with the prior.
    if prior and not likelihood:
        return "prior"
    return "likelihood" if likelihood and not prior else "model"


def resolution(checks: list[Check], exact: Exact, rounding: float) -> dict[str, float]:
    """The smallest errors that the run would have caught: absolute, in sds, and relative."""
    found = {"log_density": rounding}
    for key, kind in (("map_in_sds", "map"), ("mean_in_sds", "mean")):
        with np.errstate(all="ignore"):
            sizes = [
                np.ravel(c.error / exact.marginals[c.name].sd()) for c in checks if c.kind == kind
            ]
        known = [size for size in np.concatenate([[], *sizes]) if 0 < size < np.inf]
        found[key] = float(np.median(known)) * (_SURE if kind == "mean" else 1) if known else np.nan
    spreads = (_SURE * check.error for check in checks if check.name == "spread")
    return found | {"spread": next(spreads, np.nan)}
