"""A die with an unknown chance for each face."""

import pymc as pm

from bothways.models.types import Numbers


def model(alpha: Numbers, rolls: Numbers | None = None, counts: Numbers | None = None) -> pm.Model:
    """p ~ Dirichlet(α); each roll ~ Categorical(p), so that their counts ~ Multinomial(n, p)."""
    with pm.Model() as die:
        p = pm.Dirichlet("p", a=alpha)
        if counts is None:
            pm.Categorical("rolls", p=p, observed=rolls)
        else:
            pm.Multinomial("counts", n=counts.sum(axis=-1), p=p, observed=counts)
    return die
