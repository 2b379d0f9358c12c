"""What a typed formula may do. All of it is in floats, so no power can take long."""

from collections.abc import Callable
from functools import reduce

import numpy as np
from scipy import special

from bothways.closed_form.distributions import Normal, StudentT
from bothways.closed_form.types import Array, Real

MAX_SIDE = 3000
CONSTANTS = {"pi": np.pi, "e": np.e}


def is_square(value: Real) -> bool:
    return np.ndim(value) == 2 and np.shape(value)[0] == np.shape(value)[1]


def _over_observations(total: Callable[..., Array]) -> Callable[[Array], Array]:
    return lambda x: total(np.atleast_1d(x), axis=0)


def _extreme(pick: np.ufunc) -> Callable[..., Array]:
    """max(x) is the largest entry, and max(x, y) the larger of the two, entry by entry."""
    return lambda *xs: reduce(pick, xs) if len(xs) > 1 else pick.reduce(np.ravel(xs[0]))


def _log_beta(*a: Array) -> Array:
    if len(a) == 2:
        return special.betaln(*a)
    return special.gammaln(a[0]).sum() - special.gammaln(np.sum(a[0]))


def _outer(u: Array, v: Array) -> Array:
    if max(np.ndim(u), np.ndim(v)) > 1 or max(np.size(u), np.size(v)) > MAX_SIDE:
        raise ValueError("outer takes two vectors")
    return np.outer(u, v)


def _eye(side: Array) -> Array:
    if not 1 <= side <= MAX_SIDE:
        raise ValueError(f"eye({side:g}) must have a side from 1 to {MAX_SIDE}")
    return np.eye(int(side))


def entry(vector: Array, position: Array) -> Array:
    """Counted from 1, as on paper."""
    if np.ndim(vector) != 1 or np.any(position < 1) or np.any(position % 1):
        raise IndexError("v[k] takes a vector, and a whole number from 1")
    return vector[np.asarray(position).astype(int) - 1]


def power(base: Array, exponent: Array) -> Array:
    if is_square(base) and np.array_equal(exponent, -1):
        return np.linalg.inv(base)
    return np.power(base, exponent)


def side_by_side(left: Array, right: Array) -> Array:
    """A product with `*` or with no sign: the matrix product, if a matrix takes part."""
    ranks = sorted((np.ndim(left), np.ndim(right)))
    return left @ right if ranks[0] and ranks[1] == 2 else left * right


def inner(left: Array, right: Array) -> Array:
    """The product that follows a transposition, as in u'v."""
    return left @ right if np.ndim(left) and np.ndim(right) else left * right


def by_transposed(left: Array, right: Array) -> Array:
    """The product that ends in a transposition: uv' is an outer product."""
    vectors = np.ndim(left) == np.ndim(right) == 1
    return _outer(left, right) if vectors else side_by_side(left, right)


def by_transposed_rows(left: Array, right: Array) -> Array:
    """The same within a sum, as in Σ(x − μ)(x − μ)': an outer product for each observation."""
    if np.ndim(left) == 2 and np.shape(left) == np.shape(right)[::-1]:
        return np.einsum("ni,jn->nij", left, right)
    return by_transposed(left, right)


def factorial(k: Array) -> Array:
    return special.gamma(k + 1)


_ONE, _TWO, _ANY = (1,), (2,), tuple(range(1, 10))
_TABLE: dict[str, tuple[Callable[..., Real], tuple[int, ...]]] = {
    "sum": (_over_observations(np.sum), _ONE),
    "prod": (_over_observations(np.prod), _ONE),
    "mean": (_over_observations(np.mean), _ONE),
    "len": (lambda x: np.float64(len(x)), _ONE),
    "max": (_extreme(np.maximum), _ANY),
    "min": (_extreme(np.minimum), _ANY),
    "abs": (np.abs, _ONE),
    "sqrt": (np.sqrt, _ONE),
    "exp": (np.exp, _ONE),
    "log ln": (np.log, _ONE),
    "log1p": (np.log1p, _ONE),
    "sin": (np.sin, _ONE),
    "cos": (np.cos, _ONE),
    "atan2": (np.arctan2, _TWO),
    "I0": (special.i0, _ONE),
    "Gamma gamma": (special.gamma, _ONE),
    "lgamma gammaln": (special.gammaln, _ONE),
    "B beta": (lambda *a: np.exp(_log_beta(*a)), (1, 2)),
    "lbeta betaln": (_log_beta, (1, 2)),
    "factorial": (factorial, _ONE),
    "choose comb binom C": (special.binom, _TWO),
    "inv": (np.linalg.inv, _ONE),
    "det": (np.linalg.det, _ONE),
    "trace": (np.trace, _ONE),
    "outer": (_outer, _TWO),
    "eye": (_eye, _ONE),
    "normal_pdf": (lambda x, mu, var: Normal(mu, var).pdf(x), (3,)),
    "t_pdf": (lambda x, df, loc, scale: StudentT(df, loc, scale).pdf(x), (4,)),
}
FUNCTIONS = {name: row for names, row in _TABLE.items() for name in names.split()}
"""Each function, and the numbers of arguments that it takes."""
