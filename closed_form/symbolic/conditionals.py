"""A variable's full conditional: its distribution given the data and all the other variables.

Keep the terms of the log joint density that mention the variable. Collect them by the function of
it that they multiply: t, t², log t, 1/t and so on. That set of functions, with the support, names
the distribution, and the coefficients give its parameters.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import sympy as sp
from sympy import Expr, S, oo

from bothways.closed_form.symbolic.algebra import each, exp_of
from bothways.closed_form.symbolic.collecting import (
    Collected,
    NoPattern,
    Probability,
    collect,
    linear,
)
from bothways.closed_form.symbolic.collecting_arrays import collect_matrix, collect_quadratic
from bothways.closed_form.symbolic.densities import Term, support, tighter
from bothways.closed_form.symbolic.pieces import Piece, for_entry, mentions, separated
from bothways.closed_form.symbolic.recognising import recognise, recognise_matrix, recognise_vector
from bothways.notation import expressions as ex
from bothways.notation.expressions import Index, Name, substitute
from bothways.notation.laws import Law
from bothways.notation.statement import Variable

type BySource = dict[Expr, dict[str, Expr]]


@dataclass(frozen=True, eq=False)
class Conditional:
    variable: Variable
    indices: tuple[Index, ...]
    """The variable's own; or fewer, if its entries are tied together and so are drawn as one."""
    kernel: Expr
    """The terms of the log joint density that mention `left`, without its bounds."""
    law: Law | None = None
    """None if the kernel is that of no standard distribution."""
    power: Expr = S.One
    """The law is that of the variable to this power."""
    coefficients: Mapping[Expr, Mapping[str, Expr]] = field(default_factory=dict)
    """For each function of `left` in the kernel, what each variable's density multiplies it by."""
    lower: Expr = -oo
    upper: Expr = oo
    log_weights: Expr | None = None
    """For a finite variable, the kernel at each of its values, from `lower` to `upper`."""
    constants: tuple[Term, ...] = ()
    """What the collected terms held besides the kernel. A Normal's completed square needs none."""

    @property
    def left(self) -> Expr:
        return ex.entry(self.variable.symbol, *self.indices)

    @property
    def can_be_integrated_out(self) -> bool:
        """It must be standard, and no entry's law may depend on another entry."""
        arguments = self.law.arguments.values() if self.law else ()
        return self.law is not None and self.variable.symbol not in ex.names_in(*arguments)


def conditional(terms: Iterable[Term], variable: Variable) -> Conditional:
    symbol, law, plates = variable.symbol, variable.law, variable.indices
    pieces = [p for term in terms if mentions(term.body, symbol) for p in separated(term, symbol)]
    constants = tuple(p.as_term(p.body, ()) for p in pieces if not mentions(p.body, symbol))
    pieces = [piece for piece in pieces if mentions(piece.body, symbol)]
    if _is_finite(variable):
        return replace(_finite(variable, pieces), constants=constants)
    # Try one entry at a time. If a term such as X b ties them together, try a vector of entries.
    as_vector = [plates[:-1]] if plates and not law.signature.rank else []
    for indices in (plates, *as_vector):
        t = _stand_in(variable, indices)
        if (local := _localised(pieces, symbol, indices, t)) is not None:
            kind = (_scalar, _vector, _matrix)[ex.rank(t)]
            found = _with_own_name(kind(variable, indices, local, t), t)
            return replace(found, constants=(*constants, *found.constants))
    return Conditional(variable, (), _kernel(pieces))


def _stand_in(variable: Variable, indices: tuple[Index, ...]) -> Expr:
    """A plain symbol for the entry. SymPy simplifies its powers if it is known to be positive."""
    if lengths := variable.symbol.lengths[len(indices) :]:
        return Name(f"entry of {variable.name}", lengths)
    lower, upper = support(variable.law)
    bounds = lower.args if isinstance(lower, ex.Greatest) else [lower]
    is_positive = variable.law.name == "Pareto" or any(b.is_number and b >= 0 for b in bounds)
    if not is_positive or _is_count(variable):
        return sp.Dummy(real=True)
    return (Probability if upper.is_number and upper <= 1 else sp.Dummy)(positive=True)


