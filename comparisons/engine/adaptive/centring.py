"""Coordinates that lie between the centred and the non-centred form of a hierarchy.

Given its parents, let a variable v have a prior of about N(m, s²), and let the data act on it about
as a Normal likelihood with precision w and mean h/w would. Then

    v = (m + h s²)/(1 + w s²) + u · s/√(1 + w s²)

makes u nearly N(0, 1), whatever the parents are, and so leaves no funnel. With w = 0 this is the
non-centred form, and with a large w the centred one. It is an exact change of variables for any w
and h, so how well they are chosen decides only how fast the chains mix.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
import pytensor.tensor as pt
from pymc.logprob.transforms import CircularTransform
from pytensor.graph import ancestors

from bothways.comparisons.engine.coordinates import Coordinates, one_turn, starts_of, transform_of
from bothways.comparisons.engine.rewrites import settings
from bothways.comparisons.engine.symbolic import Symbolic
from bothways.comparisons.engine.tensors import Array, Tensor, ordinary, with_values

type Spread = tuple[Tensor | float, Tensor | float]


def _log_of_gamma(shape: Tensor, scale: Tensor) -> Spread:
    """The digamma and trigamma functions, roughly: the true ones are slow to differentiate."""
    mean = pt.log(shape + 0.5) - 1 / shape + pt.log(scale)
    return mean, pt.sqrt(1 / (shape + 0.5) + 1 / shape**2)


def _log_of_inverse_gamma(shape: Tensor, scale: Tensor) -> Spread:
    mean, sd = _log_of_gamma(shape, 1 / scale)
    return -mean, sd


def _logit_of_beta(a: Tensor, b: Tensor) -> Spread:
    (mean_a, sd_a), (mean_b, sd_b) = (_log_of_gamma(each, pt.as_tensor(1.0)) for each in (a, b))
    return mean_a - mean_b, pt.sqrt(sd_a**2 + sd_b**2)


_SPREADS: dict[tuple[str, str | None], Callable[..., Spread]] = {
    ("normal", None): lambda mean, sd: (mean, sd),
    ("cauchy", None): lambda loc, scale: (loc, scale),
    ("laplace", None): lambda loc, scale: (loc, scale),
    ("logistic", None): lambda loc, scale: (loc, 1.8 * scale),
    ("t", None): lambda df, loc, scale: (loc, scale),
    ("multivariate_normal", None): lambda mean, cov: (mean, pt.sqrt(pt.diagonal(cov, 0, -2, -1))),
    ("lognormal", "log"): lambda mean, sd: (mean, sd),
    ("gamma", "log"): _log_of_gamma,
    ("invgamma", "log"): _log_of_inverse_gamma,
    ("exponential", "log"): lambda scale: (pt.log(scale) - 0.6, 1.3),
    ("halfnormal", "log"): lambda zero, sd: (pt.log(sd) - 0.6, 1.1),
    ("halfcauchy", "log"): lambda scale: (pt.log(scale), 1.6),
    ("weibull", "log"): lambda shape, scale: (pt.log(scale) - 0.6 / shape, 1.3 / shape),
    ("beta", "logodds"): _logit_of_beta,
}
"""By distribution and transform: PyMC's parameters → m and s, on the unconstrained scale."""


