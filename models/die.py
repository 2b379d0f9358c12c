"""The die."""

from typing import Any

import numpy as np
import pymc as pm

from bothways.models.recipe import Arguments, Recipe, distinct


def model(alpha: Any, rolls: Any = None, counts: Any = None) -> pm.Model:
    """p ~ Dirichlet(α); each roll ~ Categorical(p), so that their counts ~ Multinomial(n, p)."""
    with pm.Model() as die:
        p = pm.Dirichlet("p", a=alpha)
        if counts is None:
            pm.Categorical("rolls", p=p, observed=rolls)
        else:
            pm.Multinomial("counts", n=counts.sum(axis=-1), p=p, observed=counts)
    return die


def arguments(prior: Arguments, data: Arguments) -> Arguments:
    if "counts" in data:
        return prior | {"rolls": None, "counts": data["counts"][None]}
    order = np.argsort(data["faces"])
    rolls = order[np.searchsorted(data["faces"], data["rolls"], sorter=order)]
    return prior | {"rolls": rolls, "counts": None}


def compress(arguments: Arguments) -> Arguments:
    return arguments if arguments["rolls"] is None else distinct("rolls")(arguments)


def unseen(data: Arguments, outcomes: Any, future: int) -> Arguments:
    # PyMC numbers the faces from 0, and people from 1.
    if future == 1:
        return {"rolls": outcomes - 1, "counts": None}
    return {"rolls": None, "counts": outcomes}


RECIPE = Recipe(
    model=model,
    arguments=arguments,
    per_observation=("rolls", "counts"),
    compress=compress,
    unseen=unseen,
    outcome=lambda data, draws: draws + 1 if draws.ndim == 1 else draws,
)
