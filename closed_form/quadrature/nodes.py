"""The nodes and weights of a nested integral, laid out flat."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from bothways.closed_form.quadrature.lines import Lines
from bothways.closed_form.quadrature.nested import Nested
from bothways.closed_form.quadrature.rules import SIZE, Lobatto
from bothways.closed_form.types import Array


@dataclass(frozen=True, eq=False)
class Layer:
    """The nodes of one variable, on the lines through the nodes of the layer outside it."""

    rule: Lobatto
    left: Array
    right: Array
    parent: Array
    """For each node, its node in the layer outside."""
    slot: Array
    """Its place among the panels' nodes, or −1 if it stands for a whole tail."""

    def roughness(self, terms: Array) -> Array:
        masses = np.zeros((len(self.left) * SIZE + 1, terms.shape[1]))
        masses[self.slot] = terms  # the tails go to the spare row at the end
        by_panel = np.ascontiguousarray(masses[:-1].T).reshape(terms.shape[1], -1, SIZE)
        return self.rule.roughness(self.left, self.right, by_panel).sum(axis=1)


@dataclass(frozen=True, eq=False)
class PlaneLayer:
    """The nodes of two variables at once."""

    parent: Array
    parity: Array
    gain: Array

    def roughness(self, terms: Array) -> Array:
        grids = sums(4 * self.parent + self.parity, terms, 4 * len(self.gain))
        grids = grids.reshape(len(self.gain), 4, -1)
        return self.gain @ (4 * abs(grids - grids.mean(axis=1, keepdims=True)).max(axis=1))


@dataclass(frozen=True, eq=False)
class Patch:
    """The inner nodes that belong to some of the outermost variable's values."""

    points: Array
    weights: Array
    source: Array
    """Which of those values each node has."""
    layers: tuple[Layer | PlaneLayer, ...]

    def roughness(self, terms: Array) -> Array:
        error = np.zeros(terms.shape[1])
        for depth in reversed(range(len(self.layers))):
            error += self.layers[depth].roughness(terms)
            if depth:
                terms = sums(self.layers[depth].parent, terms, len(self.layers[depth - 1].parent))
        return error


def patches(nested: Nested, points: Array, weights: Array, slight: float) -> list[Patch]:
    """Give each point the nodes of all the inner variables, but none lighter than `slight`."""
    found, source = [], np.arange(len(points))
    if nested.has_planes:
        planes = nested.planes(points)
        kept = weights[planes.plane] * planes.weights > slight
        plane, inner = planes.plane[kept], nested.placed(points[planes.plane[kept]], planes.u[kept])
        layer = PlaneLayer(plane, planes.parity[kept], planes.gain)
        found.append(Patch(inner, weights[plane] * planes.weights[kept], plane, (layer,)))
        source = source[np.isnan(planes.error)]
    points, weights, layers = points[source], weights[source], []
    for depth in range(1, len(nested.order)):
        if not len(points):
            return found
        blocks = [(start, lines) for start, lines, _ in nested.inner(points, depth)]
        each, x, weights = _layer(blocks, weights, slight)
        points, source = points[each.parent], source[each.parent]
        points[:, nested.order[depth]] = x
        layers.append(each)
    return [*found, Patch(points, weights, source, tuple(layers))]


@dataclass(frozen=True, eq=False)
class Nodes:
    outermost: Layer
    patches: list[Patch]

    @classmethod
    def of(cls, nested: Nested, outermost: Lines) -> Self:
        layer, x, weights = _layer([(0, outermost)], np.ones(1), 0)
        points = np.repeat(nested.peaks.points[:1], len(x), axis=0)
        points[:, nested.order[0]] = x
        return cls(layer, patches(nested, points, weights, slight=1e-18))

    @cached_property
    def points(self) -> Array:
        return np.concatenate([patch.points for patch in self.patches])

    @cached_property
    def weights(self) -> Array:
        return np.concatenate([patch.weights for patch in self.patches])

    def roughness(self, terms: Array) -> Array:
        """The error of the sum of each column of weight × f, from every panel of every layer."""
        ends = np.cumsum([len(patch.weights) for patch in self.patches])
        pairs = list(zip(self.patches, np.split(terms, ends[:-1]), strict=True))
        outer = sum(sums(patch.source, own, len(self.outermost.slot)) for patch, own in pairs)
        inner = sum(patch.roughness(own) for patch, own in pairs)
        return inner + self.outermost.roughness(np.asarray(outer))


def sums(group: Array, terms: Array, count: int) -> Array:
    """Each column's sum over the rows of each group."""
    members = np.ones(len(group)), group, np.arange(len(group) + 1)
    return np.asarray(sparse.csc_array(members, (count, len(group))) @ terms)


def _layer(
    blocks: list[tuple[int, Lines]], outer: Array, slight: float
) -> tuple[Layer, Array, Array]:
    """The layer, and the value and the weight of each of its nodes."""
    parts, panels = [], 0
    for start, lines in blocks:
        line, count = lines.ordered.line, lines.scan.count
        parts.append(
            (
                start + np.append(np.repeat(line, SIZE), np.repeat(np.arange(count), 2)),
                np.append(SIZE * panels + np.arange(SIZE * len(line)), np.full(2 * count, -1)),
                np.append(lines.ordered.u, lines.tails.u),
                np.append(lines.masses, lines.beyond),
            )
        )
        panels += len(line)
    parent, slot, u, share = map(np.concatenate, zip(*parts, strict=True))
    weights = outer[parent] * share
    kept, rule = weights > np.where(slot < 0, max(slight, 1e-18), slight), blocks[0][1].rule
    left = np.concatenate([lines.ordered.left for _, lines in blocks])
    right = np.concatenate([lines.ordered.right for _, lines in blocks])
    layer = Layer(rule, left, right, parent[kept], slot[kept])
    return layer, rule.coordinate.to_x(u[kept]), weights[kept]
