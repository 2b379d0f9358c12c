"""The value of a formula, by NumPy, at many points at once.

Every array here has an axis for the points, then one for each open index, and then the formula's
own axes. An axis has length 1 wherever the value does not vary along it.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache, reduce
from operator import attrgetter

import numpy as np
import sympy as sp
from scipy import sparse, special
from sympy import Expr

from bothways.closed_form.numerics.special import quiet
from bothways.closed_form.symbolic.algebra import LogSumExp, is_indicator
from bothways.closed_form.symbolic.densities import LogMass
from bothways.closed_form.symbolic.scipy_laws import log_mass
from bothways.closed_form.types import Array
from bothways.notation import expressions as ex
from bothways.notation.expressions import Index, rank
from bothways.notation.statement import Inputs


@quiet
def evaluate(
    formula: Expr,
    inputs: Inputs,
    point: Mapping[str, Array] = {},
    indices: tuple[Index, ...] = (),
    settled: Mapping[Expr, Array] = {},
) -> Array:
    """An array shaped (points, *indices, *the formula's own shape), which may be a read-only view.

    `point` gives further names their values, each with a leading axis for the points.
    `settled` is from `settled_parts`, for a formula that is needed again and again.
    """
    state = _State(inputs, point, indices, dict(settled))
    value = state.value(sp.sympify(formula))
    points = max(map(len, point.values()), default=1)
    lengths = (points, *(state.length(index.size) for index in indices))
    if value.shape[: len(lengths)] != lengths:
        return np.broadcast_to(value, (*lengths, *value.shape[len(lengths) :]))
    value = value.view()
    value.flags.writeable = False
    return value


@quiet
def settled_parts(formula: Expr, inputs: Inputs, indices: tuple[Index, ...]) -> dict[Expr, Array]:
    """The values of the largest parts that no point can change."""

    def parts(whole: Expr) -> Iterator[Expr]:
        if all(name.name in inputs.values for name in ex.names_in(whole)):
            yield whole
        elif not isinstance(whole, ex.Binder):
            for part in whole.args:
                yield from parts(part)

    state = _State(inputs, {}, indices)
    return {part: state.value(part) for part in parts(formula)}


@lru_cache(maxsize=1024)
def _as_float(number: Expr) -> float:
    return float(number) if number.is_extended_real else np.nan


def _inner_product(left: Array, right: Array) -> Array:
    """Rows of data times a vector at each point, as in X[i] @ b, are one matrix product."""
    data, vectors = sorted((left, right), key=len)
    if len(data) == 1 and vectors.size == len(vectors) * data.shape[-1] and data.size:
        table = vectors.reshape(len(vectors), -1) @ data.reshape(-1, data.shape[-1]).T
        return table.reshape(len(vectors), *data.shape[1:-1])
    return np.vecdot(left, right)


def _log_gamma(x: Array) -> Array:
    return np.where(x >= 0, special.gammaln(x), np.nan)


def _log_beta(a: Array, b: Array) -> Array:
    return np.where((a >= 0) & (b >= 0), special.betaln(a, b), np.nan)


def _log_choose(n: Array, k: Array) -> Array:
    inside = -np.log1p(n) - special.betaln(n - k + 1, k + 1)
    return np.where((k > -1) & (n - k > -1), inside, -np.inf)


def _combined(operation: np.ufunc, values: Sequence[Array]) -> Array:
    """The smallest first. NumPy is quickest if the longer axis runs fastest in memory."""
    result, *rest = sorted(values, key=attrgetter("size"))
    for value in rest:
        many_points = value.ndim == 2 and max(len(result), len(value)) > 4 * max(
            result.shape[1], value.shape[1]
        )
        result = operation(result, value, order="F" if many_points else "K")
    return result


_ENTRYWISE: dict[type, Callable[..., Array]] = {
    sp.Add: lambda *terms: _combined(np.add, terms),
    sp.Pow: np.power,
    sp.exp: np.exp,
    sp.log: np.log,
    sp.Abs: np.abs,
    sp.sign: np.sign,
    sp.floor: np.floor,
    sp.sin: np.sin,
    sp.cos: np.cos,
    sp.atan: np.arctan,
    sp.atan2: np.arctan2,
    sp.re: np.real,  # SymPy writes |exp(1/x)| with the real part of 1/x
    ex.Less: lambda a, b: (a < b) * 1.0,
    ex.AtMost: lambda a, b: (a <= b) * 1.0,
    ex.Equal: lambda a, b: (a == b) * 1.0,
    ex.If: lambda condition, then, otherwise: np.where(condition != 0, then, otherwise),
    ex.Greatest: lambda *values: reduce(np.maximum, values),
    ex.Least: lambda *values: reduce(np.minimum, values),
    ex.Logistic: special.expit,
    ex.Phi: special.ndtr,
    ex.LogGamma: _log_gamma,
    ex.LogBeta: _log_beta,
    ex.LogChoose: _log_choose,
    ex.LogBessel: lambda x: np.log(special.i0e(x)) + np.abs(x),
}
_POWERS = {sp.S.NegativeOne: np.reciprocal, sp.S.Half: np.sqrt, sp.Integer(2): np.square}
_LOGS: dict[type, Callable[[Array], Array]] = {
    sp.exp: lambda x: x,
    ex.Logistic: lambda x: np.minimum(x, 0) - np.log1p(np.exp(-abs(x))),  # quicker than SciPy's
    ex.Phi: special.log_ndtr,
    ex.Det: lambda x: (lambda sign, log: log + np.log(sign))(*np.linalg.slogdet(x)),
}
"""The logs that are worked out in one step, as the value itself may overflow or underflow."""

_MATRICES: dict[type, Callable[..., Array]] = {
    ex.Transposed: lambda x: np.swapaxes(x, -1, -2),
    ex.Inverted: np.linalg.inv,
    ex.Diagonal: lambda x: x[..., None] * np.eye(x.shape[-1]),
    ex.Det: np.linalg.det,
    ex.TraceOf: lambda x: np.trace(x, axis1=-2, axis2=-1),
    ex.Outer: lambda u, v: u[..., :, None] * v[..., None, :],
}
_PRODUCTS = {(2, 1): np.matvec, (1, 2): np.vecmat, (2, 2): np.matmul}
_REDUCTIONS: dict[type, Callable[..., Array]] = {
    ex.SumOver: np.sum,
    ex.ProductOver: np.prod,
    ex.MaxOver: lambda x, axis: np.max(x, axis, initial=-np.inf),
    ex.MinOver: lambda x, axis: np.min(x, axis, initial=np.inf),
    LogSumExp: special.logsumexp,
}


@dataclass(frozen=True, eq=False)
class _State:
    inputs: Inputs
    point: Mapping[str, Array]
    open: tuple[Index, ...]
    known: dict[Expr, Array] = field(default_factory=dict)
    """What has been worked out already, as a derived formula repeats its parts."""

    @property
    def leading(self) -> int:
        return 1 + len(self.open)

    def length(self, size: Expr) -> int:
        return int(self.inputs.sizes.get(size) or self.value(size).item())

    def value(self, formula: Expr) -> Array:
        if (value := self.known.get(formula)) is None:
            value = self.known[formula] = self._compute(formula)
        return value

    def _compute(self, formula: Expr) -> Array:
        kind, parts = type(formula), formula.args
        if formula.is_Atom:
            return self._atom(formula)
        if kind is sp.Mul:
            return self._product(parts)
        if kind is sp.log and type(parts[0]) in _LOGS:
            return _LOGS[type(parts[0])](self.value(parts[0].args[0]))
        if kind is sp.log and parts[0].is_Add and parts[0].args[0] == 1:
            return np.log1p(self.value(parts[0] - 1))
        if kind is LogMass:
            return log_mass(formula.law_name, *self._aligned(parts[1:]))
        if kind is sp.Pow and parts[1] in _POWERS:
            return _POWERS[parts[1]](self.value(parts[0]))
        if kind in _ENTRYWISE:
            return _ENTRYWISE[kind](*self._aligned(parts))
        if kind in _MATRICES:
            return _MATRICES[kind](*map(self.value, parts))
        if kind is ex.MatrixProduct:
            left, right = map(self.value, parts)
            if left.ndim == right.ndim == self.leading + 1:
                return _inner_product(left, right)
            return _PRODUCTS[left.ndim - self.leading, right.ndim - self.leading](left, right)
        if kind is ex.Vector:
            return np.stack(np.broadcast_arrays(*self._aligned(parts)), axis=self.leading)
        if kind is ex.At:
            return self._entries(parts[0], parts[1:])
        if isinstance(formula, ex.Binder):
            return self._over(formula)
        raise ValueError(f"{kind.__name__} cannot be worked out as a number")

    def _atom(self, atom: Expr) -> Array:
        if isinstance(atom, Index):
            axis = len(self.open) - self.open[::-1].index(atom)  # the innermost of that name
            lengths = [-1 if place == axis else 1 for place in range(self.leading)]
            return np.arange(1.0, self.length(atom.size) + 1).reshape(lengths)
        if atom.is_number:
            value = np.array([_as_float(atom)])
        elif isinstance(atom, ex.Size):
            value = np.array([float(self.inputs.sizes[atom])])
        elif atom.name in self.point:
            value = np.asarray(self.point[atom.name], dtype=float)
        else:
            value = np.asarray(self.inputs.values[atom.name], dtype=float)[None]
        return value.reshape((len(value), *[1] * len(self.open), *value.shape[1:]))

    def _aligned(self, parts: tuple[Expr, ...]) -> list[Array]:
        """The values with as many axes each, so that their own axes broadcast as in NumPy."""
        values = [self.value(part) for part in parts]
        most, lead = max([value.ndim for value in values]), self.leading
        if most == lead:
            return values
        return [x.reshape(x.shape[:lead] + (1,) * (most - x.ndim) + x.shape[lead:]) for x in values]

    def _product(self, factors: tuple[Expr, ...]) -> Array:
        # Γ(a)/Γ(b) is exp(log Γ(a) − log Γ(b)), which does not overflow.
        exponents = [factor.args[0] for factor in factors if isinstance(factor, sp.exp)]
        if len(exponents) > 1:
            rest = [factor for factor in factors if not isinstance(factor, sp.exp)]
            factors = (*rest, sp.exp(sp.Add(*exponents), evaluate=False))
        values = self._aligned(factors)
        # In yᵏ s⁻ᵏ with a large k, one power may overflow while the other underflows.
        powers = [k for k, f in enumerate(factors) if f.is_Pow and not f.exp.is_number]
        if len(powers) > 1 and not all((abs(np.log(abs(values[k]))) < 300).all() for k in powers):
            logs = sp.Add(*(factors[k].exp * sp.log(factors[k].base) for k in powers))
            rest = [factor for k, factor in enumerate(factors) if k not in powers]
            careful = self._product((*rest, sp.exp(logs, evaluate=False)))
            return np.where(np.isnan(careful), reduce(np.multiply, values), careful)
        product = _combined(np.multiply, values)
        if not np.isnan(product).any():
            return product
        # In a density, 0 log 0 is 0. A condition that fails also hides what is undefined.
        undefined = reduce(np.logical_or, map(np.isnan, values))
        hidden = [x == 0 for f, x in zip(factors, values, strict=True) if is_indicator(f)]
        return np.where(np.isnan(product) & reduce(np.logical_or, hidden, ~undefined), 0, product)

    def _entries(self, whole: Expr, positions: tuple[Expr, ...]) -> Array:
        array, lead = self.value(whole), self.leading
        if len(positions) == 1 and positions[0] in self.open:  # x[i] needs no copy
            axis = len(self.open) - self.open[::-1].index(positions[0])
            if array.shape[axis] == 1 and array.shape[lead] == self.length(positions[0].size):
                return np.swapaxes(array, axis, lead).squeeze(lead)
        picks = []
        for position, length in zip(positions, array.shape[lead:], strict=False):
            place = self.value(position)
            if (bad := ~((place >= 1) & (place <= length) & (place % 1 == 0))).any():
                raise ValueError(
                    f"{getattr(whole, 'name', 'a vector')} has no entry {place[bad][0]:g}: "
                    f"its indices are the whole numbers from 1 to {length}"
                )
            picks.append(place.astype(int) - 1)
        if len(picks) == len(picks[0]) == 1 and set(array.shape[1:lead]) <= {1}:  # theta[g[i]]
            return array.reshape(len(array), *array.shape[lead:])[:, picks[0][0]]
        return array[(*np.indices(array.shape[:lead], sparse=True), *picks)]

    def _over(self, formula: ex.Binder) -> Array:
        inner = _State(self.inputs, self.point, (*self.open, formula.index))
        if (by_group := inner._by_group(formula)) is not None:
            return by_group
        body, axis = inner.value(formula.body), self.leading
        lengths = (*body.shape[:axis], self.length(formula.index.size), *body.shape[axis + 1 :])
        body = np.broadcast_to(body, lengths)
        return body if isinstance(formula, ex.Each) else _REDUCTIONS[type(formula)](body, axis=axis)

    def _by_group(self, formula: ex.Binder) -> Array | None:
        """Σ_i [g_i = j] f_i for every group j, in one pass over the rows and not one for each."""
        if not isinstance(formula, ex.SumOver):
            return None
        for test in (f for f in sp.Mul.make_args(formula.body) if isinstance(f, ex.Equal)):
            group, j = test.args
            fixed = not any(name.name in self.point for name in ex.names_in(group))
            if not (j in self.open[:-1] and fixed and not rank(group)):
                continue
            if group.free_symbols.intersection(self.open) != {formula.index}:
                continue
            rows, count = self.value(group).ravel() - 1, self.length(j.size)
            if not ((rows >= 0) & (rows < count) & (rows % 1 == 0)).all():
                continue
            values = self.value(ex.substitute(formula.body / test, {j: group}))
            values = np.moveaxis(values, self.leading - 1, 0)
            values = np.broadcast_to(values, (len(rows), *values.shape[1:]))
            members = sparse.csr_array(
                (np.ones(len(rows)), (rows.astype(int), np.arange(len(rows)))), (count, len(rows))
            )
            sums = members @ values.reshape(len(rows), int(np.prod(values.shape[1:])))
            axis = len(self.open) - self.open[::-1].index(j)  # the innermost of that name
            return sums.reshape(count, *values.shape[1:]).swapaxes(0, axis + 1)[0]
        return None
