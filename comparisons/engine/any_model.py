"""Make a model ready to sample when no recipe comes with it: a stated model, or a user's own."""

from collections.abc import Callable
from contextlib import suppress

import numpy as np

from bothways.comparisons.engine.adaptive.centring import Centring
from bothways.comparisons.engine.adaptive.fit import AdaptedFit
from bothways.comparisons.engine.cliffs import fenced
from bothways.comparisons.engine.compression import compressed
from bothways.comparisons.engine.fit import Fit
from bothways.comparisons.engine.target import Target


@np.errstate(all="ignore")
def fit_any(
    target: Target, rng: np.random.Generator, before_full_data: Callable[[], None] = lambda: None
) -> Fit:
    """Fit to a few weighted observations, if the full data confirm that they will do."""

    def fit(target: Target) -> Fit:
        is_adaptive, target = target.compiled.layout is Centring, fenced(target)
        return AdaptedFit.adapted_to(target, rng) if is_adaptive else Fit.of(target)

    with suppress(Exception):  # The full data will show whether the model itself is at fault.
        if few := compressed(target):
            quick = fit(few)
            near, far = quick.scatter(3, 1.5, rng), quick.scatter(3, 5, rng)
            point = [np.concatenate(pair) for pair in zip(near, far, strict=True)]
            full, reduced = (t.compiled.likelihood(t.inputs, *point)[0] for t in (target, few))
            if confirmed := quick.confirmed(point, full, reduced):
                return confirmed
    before_full_data()
    return fit(target)