def _localised(
    pieces: Sequence[Piece], symbol: Expr, indices: tuple[Index, ...], t: Expr
) -> list[Piece] | None:
    local = [for_entry(piece, symbol, indices, t) for piece in pieces]
    return [piece for piece in local if piece] if all(local) else None


def _scalar(variable: Variable, at: tuple[Index, ...], pieces: list[Piece], t: Expr) -> Conditional:
    lower, upper, pieces = _bounds(pieces, t)
    found = Conditional(variable, at, _kernel(pieces), lower=lower, upper=upper)
    if _is_count(variable) or not (collected := _collected(pieces, at, lambda x: collect(x, t))):
        return found
    by_source, constants = collected
    law, power = recognise(_totals(by_source), t, lower, upper, variable.law) or (None, S.One)
    return replace(found, law=law, power=power, coefficients=by_source, constants=constants)


def _vector(variable: Variable, at: tuple[Index, ...], pieces: list[Piece], t: Expr) -> Conditional:
    found = Conditional(variable, at, _kernel(pieces))
    k = ex.fresh_index(ex.shape(t)[0], variable.left, *(p.body for p in pieces), letters="klm")
    one = sp.Dummy(positive=True) if variable.law.name == "Dirichlet" else sp.Dummy(real=True)
    entrywise = [for_entry(piece, t, (k,), one) for piece in pieces]
    tied = [piece for piece, single in zip(pieces, entrywise, strict=True) if single is None]
    single = _collected([p for p in entrywise if p], (*at, k), lambda x: collect(x, one))
    joint = _collected(tied, at, lambda x: collect_quadratic(x, t))
    if single is None or joint is None or _is_count(variable):
        return found

    def whole(key: Expr, wrap: Callable[[Expr], Expr] = lambda x: x) -> dict[str, Expr]:
        return {source: wrap(each(c, k)) for source, c in single[0].get(key, {}).items()}

    if variable.law.name == "Dirichlet":
        if tied or not single[0].keys() <= {sp.log(one)}:
            return found
        law = Law("Dirichlet", {"alpha": each(_totals(single[0]).get(sp.log(one), 0) + S.One, k)})
        by_source = {sp.log(t): whole(sp.log(one))}
        return replace(found, law=law, coefficients=by_source, constants=single[1])
    if not single[0].keys() <= {one, one**2}:
        return found
    by_source = defaultdict(dict, joint[0])
    for key, parts in ((t, whole(one)), (ex.Outer(t, t), whole(one**2, _diagonal))):
        for source, value in parts.items():
            by_source[key][source] = by_source[key].get(source, S.Zero) + value
    return replace(found, law=recognise_vector(_totals(by_source), t), coefficients=dict(by_source))


def _matrix(variable: Variable, at: tuple[Index, ...], pieces: list[Piece], t: Expr) -> Conditional:
    found = Conditional(variable, at, _kernel(pieces))
    if not (collected := _collected(pieces, at, lambda x: collect_matrix(x, t))):
        return found
    return replace(found, law=recognise_matrix(_totals(collected[0]), t), coefficients=collected[0])


def _finite(variable: Variable, pieces: list[Piece]) -> Conditional:
    """Its probabilities are proportional to the joint density at each of its values."""
    symbol, plates, t = variable.symbol, variable.indices, sp.Dummy(real=True)
    pieces = [p for p in pieces if not (p.source == variable.name and is_bound(p.body, True))]
    if (
        local := _localised(pieces, symbol, plates, t)
    ) is None:  # the other entries stay as they are
        others = [Index(f"other {j.name}", (j.size,)) for j in plates]
        is_this = sp.Mul(*map(ex.Equal, others, plates))
        changed = ex.over(ex.Each, ex.If(is_this, t, ex.entry(symbol, *others)), tuple(others))
        totals = (substitute(p.summed(p.body), {symbol: changed}) for p in pieces)
        local = [Piece(total, (), "") for total in totals]
    kernel, (first, last) = _kernel(local), support(variable.law)
    k = ex.fresh_index(last - first + 1, kernel, variable.left, letters="klm")
    log_weight = substitute(kernel, {t: k + first - 1})
    if variable.law.name == "Bernoulli":
        no, yes = (exp_of(substitute(kernel, {t: value})) for value in (S.Zero, S.One))
        law = Law("Bernoulli", {"p": yes / (yes + no)})
    else:
        start = {} if first == 1 else {"first": first}
        law = Law("Categorical", {"p": each(exp_of(log_weight), k), **start})
    kernel, log_weights = substitute(kernel, {t: variable.left}), ex.Each(log_weight, k)
    return Conditional(variable, plates, kernel, law, S.One, {}, first, last, log_weights)


