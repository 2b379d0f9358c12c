"""The variables that are left to quadrature, as the axes of an integral."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bothways.closed_form.numerics.special import quiet
from bothways.closed_form.quadrature.axes import Axis
from bothways.closed_form.stated.conjugates.collected import fixed_bounds, kinks
from bothways.closed_form.stated.density.joint import Joint
from bothways.closed_form.symbolic.densities import standard
from bothways.closed_form.symbolic.evaluate import evaluate
from bothways.closed_form.types import Array

GUESSES = 48


@dataclass(frozen=True, eq=False)
class Remaining:
    joint: Joint
    names: tuple[str, ...]
    first_face: int = 0
    """A Dirichlet's axes are the shares in which a stick is broken, starting from this entry."""

    def is_simplex(self, name: str) -> bool:
        return self.joint.statement[name].law.name == "Dirichlet"

    @cached_property
    def _axes(self) -> dict[str, list[Axis]]:
        return {name: self._axes_of(name) for name in self.names}

    @cached_property
    def axes(self) -> tuple[Axis, ...]:
        return tuple(axis for each in self._axes.values() for axis in each)

    @cached_property
    def columns(self) -> dict[str, slice]:
        ends = np.cumsum([len(each) for each in self._axes.values()], dtype=int).tolist()
        pairs = zip(self._axes.items(), ends, strict=True)
        return {name: slice(end - len(axes), end) for (name, axes), end in pairs}

    def _axes_of(self, name: str) -> list[Axis]:
        variable, shape = self.joint.statement[name], self.joint.shape(name)
        labels = [
            f"{name}{[k + 1 for k in index]}" if index else name for index in np.ndindex(shape)
        ]
        if self.is_simplex(name):
            faces = np.roll(np.reshape(labels, (-1, shape[-1])), -self.first_face, axis=1)
            return [Axis(str(label), 0.0, 1.0) for label in faces[:, :-1].flat]
        if variable.law.name == "VonMises" and not variable.law.is_truncated:
            return [Axis(label, -np.pi, np.pi, periodic=True) for label in labels]
        (low, high), whole = fixed_bounds(self.joint, name), variable.law.signature.discrete
        low, high = (np.ceil(low), np.floor(high)) if whole else (low, high)
        if not (low < high + whole).all():
            k = int(np.argmin(low < high + whole))
            raise variable.error(
                f"the data are impossible under this prior: {labels[k]} would have to be at least "
                f"{low[k]:.12g} and at most {high[k]:.12g}"
            )
        ends = zip(labels, low.tolist(), high.tolist(), kinks(self.joint, name), strict=True)
        return [Axis(label, a, b, whole, kinks=own) for label, a, b, own in ends]

    def named(self, points: Array) -> dict[str, Array]:
        """Rows of points as each variable's values."""
        values = {}
        for name, columns in self.columns.items():
            x, shape = points[:, columns], self.joint.shape(name)
            if self.is_simplex(name):
                shares = np.insert(x.reshape(len(x), -1, shape[-1] - 1), shape[-1] - 1, 1, axis=-1)
                x = np.roll(shares * _stick_left(shares), self.first_face, axis=-1)
            values[name] = x.reshape(len(x), *shape)
        return values

    @quiet
    def log_jacobian(self, points: Array) -> Array:
        total = np.zeros(len(points))
        for name in filter(self.is_simplex, self.names):
            shares = points[:, self.columns[name]].reshape(
                len(points), -1, self.joint.shape(name)[-1] - 1
            )
            total += np.log(_stick_left(shares)).sum(axis=(1, 2))
        return total

    @quiet
    def guesses(self) -> Array:
        """Points from which to look for the posterior, on the scales of the priors and the data."""
        joint, rng = self.joint, np.random.default_rng(0)
        observed = (joint.inputs.values[variable.name] for variable in joint.statement.observed)
        scales = [
            f(x) for x in observed if x.size for f in (np.mean, np.std, np.var, np.max, np.min)
        ]
        columns = []
        for name, axes in self._axes.items():
            variable = joint.statement[name]
            known = [f for f in standard(variable.law) if joint.ranges.is_known(f)]
            own = [
                x for f in known for x in evaluate(f, joint.inputs, {}, variable.indices).flat[:3]
            ]
            pool = np.array([1.0, *own, *scales])
            pool = np.r_[0.0, pool, pool, 1 / pool, np.log(pool), 2 * pool]
            for axis in axes:
                inner = np.r_[
                    axis.lower + abs(pool), axis.upper - abs(pool), axis.lower / 2 + axis.upper / 2
                ]
                tried = np.round(np.r_[pool, inner]) if axis.integer else np.r_[pool, inner]
                inside = (tried > axis.lower - axis.integer) & (tried < axis.upper + axis.integer)
                columns.append(rng.choice(tried[inside & np.isfinite(tried)], GUESSES))
        return np.unique(np.reshape(columns, (-1, GUESSES)).T, axis=0)


def _stick_left(shares: Array) -> Array:
    """How much of the stick there is before each break."""
    return np.insert(np.cumprod(1 - shares[..., :-1], axis=-1), 0, 1, axis=-1)
