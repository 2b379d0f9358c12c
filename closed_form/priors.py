"""Read a prior however it was stated: by its own keys, in a book's symbols, or as plain beliefs."""

import inspect
from collections.abc import Mapping
from typing import Any

from bothways.closed_form.beliefs import BELIEFS, believed
from bothways.closed_form.distributions import Distribution
from bothways.closed_form.distributions.mixture import Mixture
from bothways.closed_form.notation import NOTATIONS, named, recognise


def read_prior(kind: type[Distribution], prior: Any) -> tuple[Distribution, str | None]:
    """The prior, of this kind or a mixture of it, and the name of the notation that it came in."""
    if isinstance(prior, Mixture):
        return prior.each(lambda component: read_prior(kind, component)[0]), None
    if isinstance(prior, kind):
        return prior, None
    if not isinstance(prior, Mapping):
        raise ValueError(f"the prior must be a {kind.__name__} or a dict, not {prior!r}")
    given = {str(key): value for key, value in prior.items()}
    name = given.pop("notation", None)
    if name is not None:
        name = named(kind, name)[0].names[0]
    if "components" in given:
        shared = {"notation": name} if name else {}

        def read(part: Any) -> Distribution:
            return read_prior(kind, {**shared, **part} if isinstance(part, Mapping) else part)[0]

        return Mixture.from_dict(given, read), name
    own = set(inspect.signature(kind).parameters)
    if name is None and given.keys() <= own:
        return kind.from_dict(given), None
    if notation := recognise(kind, given, name):
        return notation.prior(kind, given), notation.names[0]
    if belief := believed(kind, given):
        return belief, None
    try:
        return kind.from_dict(given), None
    except ValueError as error:
        raise ValueError(f"{error}{_other_ways(kind)}") from None


def _other_ways(kind: type[Distribution]) -> str:
    ways = [inspect.signature(belief).parameters for belief in BELIEFS.get(kind, ())]
    keys = [", ".join(key for key, p in way.items() if p.default is p.empty) for way in ways]
    keys += [", ".join(n.keys) for n in NOTATIONS.get(kind, ()) if not n.ambiguous]
    return f". Or give one of these sets: ({'), ('.join(keys)})" if keys else ""
