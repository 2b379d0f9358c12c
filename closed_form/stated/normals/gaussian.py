"""All the jointly Normal variables, integrated out together by least squares.

Their terms of the log joint are a constant less half a sum of squares of linear equations. QR
makes the equations triangular, and the residual that it leaves gives the integral with no
cancellation. The largest plate goes first, one entry at a time, so it costs only its length.
"""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import sympy as sp
from sympy import Expr

from bothways.closed_form.numerics.special import quiet
from bothways.closed_form.stated.conjugates.pieces import Piece
from bothways.closed_form.stated.density.joint import Joint
from bothways.closed_form.stated.density.points import Evaluator, Points, mentioned, per_point
from bothways.closed_form.stated.density.splitting import simplified
from bothways.closed_form.stated.density.summands import Summand
from bothways.closed_form.stated.normals.affine import NotLinear, Slope, slopes_of
from bothways.closed_form.stated.normals.equations import Equations
from bothways.closed_form.stated.normals.forms import Form, Layout
from bothways.closed_form.stated.normals.ridge import MAX_CONDITION, Ridge
from bothways.closed_form.stated.normals.rotations import WIDE, root_of
from bothways.closed_form.stated.normals.triangle import Triangle
from bothways.closed_form.symbolic.densities import standard
from bothways.closed_form.types import Array
from bothways.notation.expressions import Index, entry, fresh_index, rank, shape
from bothways.notation.statement import Variable

NORMAL_LAWS = ("Normal", "LogNormal", "MvNormal")


def is_normal(variable: Variable) -> bool:
    """Whether it could be one of the jointly Normal variables."""
    law = variable.law
    return law.name in ("Normal", "MvNormal", "Flat") and (law.lower, law.upper) == (-sp.oo, sp.oo)


