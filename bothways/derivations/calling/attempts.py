"""Is an answer right? Only as many digits are asked for as the problem itself determines."""

from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from bothways.closed_form.validate import Values
from bothways.derivations.calling.answers import Answer
from bothways.derivations.calling.derivation import Derivation
from bothways.derivations.cases.case import ESTIMATES, Case, Outputs

JITTER = 2e-13
"""A thousand roundings. What so small a change of the inputs can do is no fault of a formula."""


@dataclass(frozen=True)
class Trial:
    case: Case
    answer: Answer
    errors: dict[str, float]
    """The relative error of each output that is not right; `inf` if it is no number at all."""
    judged: bool
    """False where the quantity does not exist, so that no answer could be wrong."""

    @property
    def error(self) -> float:
        return max(self.errors.values(), default=0.0)

    @property
    def broke(self) -> bool:
        """Whether the arithmetic gave way, as opposed to giving another number."""
        return self.error == np.inf or (bool(self.errors) and self.answer.out_of_range)


def judge(derivation: Derivation, case: Case) -> Trial:
    quantity = derivation.quantity
    right, answer = case.right(quantity), derivation.answer(case)
    exists = case.has(quantity)
    if not exists and quantity in ("ml", "map"):  # a maximum is joint: it has all parts or none
        return Trial(case, answer, {}, judged=False)
    if answer.error is not None:
        judged = exists and not _at_edge(case, quantity)
        return Trial(case, answer, dict.fromkeys(right, np.inf) if judged else {}, judged)
    errors: dict[str, float] = {}
    judged = False
    for name, yours in answer.values.items():
        if (error := _error(case, quantity, name, yours)) is not None:
            judged = True
            errors |= {name: error} if error else {}
    return Trial(case, answer, errors, judged)


def _error(case: Case, quantity: str, name: str, yours: Values) -> float | None:
    """0 if it is right, and None if there is nothing to judge."""
    right = case.right(quantity)[name]
    gap = np.abs(yours - right)
    tolerance = case.tolerance
    if (gap < tolerance * np.abs(right)).all():
        return 0.0
    exists = np.isfinite(right)
    if not exists.any():
        return None
    if not np.isfinite(yours[exists]).all():
        return None if _at_edge(case, quantity) else np.inf
    largest = np.abs(right[exists]).max()
    if quantity == "predictive":
        size = np.maximum(right, 1e-4 * largest)
    else:
        size = np.maximum(
            largest, 1 if quantity == "log_evidence" else 1e-3 * min(case.scale, 1) ** 2
        )
    error = float(np.max((gap / size)[exists]))
    if error <= tolerance or _as_good(case, quantity, name, yours):
        return 0.0
    if (error < 1e-5 or case.kind != "ordinary") and np.all(
        (gap <= tolerance * size + _play(case, quantity)[name])[exists]
    ):
        return 0.0
    # Exactly 0 is what is left of x/∞, or of a long product.
    if case.kind == "large" and np.any((yours == 0) & (right != 0)):
        return np.inf
    return np.inf if quantity == "predictive" and not yours.any() else error


def _as_good(case: Case, quantity: str, name: str, yours: Values) -> bool:
    """Another right answer: the same angle by another name, or a tie between whole numbers."""
    problem, right = case.problem, case.right(quantity)[name]
    if quantity not in (*ESTIMATES, "posterior") or name not in (*problem.parameters, "mu0"):
        return False
    belief = problem.posterior
    if belief.discrete and quantity in ("map", "ml") and yours % 1 == 0:
        height = belief.logpdf if quantity == "map" else problem.log_likelihood
        return bool(abs(height(yours) - height(right)) < 1e-13)
    turned = np.abs(belief.wrap(yours) - belief.wrap(right))
    return bool(np.all(turned < 1e-7) and np.all(np.abs(yours - right) > 1))


def _at_edge(case: Case, quantity: str) -> bool:
    """A variance of 0, or a chance of 0 or 1: some books say that there is no estimate there."""
    if quantity not in ESTIMATES or case.kind != "ordinary":
        return False
    values = case.right(quantity).values()
    return any(np.any((np.abs(value) < 1e-12) | (value == 1)) for value in values)


@lru_cache(maxsize=1024)
def _play(case: Case, quantity: str) -> Outputs:
    """How far the right answer moves when the inputs are changed in their last digits."""
    rng, right = np.random.default_rng(0), case.right(quantity)
    play = dict.fromkeys(right, 0.0)

    def jittered(values: Outputs, shape: bool) -> Outputs:
        return {
            name: value * (1 + JITTER * rng.normal(size=np.shape(value) if shape else ()))
            for name, value in values.items()
            if np.asarray(value).dtype.kind == "f"
        }

    for _ in range(4):
        with suppress(ValueError):
            moved = case.edited(jittered(case.prior, False), jittered(case.data, True))
            for name, value in moved.right(quantity).items():
                play[name] = np.fmax(play[name], np.abs(value - right[name]))
    return play
