"""The first step of a derivation: find the terms that mention one entry of a variable."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

import sympy as sp
from sympy import Expr

from bothways.closed_form.symbolic.algebra import complement, is_indicator, sum_over
from bothways.closed_form.symbolic.densities import Term
from bothways.notation import expressions as ex
from bothways.notation.expressions import Index, rank, substitute

MAX_BRANCHES = 4
"""How many conditions in one term are split into cases."""


@dataclass(frozen=True)
class Piece:
    """A term, as it bears on entry j of a variable: the sum over `indices` of [g = j] × `body`."""

    body: Expr
    indices: tuple[Index, ...]
    source: str
    picked: Mapping[Index, Expr] = field(default_factory=dict)
    """For each index j of the variable that the term reaches through a formula g, that formula."""

    def weighted(self, value: Expr) -> Expr:
        return sp.Mul(value, *(ex.Equal(position, j) for j, position in self.picked.items()))

    def summed(self, value: Expr) -> Expr:
        return sum_over(self.weighted(value), *self.indices)

    def as_term(self, value: Expr, plates: tuple[Index, ...]) -> Term:
        """The value summed over the variable's own indices too."""
        unpicked = tuple(index for index in plates if index not in self.picked)
        return Term(substitute(value, dict(self.picked)), (*unpicked, *self.indices), self.source)


def mentions(formula: Expr, symbol: Expr) -> bool:
    return symbol in ex.free_in(formula)


def separated(term: Term | Piece, symbol: Expr, splits: int = MAX_BRANCHES) -> Iterator[Piece]:
    """The term in additive pieces, with each inner sum and each `if` around the symbol opened."""
    piece = term if isinstance(term, Piece) else Piece(term.body, term.indices, term.source)
    factors = sp.Mul.make_args(piece.body)
    inner, *others = [factor for factor in factors if mentions(factor, symbol)] or [sp.S.One]
    weight = sp.Mul(*(factor for factor in factors if factor != inner))
    if not others and inner.is_Add:
        parts = [replace(piece, body=weight * part) for part in inner.args]
    elif not others and isinstance(inner, ex.SumOver):
        index = ex.fresh_index(inner.index.size, weight, *piece.indices, *piece.picked, inner.body)
        body = weight * substitute(inner.body, {inner.index: index})
        parts = [replace(piece, body=body, indices=(*piece.indices, index))]
    elif splits and (cases := _cases(piece.body, symbol)):
        parts, splits = [replace(piece, body=case) for case in cases], splits - 1
    else:
        yield piece
        return
    for part in parts:
        yield from separated(part, symbol, splits)


def _cases(body: Expr, symbol: Expr) -> list[Expr]:
    """f(if(c, a, b)) is [c] f(a) + [not c] f(b). A choice from a list, [a, b][z], is alike."""
    for choice in sp.preorder_traversal(body):
        if isinstance(choice, ex.If):
            test, *branches = choice.args
            holds = test if is_indicator(test) else 1 - ex.Equal(test, 0)
            conditions = [holds, complement(holds)]
        elif isinstance(choice, ex.At) and isinstance(choice.args[0], ex.Vector):
            vector, test, *further = choice.args
            branches = [ex.entry(branch, *further) for branch in vector.args]
            conditions = [ex.Equal(test, k + 1) for k in range(len(branches))]
        else:
            continue
        is_outermost = test.free_symbols <= body.free_symbols and not rank(test)
        if is_outermost and mentions(choice, symbol) and not mentions(test, symbol):
            pairs = zip(conditions, branches, strict=True)
            return [condition * body.xreplace({choice: branch}) for condition, branch in pairs]
    return []


def for_entry(piece: Piece, symbol: Expr, plates: tuple[Index, ...], t: Expr) -> Piece | None:
    """The piece with t in place of symbol[plates]. None if it ties several entries together."""
    if not plates:
        return replace(piece, body=substitute(piece.body, {symbol: t}))
    piece = _with_other_letters(piece, plates)
    uses = [each for each in piece.body.atoms(ex.At) if each.args[0] == symbol]
    places = {each.args[1 : len(plates) + 1] for each in uses}
    body = piece.body.xreplace({each: ex.entry(t, *each.args[len(plates) + 1 :]) for each in uses})
    if len(places) != 1 or mentions(body, symbol) or len(place := places.pop()) < len(plates):
        return None
    is_inside_a_sum = not sp.Tuple(*place).free_symbols <= piece.body.free_symbols
    if is_inside_a_sum or any(mentions(position, symbol) for position in place):
        return None
    indices, picked = list(piece.indices), dict(piece.picked)
    renamed: dict[Expr, Expr] = {}
    for j, position in zip(plates, place, strict=True):
        if position in indices and position.size == j.size:  # only one term of the sum remains
            indices.remove(position)
            renamed[position] = j
        else:
            picked[j] = position
    # Where g[i] = j, var[g[i]] is var[j].
    same = {g: j for j, g in picked.items() if isinstance(g, ex.At) and j in plates}
    body = body.xreplace({at: _moved(at, same) for at in body.atoms(ex.At)})
    picked = {j: substitute(position, renamed) for j, position in picked.items()}
    return Piece(substitute(body, renamed), tuple(indices), piece.source, picked)


def _moved(at: Expr, positions: Mapping[Expr, Expr]) -> Expr:
    return ex.At(at.args[0], *(positions.get(position, position) for position in at.args[1:]))


def _with_other_letters(piece: Piece, plates: tuple[Index, ...]) -> Piece:
    """The piece with none of its own indices named like the variable's."""
    for old in [index for index in piece.indices if index.name in {j.name for j in plates}]:
        new = ex.fresh_index(old.size, piece.body, *plates, *piece.indices, *piece.picked)
        piece = Piece(
            substitute(piece.body, {old: new}),
            tuple(new if index == old else index for index in piece.indices),
            piece.source,
            {j: substitute(position, {old: new}) for j, position in piece.picked.items()},
        )
    return piece
