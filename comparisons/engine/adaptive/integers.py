"""Metropolis steps for discrete variables, whose values are the last entries of u."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np
import pytensor.tensor as pt
from pytensor.graph import ancestors

from bothways.comparisons.engine import rewrites
from bothways.comparisons.engine.adaptive.centring import Centring
from bothways.comparisons.engine.compiled import Goal
from bothways.comparisons.engine.flat import Flat
from bothways.comparisons.engine.symbolic import Symbolic
from bothways.comparisons.engine.target import Target
from bothways.comparisons.engine.tensors import Array, Tensor, substitute

FEW = 4
"""A vector with more entries is worth compiling a function for, which moves them all at once."""


@dataclass(frozen=True, eq=False)
class Block:
    """Entries of u that are independent of each other, given all the rest."""

    span: slice
    heights: Callable[[Array], Array]
    """u → for each entry, the terms of the log density that depend on it."""
    low: float
    high: float
    tries: int
    reach: Array | float = 30.0
    """The longest step that is proposed."""
    drag: Array | None = None
    """How far the continuous entries are moved along with a unit step of a single entry."""

    def move(self, u: Array, rng: np.random.Generator) -> Array:
        heights = self.heights(u)
        side, length, kind, chance = rng.random((4, self.tries, self.span.stop - self.span.start))
        steps = np.copysign(np.floor((1 + self.reach) ** length), side - 0.5)
        anywhere = kind < (0.3 if self.high - self.low > 9 else 1) * (self.high - self.low < np.inf)
        for i, threshold in enumerate(np.log(chance)):
            old = u[self.span]
            new = old + steps[i]
            if anywhere[i].any():  # any other value, with equal chances
                other = self.low + np.floor(length[i] * (self.high - self.low))
                new = np.where(anywhere[i], other + (other >= old), new)
            trial = u.copy()
            trial[self.span] = new = np.where((new < self.low) | (new > self.high), old, new)
            if self.drag is not None and i % 2:
                trial[: len(self.drag)] += self.drag * (new - old)
            try:
                proposed = self.heights(trial)
            except IndexError:  # the value picks an entry that does not exist
                continue
            if (taken := threshold < proposed - heights).any():
                trial[self.span] = np.where(taken, new, old)
                u, heights = trial, np.where(taken, proposed, heights)
        return u

    def tuned(self, draws: Array, continuous: int) -> "Block":
        """With steps that suit these draws of u, which are shaped (chain, draw, entry)."""
        gaps = np.concatenate(draws - draws.mean(axis=1, keepdims=True))
        own, drag = gaps[:, self.span], None
        if self.tries > 2 and own.any():
            drag = own[:, 0] @ gaps[:, :continuous] / (own**2).sum()
        return replace(self, reach=3 + 6 * own.std(axis=0), drag=drag)


def blocks_of(target: Target, u: Array, rng: np.random.Generator) -> Iterator[Block]:
    """`u` is any point that the model allows."""
    centring, f = target.compiled.coordinates, target.log_density(Goal.SAMPLE)
    assert isinstance(centring, Centring)
    for rv, span in centring.spans.items():
        count, bounds = span.stop - span.start, _bounds(target.compiled.symbolic, rv)
        if count > FEW and (own := _own_terms(target, centring, rv)):
            block = Block(span, own, *bounds, tries=2)
            if _are_independent(block, u, rng):
                yield block
                continue
        for i in range(span.start, span.stop):
            tries = 6 if count == 1 else 1 if bounds[1] - bounds[0] < 3 else 2
            yield Block(slice(i, i + 1), lambda u: np.array([f(u)[0]]), *bounds, tries)


def _bounds(symbolic: Symbolic, rv: Tensor) -> tuple[float, float]:
    """The least and the greatest value, where these are fixed and easily told."""
    op = rv.owner.op
    name = getattr(op, "name", "")
    if name == "bernoulli":
        return 0, 1
    if name == "categorical":
        return 0, int(op.dist_params(rv.owner)[0].shape[-1].eval(mode="FAST_COMPILE")) - 1
    if name == "discrete_uniform":
        ends = op.dist_params(rv.owner)
        if set(symbolic.values).isdisjoint(ancestors(ends)):
            low, high = (end.eval(mode="FAST_COMPILE") for end in ends)
            return float(np.min(low)), float(np.max(high))
    return -np.inf, np.inf


def _own_terms(target: Target, centring: Centring, rv: Tensor) -> Callable[[Array], Array] | None:
    """Each entry's share of the log density, if every term that has it is shaped like it."""
    compiled, symbolic = target.compiled, target.compiled.symbolic
    value = symbolic.values[rv]
    terms = [t for t in (*symbolic.prior_terms, *symbolic.likelihood_terms) if _uses(t, value)]
    moves_others = _uses(centring.log_jacobian, centring.values[value])
    if moves_others or any(term.ndim < value.ndim for term in terms):
        return None
    if rv not in compiled.samplers:
        own = [term.sum(axis=tuple(range(value.ndim, term.ndim))).ravel() for term in terms]
        joined = rewrites.stabilised(substitute(pt.concatenate(own), centring.values))
        compiled.samplers[rv] = Flat(centring.u, [joined])
    shares = compiled.samplers[rv].bound(centring.width(), target.inputs)
    count = centring.spans[rv].stop - centring.spans[rv].start
    return lambda u: shares(u).reshape(len(terms), count).sum(axis=0)


def _uses(expression: Tensor, variable: Tensor) -> bool:
    return any(each is variable for each in ancestors([expression]))


@np.errstate(all="ignore")
def _are_independent(block: Block, u: Array, rng: np.random.Generator) -> bool:
    """Whether changing some entries leaves the others' terms as they were."""
    u = u.copy()
    try:
        with rewrites.compiling():
            before = block.heights(u)
        for _ in range(20):
            changed, trial = rng.random(len(before)) < 0.5, u.copy()
            steps = changed * rng.choice([-1, 1], len(before))
            trial[block.span] = (u[block.span] + steps).clip(block.low, block.high)
            after = block.heights(trial)
            if not np.array_equal(after[~changed], before[~changed]):
                return False
            u[block.span] = np.where(np.isfinite(after), trial[block.span], u[block.span])
            before = np.where(np.isfinite(after), after, before)
    except (ValueError, IndexError):  # the terms have other lengths
        return False
    return True
