"""The MAP check: a numerical optimum of PyMC's density against the closed form's joint mode."""

import numpy as np

from bothways.closed_form.distributions import Univariate
from bothways.closed_form.special import quiet
from bothways.closed_form.validate import Values
from bothways.comparisons.checks.check import Check, within
from bothways.comparisons.checks.density import MAX_ROUNDING
from bothways.comparisons.checks.exact import Exact, columns
from bothways.comparisons.engine.compiled import Goal
from bothways.comparisons.engine.fit import Fit
from bothways.comparisons.solution import NO_MODE

MAP_TOLERANCE = 1e-5
"""In posterior standard deviations."""


@quiet
def map_checks(exact: Exact, fit: Fit) -> list[Check]:
    mode, target = exact.named(exact.posterior.mode()), fit.target
    as_draw = {name: np.asarray(value)[None] for name, value in mode.items()}
    if np.isnan(columns(as_draw)).any():
        detail = f"There is no MAP: {NO_MODE if exact.problem else 'no mode was given'}."
        return [Check("map", name, verdict="undefined", detail=detail) for name in exact.names]
    point = fit.optimum(Goal.MAP)
    found = {name: values[0] for name, values in exact.wrap(target.parameters(point)).items()}
    tolerances = {
        name: MAP_TOLERANCE * _width(marginal) + 4 * np.spacing(np.abs(mode[name]) * 1.0)
        for name, marginal in exact.marginals.items()
    }
    verdicts = {name: within(found[name] - mode[name], tolerances[name]) for name in exact.names}
    detail = ""
    if "disagree" in verdicts.values() and target.compiled.symbolic.is_direct():
        # Let the model's own density say which point is higher before anyone is blamed.
        claimed = target.point_of(as_draw)
        heights, rounding = target.joint(
            [np.concatenate(v) for v in zip(point, claimed, strict=True)]
        )
        lead, allowed = heights[0] - heights[1], np.nan_to_num(rounding, posinf=0).sum()
        if exact.posterior.discrete and np.any(columns(as_draw) % 1):
            detail = "The closed form's MAP is not a whole number."
        elif abs(lead) <= allowed < MAX_ROUNDING:
            verdicts = dict.fromkeys(verdicts, "agree")
            tolerances = {
                n: np.maximum(t, np.abs(found[n] - mode[n])) for n, t in tolerances.items()
            }
            detail = "The two MAP points are equally high, as far as floating point can tell."
        elif not lead > allowed:
            verdicts = dict.fromkeys(verdicts, "inconclusive")
            detail = "The optimiser stopped at a point no higher than the closed form's MAP."
    return [
        Check("map", name, mode[name], found[name], tolerances[name], verdicts[name], None, detail)
        for name in exact.names
    ]


def _width(marginal: Univariate) -> Values:
    """The sd; or the like measure from the quartiles, where a heavy tail inflates the sd."""
    sd = marginal.sd()
    if marginal.discrete and np.all(np.isfinite(sd)):
        return sd
    return np.fmin(sd, (marginal.quantile(0.75) - marginal.quantile(0.25)) / 1.349 * 1.5)
