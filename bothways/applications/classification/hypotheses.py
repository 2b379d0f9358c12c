"""Bayes' rule over a finite set of hypotheses: posterior ∝ prior × likelihood."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import logsumexp, softmax

from bothways.applications.arguments import one_per_key
from bothways.applications.results import Result
from bothways.closed_form.data.alignment import by_label
from bothways.closed_form.numerics.special import quiet
from bothways.closed_form.types import Array
from bothways.closed_form.validate import non_negative, numeric, require
from bothways.display.numbers import number
from bothways.display.page import Page, Table, Text


@dataclass(frozen=True, eq=False, repr=False)
class Hypotheses(Result):
    """Each dict is by hypothesis. `ml` and `map` list the best ones, which may tie."""

    prior: dict[Hashable, float]
    log_likelihood: dict[Hashable, float]
    posterior: dict[Hashable, float]
    log_evidence: float
    ml: list[Hashable]
    map: list[Hashable]

    def update(self, likelihood: object = None, *, log_likelihood: object = None) -> "Hypotheses":
        """With a further observation, independent of the earlier ones given the hypothesis."""
        more = _read_likelihood(list(self.prior), likelihood, log_likelihood)
        both = np.add(more, list(self.log_likelihood.values()))
        return weigh_hypotheses(self.prior, log_likelihood=both)

    def page(self) -> Page:
        columns = self.prior, self.log_likelihood, self.posterior
        rows = [(str(name), *(number(column[name]) for column in columns)) for name in self.prior]
        return [
            Table(("hypothesis", "prior", "log likelihood", "posterior"), rows),
            Text(f"ML   {', '.join(map(str, self.ml))}"),
            Text(f"MAP  {', '.join(map(str, self.map))}"),
            Text(f"Log evidence  {number(self.log_evidence)}"),
        ]


@quiet
def weigh_hypotheses(
    prior: Any, likelihood: object = None, *, log_likelihood: object = None
) -> Hypotheses:
    """The posterior of each hypothesis.

    `prior` is a dict by hypothesis, or a list; it is normalised, so odds will do. `likelihood` has
    the probability (or density) of the observation under each, by name or in the same order.
    """
    named = by_label("prior", prior) if hasattr(prior, "keys") else None
    weights = np.asarray(non_negative("prior", prior if named is None else list(named.values())))
    if weights.ndim != 1 or not weights.any():
        raise ValueError("prior must have a weight for each hypothesis, and not all of them 0")
    names = list(range(len(weights)) if named is None else named)
    weights, logs = weights / weights.sum(), _read_likelihood(names, likelihood, log_likelihood)
    joint = np.log(weights) + logs
    if np.isneginf(joint).all():
        raise ValueError("the observation is impossible under every hypothesis that has a chance")

    def by_name(values: Array) -> dict[Hashable, float]:
        return dict(zip(names, values.tolist(), strict=True))

    def best(scores: Array) -> list[Hashable]:
        return [names[i] for i in np.flatnonzero(scores >= scores.max() - 1e-12)]

    return Hypotheses(
        prior=by_name(weights),
        log_likelihood=by_name(logs),
        posterior=by_name(softmax(joint)),
        log_evidence=float(logsumexp(joint)),
        ml=best(logs),
        map=best(joint),
    )


@quiet
def _read_likelihood(names: list[Hashable], likelihood: object, log_likelihood: object) -> Array:
    if (likelihood is None) == (log_likelihood is None):
        raise ValueError("give either likelihood or log_likelihood")
    if likelihood is not None:
        logs = np.log(non_negative("likelihood", one_per_key("likelihood", likelihood, names)))
    else:
        logs = numeric("log_likelihood", one_per_key("log_likelihood", log_likelihood, names))
        require("log_likelihood", logs, logs < np.inf, "must be finite, or -inf")
    if logs.ndim > 1:
        raise ValueError("the likelihood must be one number for each hypothesis")
    return logs