def _is_finite(variable: Variable) -> bool:
    """Whether it takes finitely many values, which are the same for every entry."""
    lower, upper = support(variable.law)
    varies = (upper - lower).free_symbols.intersection(variable.indices)
    is_bounded = not (lower.has(-oo) or upper.has(oo) or varies)
    return _is_count(variable) and not variable.law.signature.rank and is_bounded


def _is_count(variable: Variable) -> bool:
    return variable.law.signature.discrete


def is_bound(factor: Expr, inclusive: bool = False) -> bool:
    kinds = ex.AtMost if inclusive else ex.AtMost | ex.Less
    return isinstance(factor, sp.log) and isinstance(factor.args[0], kinds)


def _bounds(pieces: list[Piece], t: Expr) -> tuple[Expr, Expr, list[Piece]]:
    """The bounds that terms such as Σ log [xᵢ ≤ t] set on t, and the pieces that set none."""
    lowers, uppers, rest = list[Expr](), list[Expr](), []
    for piece in pieces:
        weight, condition = piece.body.as_independent(t, as_Add=False)
        try:
            smaller, larger = condition.args[0].args if is_bound(condition) else (t, t)
            gap, slope = linear(larger - smaller, t)
        except NoPattern:
            slope = S.Zero
        # Uniform(0, t w) has the term −log(t w), so w is positive if t is.
        normaliser = replace(piece, body=-sp.log(slope * t)) if slope != 0 else None
        rises = slope.is_positive or (t.is_positive and weight == 1 and normaliser in pieces)
        if not (rises or slope.is_negative):
            rest.append(piece)
            continue
        extreme, none = (ex.MaxOver, -oo) if rises else (ex.MinOver, oo)
        bound = ex.If(piece.weighted(weight), -gap / slope, none)
        bound = ex.over(extreme, bound, tuple(i for i in piece.indices if mentions(bound, i)))
        (lowers if rises else uppers).append(bound)
    return tighter(ex.Greatest, *lowers), tighter(ex.Least, *uppers), rest


def _collected(
    pieces: Sequence[Piece], plates: tuple[Index, ...], collect_one: Callable[[Expr], Collected]
) -> tuple[BySource, tuple[Term, ...]] | None:
    """The coefficients, and the terms that are free of the variable; None for no pattern."""
    by_source: BySource = defaultdict(dict)
    constants = []
    for piece in pieces:
        try:
            parts = collect_one(piece.body)
        except NoPattern:
            return None
        for key, value in parts.items():
            if key == 1:
                constants += [piece.as_term(part, plates) for part in sp.Add.make_args(value)]
            elif key.free_symbols.intersection(piece.indices):
                return None
            else:
                sources = by_source[key]
                sources[piece.source] = sources.get(piece.source, S.Zero) + piece.summed(value)
    return dict(by_source), tuple(constants)


def _totals(by_source: Mapping[Expr, Mapping[str, Expr]]) -> Collected:
    return {
        key: total for key, parts in by_source.items() if (total := sp.Add(*parts.values())) != 0
    }


def _kernel(pieces: Iterable[Piece]) -> Expr:
    return sp.Add(*(piece.summed(piece.body) for piece in pieces))


def _diagonal(vector: Expr) -> Expr:
    """A diagonal matrix, which is a multiple of the identity if the entries are all the same."""
    if isinstance(vector, ex.Each) and not mentions(vector.body, vector.index):
        return vector.body * ex.Diagonal(ex.Each(S.One, vector.index))
    number, rest = vector.as_coeff_Mul()
    return number * ex.Diagonal(rest)


def _with_own_name(found: Conditional, t: Expr) -> Conditional:
    back = {t: found.left}
    coefficients = {substitute(key, back): parts for key, parts in found.coefficients.items()}
    return replace(found, kernel=substitute(found.kernel, back), coefficients=coefficients)
