"""A prior and a likelihood that each change only by a common sd, as in ridge regression.

Along the singular vectors of the design, once the prior is whitened, the coefficients are
independent. So one SVD gives their integral at every point.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from bothways.closed_form.numerics.special import LOG_2PI
from bothways.closed_form.stated.density.points import Points, per_point
from bothways.closed_form.stated.normals.equations import Equations
from bothways.closed_form.stated.normals.rotations import root_of
from bothways.closed_form.types import Array

MAX_CONDITION = 100
"""Unlike QR, an SVD loses the digits of its small values, so it is used only within this ratio."""


@dataclass(frozen=True, eq=False)
class Ridge:
    prior: Equations
    data: Equations
    singular: Array
    gaps: Array
    """How far the data are from the prior mean's fit, along each singular vector."""
    residual: float
    constant: float

    @classmethod
    def of(cls, prior: Equations, data: Equations) -> Self | None:
        before, seen, size = prior.unscaled(), data.unscaled(), prior.form.layout.dense
        if before is None or seen is None or prior.form.rows != size:
            return None
        p, d = before.rest[0], root_of([seen.rest])[0]
        if not (np.isfinite(p).all() and np.isfinite(d).all()):
            return None
        if not np.linalg.cond(p[:, :-1]) < MAX_CONDITION:
            return None
        design = np.linalg.solve(p[:, :-1].T, d[:-1, :-1].T).T
        u, singular, _ = np.linalg.svd(design)
        if not singular[0] < MAX_CONDITION * singular[-1]:
            return None
        volume = size * LOG_2PI / 2 - np.linalg.slogdet(p[:, :-1])[1]
        constant = (before.log_constant + seen.log_constant + volume).item()
        gaps = u.T @ (d[:-1, -1] - design @ p[:, -1])
        return cls(prior, data, singular, gaps, d[-1, -1], constant)

    def log_integral(self, points: Points) -> Array:
        tau, sd = self.prior.common_sd(points), self.data.common_sd(points)
        spreads = np.hypot(sd[:, None], np.where(tau > 0, tau, np.nan)[:, None] * self.singular)
        along = per_point(np.log(spreads) + (self.gaps / spreads) ** 2 / 2)
        across = (self.data.form.rows - len(self.gaps)) * np.log(sd) + (self.residual / sd) ** 2 / 2
        return self.constant - along - across