@dataclass(frozen=True, eq=False)
class Gaussian(Piece):
    joint: Joint
    layout: Layout
    lines: dict[Variable, Equations]

    @classmethod
    def of(cls, joint: Joint, names: Collection[str], plate: str | None = None) -> Self | None:
        """None unless only Normal lines mention these variables, and only linearly in a mean."""
        # With children first, the equation that heads each column is its own prior. That one
        # outweighs all others as an sd tends to 0, and QR is stable if the largest leads.
        order = sorted(joint.statement.variables, key=lambda v: v.law.name != "Flat")[::-1]
        block = [v for v in order if v.name in names]
        sources = {s.source for s in joint.summands if not s.unknown.isdisjoint(names)}
        lines = [v for v in (*block, *order) if v.name in sources]
        if len(set(lines)) < len(sources) or not all(map(is_normal, block)):
            return None
        try:
            residuals = {line: _residuals(line, joint, names) for line in lines}
        except NotLinear:
            return None
        plates = [v.name for v in block if all(_one_entry(v.name, *r) for r in residuals.values())]
        if plate is None and plates and joint.size(largest := max(plates, key=joint.size)) > 1:
            plate = largest
        if plate not in (None, *plates):
            return None
        layout = Layout({v.name: joint.shape(v.name) for v in block}, plate)
        equations = {
            line: Equations(Form(tuple(slopes), indices, layout, joint.inputs), spread)
            for line, (slopes, indices, spread) in residuals.items()
        }
        dense_first = sorted(equations, key=lambda line: line.name == plate)
        return cls(joint, layout, {line: equations[line] for line in dense_first})

    def by_group(self) -> Self:
        return replace(self, lines={v: replace(e, by_group=True) for v, e in self.lines.items()})

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(self.layout.shapes)

    @cached_property
    def owned(self) -> tuple[Summand, ...]:
        sources = {line.name for line in self.lines}
        return tuple(s for s in self.joint.summands if s.source in sources and not s.inequality)

    @cached_property
    def _equations(self) -> list[Equations]:
        return [
            e
            for line in self.lines.values()
            for e in ([line] if line.by_group else line.in_strata())
        ]

    @property
    def width(self) -> int:
        return sum(equations.width for equations in self._equations) + self.layout.dense**2

    @cached_property
    def _jacobians(self) -> list[Evaluator]:
        logs = (line for line in self.lines if line.law.name == "LogNormal")
        return [Evaluator(-sp.log(line.left), self.joint.inputs, line.indices) for line in logs]

    def _log_jacobian(self, points: Points) -> Array:
        return sum((per_point(jacobian(points)) for jacobian in self._jacobians), np.zeros(1))

    @cached_property
    @quiet
    def _ridge(self) -> Ridge | None:
        is_wide = self.layout.dense >= WIDE and self.layout.plate is None
        return Ridge.of(*self._equations) if is_wide and len(self._equations) == 2 else None

    @property
    def integral_width(self) -> int:
        return self.width if self._ridge is None else 4 * self.layout.dense

    @quiet
    def log_integral(self, points: Points) -> tuple[Array, Array | float]:
        if self._ridge is None:
            return super().log_integral(points)
        logs = self._ridge.log_integral(points)
        return logs + self._log_jacobian(points), MAX_CONDITION * abs(logs)

    @quiet
    def at(self, points: Points) -> Triangle:
        groups, columns = self.layout.groups, self.layout.dense + 1
        by_group = any(equations.by_group for equations in self.lines.values())
        norms, heads = np.zeros((1, groups)), np.zeros((1, groups, columns))
        constant = self._log_jacobian(points)
        rows, started = [] if by_group else [np.zeros((1, 0, columns))], False
        for equations in self._equations:
            new = equations.at(points)
            constant = constant + new.log_constant
            rows.append(new.rest)
            if new.norms.size and not started:
                norms, heads, started = new.norms, new.heads, True
            elif new.norms.size:  # Givens's rotation leaves one equation in θⱼ, and one without
                both = np.sqrt(norms**2 + new.norms**2)
                if not ((both > 1e-150) & (both < 1e150)).all():  # slower, but it cannot overflow
                    both = np.hypot(norms, new.norms)
                cos = np.where(both > 0, norms / both, 1)[..., None]
                sin = np.where(both > 0, new.norms / both, 0)[..., None]
                left = cos * new.heads - sin * heads
                rows.append(left[:, :, None] if by_group else left)
                norms, heads = both, cos * heads + sin * new.heads
        if by_group:
            squares = sum(np.square(each).sum(axis=(2, 3)) for each in rows)
            return Triangle(
                self.layout,
                self.joint.statement,
                norms,
                heads,
                np.zeros((1, 1, 1)),
                np.asarray(squares),
                constant,
            )
        root = root_of(rows)
        return Triangle(
            self.layout, self.joint.statement, norms, heads, root, root[:, -1, -1:] ** 2, constant
        )


def _residuals(
    line: Variable, joint: Joint, names: Collection[str]
) -> tuple[list[Slope], tuple[Index, ...], Expr]:
    if line.law.name not in NORMAL_LAWS or line.law.is_truncated:
        raise NotLinear
    mean, spread = standard(line.law)
    x, indices = sp.log(line.left) if line.law.name == "LogNormal" else line.left, line.indices
    if not mentioned(spread).isdisjoint(names):
        raise NotLinear
    if line.law.name == "MvNormal":
        k = fresh_index(shape(x)[0], x, mean, spread, *indices)
        x, mean, indices = entry(x, k), entry(mean, k) if rank(mean) else mean, (*indices, k)
    return slopes_of(x - mean, names, indices), indices, simplified(spread, joint.ranges)


def _one_entry(name: str, slopes: list[Slope], indices: tuple[Index, ...], spread: Expr) -> bool:
    own = [slope for slope in slopes if slope.name == name]
    simple = not rank(spread) and not any(slope.inner for slope in own)
    return not own or (simple and len({slope.positions for slope in own}) == 1)
