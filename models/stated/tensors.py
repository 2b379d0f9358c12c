"""A formula as a PyTensor graph, with one axis for each of its free indices."""

import operator
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any, Self

import numpy as np
import pymc as pm
import pytensor.tensor as pt
import sympy as sp
from pytensor.graph.basic import Constant
from sympy import Expr

from bothways.models.types import Array, Tensor
from bothways.notation import expressions as ex
from bothways.notation.expressions import Index, Name
from bothways.notation.statement import Inputs


@dataclass(frozen=True)
class Entries:
    """A tensor whose leading axes belong to indices. The rest are the formula's own."""

    tensor: Tensor
    indices: tuple[Index, ...] = ()

    @property
    def rank(self) -> int:
        return self.tensor.ndim - len(self.indices)

    def along(self, indices: Sequence[Index], rank: int | None = None) -> Tensor:
        """The tensor, ready to broadcast against one with these indices and this many own axes."""
        own = range(len(self.indices), self.tensor.ndim)
        order: list[Any] = [self.indices.index(i) if i in self.indices else "x" for i in indices]
        order += ["x"] * ((rank or 0) - self.rank) + [*own]
        while order and order[0] == "x":
            order.pop(0)
        return self.tensor if order == [*range(self.tensor.ndim)] else self.tensor.dimshuffle(order)


def combine(function: Callable[..., Tensor], *parts: Entries) -> Entries:
    """Apply a function that acts entry by entry."""
    indices, rank = _indices(parts), max(part.rank for part in parts)
    return Entries(function(*(part.along(indices, rank) for part in parts)), indices)


def computed(tensor: Tensor) -> Array:
    """The value of a tensor that depends on nothing unknown."""
    with np.errstate(all="ignore"):
        return tensor.data if isinstance(tensor, Constant) else tensor.eval(mode="FAST_COMPILE")


def constant(value: Any, name: str | None = None) -> Tensor:
    """Left to itself, PyTensor would keep 2 or 0.5 in few bits, and take its log in single ones."""
    return pt.constant(np.asarray(value, dtype="float64"), name=name)


@dataclass(frozen=True)
class Tensors:
    """What each name stands for."""

    inputs: Inputs
    values: Mapping[str, Entries]

    @classmethod
    def of(cls, inputs: Inputs) -> Self:
        return cls(inputs, {k: Entries(constant(v, k)) for k, v in inputs.values.items()})

    def given(self, values: Mapping[str, Entries]) -> Self:
        return replace(self, values={**self.values, **values})

    def lengths(self, indices: Sequence[Index]) -> tuple[int, ...]:
        return self.inputs.shape(tuple(index.size for index in indices))

    def filled(self, part: Entries, indices: Sequence[Index]) -> Tensor:
        """The tensor with a whole axis for each index, repeated along those that it lacks."""
        tensor = part.along(indices)
        if set(indices) == set(part.indices):
            return tensor
        own = tuple(part.tensor.shape)[len(part.indices) :]
        return pt.broadcast_to(tensor, (*self.lengths(indices), *own))

    def reduced(self, function: Callable[..., Tensor], part: Entries, index: Index) -> Entries:
        indices = tuple(dict.fromkeys((*part.indices, index)))
        tensor = function(self.filled(part, indices), axis=indices.index(index))
        return Entries(tensor, tuple(each for each in indices if each != index))

    def __call__(self, formula: Expr) -> Entries:
        match formula:
            case Name():
                value = self.values[formula.name]
                return replace(value, tensor=value.tensor.astype("float64"))
            case Index():
                return Entries(constant(np.arange(self.lengths([formula])[0]) + 1), (formula,))
            case ex.Size():
                return Entries(constant(self.inputs.sizes[formula]))
            case _ if formula.is_Atom:
                return Entries(constant(float(formula) if formula.is_extended_real else np.nan))
            case ex.At():
                return reduce(self._at, formula.args[1:], self(formula.args[0]))
            case ex.Each():
                body = self(formula.body)
                outer = tuple(each for each in body.indices if each != formula.index)
                return Entries(self.filled(body, (*outer, formula.index)), outer)
            case ex.Binder():
                return self.reduced(_REDUCTIONS[formula.func], self(formula.body), formula.index)
            case sp.Pow() if formula.exp in _POWERS:
                return combine(_POWERS[formula.exp], self(formula.base))
        parts = [self(part) for part in formula.args]
        if formula.func in _ENTRYWISE:
            return combine(_ENTRYWISE[formula.func], *parts)
        indices = _indices(parts)
        if isinstance(formula, ex.Vector):
            stacked = pt.stack([self.filled(part, indices) for part in parts], axis=len(indices))
            return Entries(stacked, indices)
        if isinstance(formula, ex.MatrixProduct):
            left, right = parts
            if not right.indices:
                return Entries(left.tensor @ right.tensor, indices)
            product = _PRODUCTS[left.rank, right.rank]
            return Entries(product(left.along(indices), right.along(indices)), indices)
        if isinstance(formula, ex.Outer):
            return combine(lambda u, v: u[..., :, None] * v[..., None, :], *parts)
        return Entries(_OF_MATRICES[formula.func](parts[0].tensor), indices)

    def _at(self, whole: Entries, position: Expr) -> Entries:
        """Take the first of the formula's own axes. For x[i] that is only a matter of naming it."""
        axis = len(whole.indices)
        if isinstance(position, Index) and position not in whole.indices:
            return Entries(whole.tensor, (*whole.indices, position))
        place = self(position)
        if isinstance(place.tensor, Constant):
            picks = pt.constant(place.tensor.data.astype("int64") - 1, name=place.tensor.name)
        else:  # a sampler may propose a position that does not exist, before it rejects it
            picks = pt.clip(place.tensor.astype("int64"), 1, whole.tensor.shape[axis]) - 1
        if set(place.indices).isdisjoint(whole.indices):
            return Entries(whole.tensor[(slice(None),) * axis + (picks,)], _indices([whole, place]))
        indices = _indices([whole, place])
        every = [
            Entries(pt.arange(length), (index,)).along(indices)
            for index, length in zip(whole.indices, self.lengths(whole.indices), strict=True)
        ]
        return Entries(whole.tensor[*every, Entries(picks, place.indices).along(indices)], indices)


