"""Choose what to integrate out, so that as little as possible is left to quadrature.

Given the variables that are left, the others must fall apart into pieces that are independent of
each other and have closed forms. Each of their marginals is then a mixture of standard laws.
"""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations, islice

from bothways.closed_form.stated.conjugates.childless import Childless
from bothways.closed_form.stated.conjugates.conjugate import Conjugate
from bothways.closed_form.stated.conjugates.finite import Finite
from bothways.closed_form.stated.conjugates.pieces import NoExactAnswer, Piece
from bothways.closed_form.stated.conjugates.simplex import Simplex
from bothways.closed_form.stated.conjugates.wishart import Covariance
from bothways.closed_form.stated.density.joint import Joint
from bothways.closed_form.stated.density.points import mentioned
from bothways.closed_form.stated.density.summands import Summand
from bothways.closed_form.stated.normals.gaussian import NORMAL_LAWS, Gaussian, is_normal
from bothways.closed_form.stated.normals.scaled import Scaled

MAX_CONTINUOUS, MAX_INTEGERS = 3, 1
MAX_TRIES = 3000

type Names = tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Plan:
    left: Names
    pieces: tuple[Piece, ...]
    direct: tuple[Summand, ...]
    """The terms of the log joint that no piece accounts for."""

    @property
    def width(self) -> int:
        return sum(p.width for p in self.pieces) + sum(s.width for s in self.direct)


@dataclass(frozen=True, eq=False)
class Planner:
    joint: Joint
    not_standard: set[str] = field(default_factory=set)
    _pieces: dict[Names, Piece | None] = field(default_factory=dict)

    @cached_property
    def _links(self) -> set[tuple[frozenset[str], frozenset[str]]]:
        """Sets of variables that are tied together, unless all of the second set are given."""
        links = {(summand.unknown, summand.unknown) for summand in self.joint.summands}
        for line in self.joint.statement.variables:
            if line.law.name in NORMAL_LAWS:  # a block takes such a line whole, with its branches
                arguments = line.law.arguments
                links.add(
                    (
                        mentioned(line.left, *arguments.values()),
                        mentioned(line.left, arguments["mean"]),
                    )
                )
        return links

    def groups(self, names: Collection[str]) -> list[Names]:
        """The variables, in sets that are independent once all others are given."""
        group = {name: frozenset([name]) for name in names}
        for link, through in self._links:
            if not through.isdisjoint(group):
                whole = frozenset().union(*(group[name] for name in link if name in group))
                group.update(dict.fromkeys(whole, whole))
        return [
            tuple(name for name in names if name in each) for each in dict.fromkeys(group.values())
        ]

    def plan(self, names: Names) -> Plan:
        """For one independent group."""
        for left in islice(self._choices(names), MAX_TRIES):
            if (pieces := self.pieces([name for name in names if name not in left])) is not None:
                touching = (s for s in self.joint.summands if not s.unknown.isdisjoint(names))
                return Plan(left, pieces, unowned(touching, pieces))
        raise self._refusal(names)

    def pieces(self, names: Collection[str]) -> tuple[Piece, ...] | None:
        pieces = []
        for group in self.groups(names):
            if (piece := self.piece(group)) is None:
                return None
            pieces.append(piece)
        return tuple(pieces)

    def piece(self, names: Names) -> Piece | None:
        if not self.not_standard.isdisjoint(names):
            return None
        if names not in self._pieces:
            self._pieces[names] = next(filter(None, self._candidates(names)), None)
        return self._pieces[names]

    def _candidates(self, names: Names) -> Iterator[Piece | None]:
        joint = self.joint
        others = [name for name in names if not is_normal(joint.statement[name])]
        if not others:
            yield Gaussian.of(joint, names)
        if len(names) == 1:
            yield Conjugate.of(joint, names[0], joint.summands)
            for kind in Simplex, Finite, Childless:
                yield kind.of(joint, names[0])
        elif len(others) == 1:
            yield Scaled.of(joint, [name for name in names if name not in others], others[0])
        yield Covariance.of(joint, names)

    def numbers(self, names: Iterable[str]) -> tuple[int, int]:
        """How many continuous numbers these variables hold, and how many whole ones."""
        counts = [0, 0]
        for name in names:
            law, size = self.joint.statement[name].law, self.joint.size(name)
            if law.name == "Dirichlet":
                size -= size // self.joint.shape(name)[-1]
            counts[law.signature.discrete] += size
        return counts[0], counts[1]

    def _fits(self, names: Names) -> bool:
        continuous, whole = self.numbers(names)
        signatures = (self.joint.statement[name].law.signature for name in names)
        plain = all(s.rank == 0 or (s.rank == 1 and not s.discrete) for s in signatures)
        return plain and continuous <= MAX_CONTINUOUS and whole <= MAX_INTEGERS

    def _choices(self, names: Names) -> Iterator[Names]:
        """What could be left to quadrature, with the cheapest first."""
        yield ()
        small = [name for name in names if self._fits((name,))]
        needed = tuple(name for name in small if self._must_be_left(name))
        free = [name for name in small if name not in needed]
        sizes = range(MAX_CONTINUOUS + MAX_INTEGERS + 1 - len(needed))
        sets = islice((s for size in sizes for s in combinations(free, size)), 10 * MAX_TRIES)
        choices = [tuple(sorted((*needed, *each), key=names.index)) for each in sets]

        def cost(left: Names) -> tuple[int, ...]:
            # A location is better integrated out than a scale: as the scale tends to 0, whatever
            # depends on the location would have a spike at each node.
            normal = sum(is_normal(self.joint.statement[name]) for name in left)
            return (*self.numbers(left), normal)

        yield from sorted(filter(self._fits, choices), key=cost)

    def _must_be_left(self, name: str) -> bool:
        """Whether it has no closed form even with everything else given."""
        return self.piece((name,)) is None

    def _refusal(self, names: Names) -> NoExactAnswer:
        out: list[str] = []
        for _ in range(2):  # a scale can only join a block that is there already
            for name in sorted(names, key=self.joint.size, reverse=True):
                trial = [each for each in names if each in out or each == name]
                out = trial if self.pieces(trial) is not None else out
        left = [name for name in names if name not in out]
        shown = [n + f" ({self.joint.size(n)} entries)" * (self.joint.size(n) > 1) for n in left]
        start = (
            f"after integrating out {', '.join(out)},"
            if out
            else "nothing can be integrated out, so"
        )
        return NoExactAnswer(
            f"this model has no exact answer: {start} what remains is {', '.join(shown)}. "
            f"Quadrature reaches {MAX_CONTINUOUS} continuous numbers and {MAX_INTEGERS} whole "
            "number, and no random matrix. `derive` still gives the full conditionals"
        )


def unowned(summands: Iterable[Summand], pieces: Iterable[Piece]) -> tuple[Summand, ...]:
    owned = {summand for piece in pieces for summand in piece.owned}
    return tuple(summand for summand in summands if summand not in owned)
