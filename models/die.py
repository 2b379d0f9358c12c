"""The die."""

from typing import Any

import numpy as np
import pymc as pm

from bothways.models import improper
from bothways.models.recipe import Arguments, Recipe, distinct


def model(alpha: Any, rolls: Any = None, counts: Any = None, proper: bool = True) -> pm.Model:
    """p ~ Dirichlet(α); each roll ~ Categorical(p), so that their counts ~ Multinomial(n, p)."""
    with pm.Model() as die:
        p = pm.Dirichlet("p", a=alpha) if proper else improper.dirichlet("p", alpha)
        if counts is None:
            pm.Categorical("rolls", p=p, observed=rolls)
        else:
            pm.Multinomial("counts", n=counts.sum(axis=-1), p=p, observed=counts)
    return die


def arguments(prior: Arguments, data: Arguments) -> Arguments:
    prior = prior | improper.unless_positive(prior["alpha"])
    if "counts" in data:
        return prior | {"rolls": None, "counts": data["counts"][None]}
    order = np.argsort(data["faces"])
    rolls = order[np.searchsorted(data["faces"], data["rolls"], sorter=order)]
    return prior | {"rolls": rolls, "counts": None}


def compress(arguments: Arguments) -> Arguments:
    return arguments if arguments["rolls"] is None else distinct("rolls")(arguments)


def unseen(data: Arguments, outcomes: Any, future: int) -> Arguments:
    if future == 1:  # a face, numbered from 1, is a count of 1 among zeros
        faces = len(data["counts" if "counts" in data else "faces"])
        outcomes = (outcomes[:, None] == np.arange(1, faces + 1)).astype(int)
    return {"rolls": None, "counts": outcomes}


def outcome(data: Arguments, counts: Any) -> Any:
    return counts.argmax(axis=-1) + 1 if counts[0].sum() == 1 else counts


RECIPE = Recipe(
    model=model,
    arguments=arguments,
    per_observation=("rolls", "counts"),
    compress=compress,
    unseen=unseen,
    outcome=outcome,
)