def _indices(parts: Sequence[Entries]) -> tuple[Index, ...]:
    return tuple(dict.fromkeys(index for part in parts for index in part.indices))


def inverse(matrix: Tensor) -> Tensor:
    """PyMC gets an MvNormal's density wrong if it sees that each row's covariance is an inverse."""
    if matrix.ndim == 2:
        return pt.linalg.inv(matrix)
    return pt.linalg.solve(matrix, pt.eye(matrix.shape[-1]), b_ndim=2)


def _log_beta(a: Tensor, b: Tensor) -> Tensor:
    return pt.gammaln(a) + pt.gammaln(b) - pt.gammaln(a + b)


def _log_choose(n: Tensor, k: Tensor) -> Tensor:
    return pt.gammaln(n + 1) - pt.gammaln(k + 1) - pt.gammaln(n - k + 1)


def _as_number(compare: Callable[..., Tensor]) -> Callable[..., Tensor]:
    return lambda a, b: compare(a, b).astype("float64")


_ENTRYWISE: dict[Any, Callable[..., Tensor]] = {
    sp.Add: pt.add,
    sp.Mul: pt.mul,
    sp.Pow: operator.pow,
    sp.exp: pt.exp,
    sp.log: pt.log,
    sp.Abs: pt.abs,
    sp.sign: pt.sign,
    sp.floor: pt.floor,
    sp.ceiling: pt.ceil,
    sp.sin: pt.sin,
    sp.cos: pt.cos,
    sp.atan: pt.arctan,
    sp.atan2: pt.arctan2,
    sp.re: lambda x: x,  # SymPy brings these two in where it cannot tell that a number is real
    sp.im: pt.zeros_like,
    ex.Less: _as_number(pt.lt),
    ex.AtMost: _as_number(pt.le),
    ex.Equal: _as_number(pt.eq),
    ex.If: pt.switch,
    ex.Greatest: lambda *values: reduce(pt.maximum, values),
    ex.Least: lambda *values: reduce(pt.minimum, values),
    ex.Logistic: pt.sigmoid,
    ex.Phi: lambda x: pm.math.erfc(-x / np.sqrt(2)) / 2,
    ex.LogGamma: pt.gammaln,
    ex.LogBeta: _log_beta,
    ex.LogChoose: _log_choose,
    ex.LogBessel: lambda x: pt.log(pt.ive(0, x)) + pt.abs(x),
}
_POWERS = {sp.S.Half: pt.sqrt, sp.Integer(2): pt.square, sp.Integer(-1): pt.reciprocal}
_REDUCTIONS: dict[Any, Callable[..., Tensor]] = {
    ex.SumOver: pt.sum,
    ex.ProductOver: pt.prod,
    ex.MaxOver: pt.max,
    ex.MinOver: pt.min,
}
_PRODUCTS: dict[tuple[int, int], Callable[..., Tensor]] = {
    # With many draws of many rows, the products of all the entries would fill the memory.
    (1, 1): lambda u, v: pt.vecdot(u, v) if u.ndim > 2 else (u * v).sum(axis=-1),
    (1, 2): pt.vecmat,
    (2, 1): pt.matvec,
    (2, 2): pt.matmul,
}
_OF_MATRICES: dict[Any, Callable[[Tensor], Tensor]] = {
    ex.Transposed: lambda matrix: matrix.mT,
    ex.Inverted: inverse,
    ex.Det: pt.linalg.det,
    ex.TraceOf: lambda matrix: pt.diagonal(matrix, axis1=-2, axis2=-1).sum(axis=-1),
    ex.Diagonal: lambda vector: vector[..., None] * pt.eye(vector.shape[-1]),
}