@dataclass(frozen=True, eq=False)
class Centring(Coordinates):
    """u has the continuous variables first, and then the values of the discrete ones.

    The `parts` are v, m and s, each laid out like the continuous entries.
    """

    sites: Tensor
    """Rows of w and h. For an angle, h is the direction that u = 0 stands for."""
    origin: Array
    """A point to start from."""
    is_child: Array
    is_angle: Array
    spans: dict[Tensor, slice]
    """Where each discrete variable lies in u."""

    @classmethod
    def of(cls, symbolic: Symbolic, scaled_by: object = None) -> Self:
        u, sites = pt.dvector("u"), pt.dmatrix("sites")
        starts = starts_of(symbolic)
        first = _evaluated(starts)
        order = sorted(first, key=is_discrete)
        ends = np.cumsum([0, *(first[rv].size for rv in order)]).tolist()
        spans = {rv: slice(*ends[i : i + 2]) for i, rv in enumerate(order)}
        origin = np.concatenate([first[rv].ravel() for rv in order], dtype=float)
        is_child, is_angle = np.zeros((2, len(origin)), dtype=bool)

        values: dict[Tensor, Tensor] = {}
        log_jacobian, parts = pt.constant(0.0, dtype="float64"), [[pt.zeros(0)] * 3]
        for rv, start in first.items():
            span, shape = spans[rv], start.shape
            v, w, h = (
                row[span].reshape(shape) if shape else row[span.start]
                for row in (u, sites[0], sites[1])
            )
            transform, spread = transform_of(symbolic, rv), _spread(symbolic, rv, values)
            if spread:
                is_child[span], origin[span] = True, 0.0
                m, s = spread
                shrinkage = 1 + w * s**2
                v = (m + h * s**2) / shrinkage + v * s / pt.sqrt(shrinkage)
                log_jacobian += (pt.log(s) - pt.log(shrinkage) / 2).sum()
            value = v
            if is_discrete(rv):
                value = v.astype(rv.dtype)
            elif isinstance(transform, CircularTransform):
                is_angle[span] = True
                value, log_slope, _ = one_turn(v, h, pt.as_tensor(1.0))
                v, log_jacobian = value, log_jacobian + log_slope
            elif transform is not None:
                inputs = [with_values(given, values) for given in rv.owner.inputs]
                value = ordinary(transform.backward(v, *inputs))
                log_jacobian += ordinary(transform.log_jac_det(v, *inputs)).sum()
            values[rv] = symbolic.values[rv].type.filter_variable(value)
            if not is_discrete(rv):
                parts.append([(each + 0 * v).ravel() for each in (v, *(spread or (0.0, 1.0)))])

        discrete = {rv: span for rv, span in spans.items() if is_discrete(rv)}
        count = len(origin) - sum(first[rv].size for rv in discrete)
        return cls(
            u=u,
            anchor=pt.dvector("anchor"),
            is_anchored=pt.dscalar("is_anchored"),
            shapes=[],
            start=list(starts.values()),
            values={symbolic.values[rv]: value for rv, value in values.items()},
            log_jacobian=log_jacobian,
            anchored=[],
            discrete=False,  # no variable is relaxed
            sites=sites,
            parts=[pt.concatenate(each) for each in zip(*parts, strict=True)],
            origin=origin,
            is_child=is_child[:count],
            is_angle=is_angle[:count],
            spans=discrete,
        )

    def width(self, inputs: object = None) -> int:
        return len(self.origin)

    @property
    def continuous(self) -> int:
        """How many entries of u are continuous."""
        return len(self.is_child)

    @np.errstate(all="ignore")
    def tuned(self, v: Array, m: Array, s: Array) -> tuple[Array, Array]:
        """The sites under which these draws are likeliest, and the draws' u under those sites."""
        sites, u = np.zeros((2, self.continuous)), v.copy()
        child, angle = self.is_child, self.is_angle
        if child.any():
            sites[:, child], u[:, child] = _likeliest(v[:, child], m[:, child], s[:, child])
        turns = np.exp(1j * v[:, angle])
        sites[1, angle] = centre = np.angle(turns.mean(axis=0))
        u[:, angle] = 2 * np.arctanh(0.999 * np.angle(turns * np.exp(-1j * centre)) / np.pi)
        return sites, u


def is_discrete(rv: Tensor) -> bool:
    return not rv.dtype.startswith("float")


def _evaluated(starts: dict[Tensor, Tensor]) -> dict[Tensor, Array]:
    with settings(), np.errstate(all="ignore"):
        points = {rv: np.asarray(start.eval(mode="FAST_COMPILE")) for rv, start in starts.items()}
    return {rv: np.nan_to_num(point, posinf=0, neginf=0) for rv, point in points.items()}


def _spread(symbolic: Symbolic, rv: Tensor, earlier: dict[Tensor, Tensor]) -> Spread | None:
    """m and s, for a variable of a known kind whose parents are all continuous."""
    op, transform = rv.owner.op, symbolic.transforms[rv]
    rule = _SPREADS.get((getattr(op, "name", ""), transform and transform.name))
    if rule is None or not hasattr(op, "dist_params"):
        return None
    given = op.dist_params(rv.owner)
    parents = [v for v in ancestors(given, blockers=symbolic.values) if v in symbolic.values]
    if not parents or any(map(is_discrete, parents)):
        return None
    m, s = rule(*(with_values(each, earlier).astype("float64") for each in given))
    return m, pt.abs(s)


def _likeliest(v: Array, m: Array, s: Array) -> tuple[Array, Array]:
    """For each column, try a range of w. Given w, the best h is a weighted average."""
    best, sites, u = np.full(v.shape[1], np.inf), np.zeros((2, v.shape[1])), (v - m) / s
    for share in (0, *np.geomspace(1e-3, 8, 24)):
        w = share / v.var(axis=0)
        variance = s**2 / (1 + w * s**2)
        gap = v - m / (1 + w * s**2)
        h = gap.sum(axis=0) / variance.sum(axis=0)
        z = (gap - h * variance) / np.sqrt(variance)
        cost = (z**2 + np.log(variance)).mean(axis=0)
        better = cost < best
        best[better], sites[:, better], u[:, better] = (
            cost[better],
            (w[better], h[better]),
            z[:, better],
        )
    return sites, u
