"""Independent draws by rejection, where a multiple of a Student t density covers the posterior."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import gammaln

from bothways.closed_form.numerics.triangular import cholesky, inverse, log_det
from bothways.closed_form.quadrature.density import across
from bothways.closed_form.quadrature.nested import Nested
from bothways.closed_form.types import Array

DF = 3
UNCOVERED = 1e-6
"""At most this share of the posterior lies where its density is above the envelope."""
MARGIN = 1.2
"""For a higher ratio between the nodes than at them."""
MAX_TRIES = {2: 200, 3: 400}
"""By the number of variables. With more tries for each draw, an integral for each is quicker."""


@dataclass(frozen=True, eq=False)
class Envelope:
    nested: Nested
    log_total: float
    centre: Array
    root: Array
    """Of the t's scale matrix, in u."""
    tries: float = 1
    """The multiple, which is also the mean number of tries for each draw."""

    @classmethod
    def of(cls, nested: Nested, points: Array, weights: Array, log_total: float) -> Self | None:
        """The quadrature's nodes give its shape, and measure how much of the posterior is above."""
        coordinates, size = nested.straight, points.shape[1]
        if size == 1 or any(each.axis.integer for each in coordinates):
            return None
        u = np.transpose([each.to_u(x) for each, x in zip(coordinates, points.T, strict=True)])
        centre = weights @ u
        root = cholesky((u - centre).T * weights @ (u - centre)).T
        if not np.isfinite(root).all():
            return None
        plain = cls(nested, log_total, centre, root)
        ratios = plain.ratios(u)
        ratios[~(ratios > 0)] = np.inf  # a node at which the density is noise is never drawn
        order = np.argsort(-ratios)
        tries = MARGIN * ratios[order[np.searchsorted(np.cumsum(weights[order]), UNCOVERED)]]
        return replace(plain, tries=tries) if tries < MAX_TRIES[size] else None

    def ratios(self, u: Array) -> Array:
        """Of the posterior's density to the t's."""
        size, z = len(self.centre), (u - self.centre) @ inverse(self.root)
        top = gammaln((DF + size) / 2) - gammaln(DF / 2) - size / 2 * np.log(DF * np.pi)
        logs = top - log_det(self.root) / 2 - (DF + size) / 2 * np.log1p(np.vecdot(z, z) / DF)
        nested = self.nested
        density = across(nested.integrand, nested.peaks.points, dict(enumerate(nested.straight)))
        return np.exp(density(np.zeros(len(u), int), u)[0] - self.log_total - logs)

    def draw(self, size: int, rng: np.random.Generator) -> Array:
        kept = np.empty((0, len(self.centre)))
        while len(kept) < size:
            count = min(int(1.05 * self.tries * (size - len(kept))) + 50, 50_000)
            z = rng.standard_normal((count, len(self.centre))) @ self.root
            u = self.centre + z * np.sqrt(DF / rng.chisquare(DF, (count, 1)))
            kept = np.concatenate([kept, u[self.tries * rng.random(count) < self.ratios(u)]])
        pairs = zip(self.nested.straight, kept[:size].T, strict=True)
        return np.transpose([each.to_x(u) for each, u in pairs])
