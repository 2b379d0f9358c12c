"""An improper prior needs enough data to make the posterior proper."""

import numpy as np

from bothways.closed_form.distributions import Beta, Distribution, Urn
from bothways.closed_form.family import count
from bothways.closed_form.types import Count, Real


def too_little(prior: Distribution, needs: str) -> ValueError:
    """The error for an improper prior whose posterior is improper too."""
    return ValueError(
        f"the prior {prior} is improper, and so is the posterior: it needs {needs}. "
        f"Give more data, or a proper prior ({', '.join(prior.to_dict())})"
    )


def fewest(shape: Real, each: float = 1.0) -> int:
    """How many observations lift a shape above 0, if each adds this much to it."""
    return max(int(np.floor(-np.min(shape) / each)) + 1, 0)


def require_enough(prior: Distribution, have: Count, need: int, noun: str) -> None:
    if np.any(have < need):
        raise too_little(prior, f"at least {count(need, noun)}, and has {np.min(have):,}")


def require_both(prior: Beta | Urn, successes: Real, failures: Real, *nouns: str) -> None:
    """A pseudo-count of 0 leaves the posterior improper until that outcome has been seen."""
    for total, noun in zip((prior.a + successes, prior.b + failures), nouns, strict=True):
        if np.any(total == 0):
            raise too_little(prior, f"at least 1 {noun}")
