"""Draw a statement's variables from their own lines, parents first."""

from collections.abc import Callable

import numpy as np

from bothways.closed_form.distributions import Dirichlet
from bothways.closed_form.numerics.special import quiet
from bothways.closed_form.numerics.triangular import cholesky, solve_lower
from bothways.closed_form.stated.conjugates.wishart import inverse_bartlett
from bothways.closed_form.stated.density.joint import Joint
from bothways.closed_form.stated.density.normalisers import log_area
from bothways.closed_form.stated.density.points import Points, mentioned, repeated
from bothways.closed_form.stated.written import draw_written
from bothways.closed_form.symbolic.algebra import spread
from bothways.closed_form.symbolic.densities import standard
from bothways.closed_form.symbolic.evaluate import evaluate
from bothways.closed_form.symbolic.scipy_laws import frozen
from bothways.closed_form.types import Array
from bothways.notation.expressions import shape
from bothways.notation.statement import Inputs, Statement, Variable


@quiet
def simulate(
    statement: Statement,
    inputs: Inputs,
    size: int,
    rng: np.random.Generator,
    given: Points | None = None,
) -> dict[str, Array]:
    """Every variable that is not `given`, observed or not, with a leading axis for the draws."""
    given = given or {}
    points = {name: np.asarray(values, dtype=float) for name, values in given.items()}
    for variable in statement.variables:
        if variable.name not in given:
            _require_own_law(Joint(statement, inputs), variable)
            points[variable.name] = _draw(variable, inputs, size, rng, points).astype(float)
    return {name: values for name, values in points.items() if name not in given}


def _require_own_law(joint: Joint, variable: Variable) -> None:
    if variable.name in mentioned(*joint.statement.potentials):
        raise variable.error("a potential changes its density, so nothing can be drawn from it")
    if "density" in variable.law.arguments and np.isnan(log_area(joint, variable)):
        raise variable.error(
            "nothing can be drawn from its Density, whose integral is infinite or depends on "
            "another variable"
        )


def _draw(
    variable: Variable, inputs: Inputs, size: int, rng: np.random.Generator, points: Points
) -> Array:
    law = variable.law
    if "density" in law.arguments:
        return draw_written(variable, inputs, size, rng, points)
    formulas = [law.lower, law.upper, *standard(law)]
    if law.name in ("Dirichlet", "MvNormal"):
        formulas[2] = spread(formulas[2], shape(variable.left))
    lower, upper, *arguments = (
        repeated(evaluate(f, inputs, points, variable.indices), size) for f in formulas
    )
    if law.name == "Flat":
        if not np.isfinite(upper - lower).all():
            raise variable.error("a flat prior is improper, so nothing can be drawn from it")
        return rng.uniform(lower, upper)
    try:
        if law.name == "Categorical":
            faces = arguments[1][..., None] + np.arange(arguments[0].shape[-1])
            sums = (
                arguments[0] * ((faces >= lower[..., None]) & (faces <= upper[..., None]))
            ).cumsum(-1)
            return arguments[1] + (rng.random((*lower.shape, 1)) * sums[..., -1:] >= sums).sum(-1)
        if law.signature.rank:
            return _ARRAYS[law.name](rng, *arguments)
        if law.signature.discrete:  # SciPy's samplers want some counts as integers
            whole = {"Binomial": 1, "Hypergeometric": 3, "DiscreteUniform": 2}.get(law.name, 0)
            arguments = [x.astype(int) if k < whole else x for k, x in enumerate(arguments)]
        own = frozen(law.name, *arguments)
        if not law.is_truncated:
            return np.asarray(own.rvs(size=lower.shape, random_state=rng))
    except ValueError:
        raise variable.error(
            f"at some draws of the other variables, the arguments of {law.name} are invalid or too "
            "large to draw from. Give those variables firmer priors, or bounds"
        ) from None
    below, u = np.ceil(lower) - 1 if law.signature.discrete else lower, rng.random(lower.shape)
    from_left = own.ppf((1 - u) * own.cdf(below) + u * own.cdf(upper))
    from_right = own.isf((1 - u) * own.sf(below) + u * own.sf(upper))
    return np.clip(np.where(own.cdf(upper) < own.sf(below), from_left, from_right), lower, upper)


def _wishart(rng: np.random.Generator, df: Array, scale: Array) -> Array:
    side = scale.shape[-1]
    factor = cholesky(scale) @ solve_lower(inverse_bartlett(rng, df, side), np.eye(side)).mT
    return factor @ factor.mT


def _inverse_wishart(rng: np.random.Generator, df: Array, scale: Array) -> Array:
    factor = cholesky(scale) @ inverse_bartlett(rng, df, scale.shape[-1])
    return factor @ factor.mT


_ARRAYS: dict[str, Callable[..., Array]] = {
    "Multinomial": lambda rng, n, p: rng.multinomial(n.astype(int), p / p.sum(-1, keepdims=True)),
    "Dirichlet": lambda rng, alpha: np.asarray(Dirichlet.unchecked(alpha=alpha).sample((), rng)),
    "MvNormal": lambda rng, mean, cov: (
        mean + np.matvec(cholesky(cov), rng.standard_normal(mean.shape))
    ),
    "Wishart": _wishart,
    "InverseWishart": _inverse_wishart,
}
