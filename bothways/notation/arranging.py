"""The order in which a person would write a formula's parts. Every writer shares it."""

from collections import defaultdict
from decimal import Decimal
from functools import lru_cache

import sympy as sp
from sympy import Expr

from bothways.notation import expressions as ex
from bothways.notation.expressions import Index, rank

COMPARISONS = (ex.Less, ex.AtMost, ex.Equal)
LOGS = (ex.LogGamma, ex.LogBeta, ex.LogChoose, ex.LogBessel)
_SMALL = [sp.Rational(halves, 2) for halves in range(1, 7)]
"""In N + 1 or α + 3/2 the number is no prior's, and goes last."""


def is_negative(term: Expr) -> bool:
    """Whether it is written with a minus sign in front."""
    number = term.as_coeff_Mul()[0]
    return bool(number.p < 0 if number.is_Rational else number.is_extended_negative)


def terms(total: Expr) -> list[Expr]:
    """The terms of a sum: x − μ and not −μ + x, the prior's before the data's, and (N + 1)/2."""
    parts = _over_one_denominator(sp.Add.make_args(total))
    plain = all(part.as_coeff_Mul()[1].is_Symbol or part.is_Number for part in parts)

    def place(term: Expr) -> tuple[object, ...]:
        is_last = term.is_Number and (is_negative(term) or (plain and term in _SMALL))
        inner = term.as_coeff_Mul()[1]
        has_data = term.has(ex.Size, ex.SumOver), term.has(ex.At, ex.MatrixProduct)
        return (
            is_negative(term),
            is_last,
            not term.is_Number,
            *has_data,
            size(inner),
            spelling(inner),
        )

    return sorted(parts, key=place)


def _over_one_denominator(parts: tuple[Expr, ...]) -> list[Expr]:
    """SymPy multiplies (N + 1)/2 out. This puts it together again."""
    groups: dict[int, list[Expr]] = defaultdict(list)
    for part in parts:
        number, rest = part.as_coeff_Mul()
        is_simple = number.is_Rational and number.q <= 4 and not fraction(rest)[1]
        groups[number.q if is_simple else 1].append(part)
    result = groups.pop(1, [])
    for q, group in groups.items():
        if len(group) == 1:
            result += group
            continue
        is_count = any(part.as_coeff_Mul()[1].is_integer and not part.is_Number for part in group)
        limit = 9 if is_count else 1  # (N + 3)/2, but a prior's 1.5 + S/2
        if any(abs(part.as_coeff_Mul()[0].p) > limit for part in group):
            result += group
            continue
        sign = -1 if all(map(is_negative, group)) else 1
        inside = sp.Add(*(sign * q * part for part in group))
        result.append(sp.Mul(sp.Rational(sign, q), inside, evaluate=False))
    return result


def fraction(product: Expr) -> tuple[list[Expr], list[Expr]]:
    """The factors above and below the line, in order. The sign is left out."""
    number, rest = product.as_coeff_Mul()
    number, top, bottom = abs(number), [], []
    if number.is_Rational and not _is_decimal_factor(number):
        top, bottom = [sp.Integer(number.p)], [sp.Integer(number.q)]
    else:
        top = [number]
    for factor in sp.Mul.make_args(rest):
        if factor.is_Pow and factor.exp.is_Rational and factor.exp < 0:
            bottom.append(factor.base if factor.exp == -1 else sp.Pow(factor.base, -factor.exp))
        elif isinstance(factor, sp.exp) and isinstance(-factor.exp, LOGS):
            bottom.append(sp.exp(-factor.exp))
        else:
            top.append(factor)
    return _in_order(top), _in_order(bottom)


def _in_order(factors: list[Expr]) -> list[Expr]:
    def place(factor: Expr) -> tuple[object, ...]:
        base = factor.base if factor.is_Pow else factor
        kinds = (
            factor.is_Number,
            factor.is_number,
            isinstance(base, ex.Size),
            isinstance(base, COMPARISONS),
            base.is_Symbol,
            isinstance(base, ex.At),
            base.is_Add,
            not isinstance(base, sp.exp | sp.log | ex.Binder),
            not isinstance(base, ex.Binder),
            True,
        )
        name = base.name if base.is_Symbol else ""
        # A count goes before what it weighs: ν μ₀, and N x̄.
        is_weighed = name.startswith(("mu", "m0", "var", "sigma", "~")) or name.endswith("bar")
        return rank(factor) > 0, kinds.index(True), is_weighed, size(base), spelling(base)

    return sorted((factor for factor in factors if factor != 1), key=place)


@lru_cache(maxsize=4096)
def spelling(formula: Expr) -> str:
    """Ties are settled by the names in a formula. SymPy's own `str` would be far slower."""
    return (
        str(formula)
        if formula.is_Atom
        else " ".join([*map(spelling, formula.args), type(formula).__name__])
    )


@lru_cache(maxsize=4096)
def size(formula: Expr) -> int:
    """The number of names and operations."""
    return 1 + sum(map(size, formula.args))


def decimal(number: Expr) -> str | None:
    """0.1 for 1/10, and 1e10 for ten thousand million. There is none for 1/3."""
    if number.is_Float:
        return repr(float(number))
    places = number.q.bit_length()
    scaled, remainder = divmod(abs(number.p) * 10**places, number.q)
    if remainder:
        return None
    digits = str(scaled).rstrip("0") or "0"
    exponent = len(str(scaled)) - len(digits) - places if scaled else 0
    exact = Decimal(f"{'-' * (number.p < 0)}{digits}e{exponent}")
    is_plain = exponent < 6 and exact.adjusted() > -5
    return f"{exact:f}" if is_plain else f"{exact:e}".replace("e+", "e")


def _is_decimal_factor(number: Expr) -> bool:
    """Whether to write 0.3 x, and not 3x/10. A half or a 25th stays a fraction."""
    is_unit = number.p == 1 and number.q not in (10, 100, 1000)
    return not is_unit and decimal(number) is not None


def as_vector(body: Expr, index: Index) -> Expr | None:
    """The vector whose entries the body gives, if it can be had without the index: x − μ."""
    if index not in body.free_symbols:
        return None if rank(body) else body
    if isinstance(body, ex.At) and body.args[-1] == index:
        whole, *rest = body.args[:-1]
        if not any(index in part.free_symbols for part in (whole, *rest)):
            return ex.At(whole, *rest) if rest else whole
    if isinstance(body, ex.MatrixProduct) and index not in body.args[1].free_symbols:
        rows = as_vector(body.args[0], index) if isinstance(body.args[0], ex.At) else None
        return None if rows is None else ex.MatrixProduct(rows, body.args[1])
    if ex.is_entrywise(body) and not rank(body):
        parts = [as_vector(part, index) for part in body.args]
        return None if None in parts else body.func(*parts)
    return None


def renamed(binder: ex.Binder, taken: set[str]) -> ex.Binder:
    """The same sum, with an index of one letter that hides no other name."""
    taken = taken | {symbol.name for symbol in binder.free_symbols}
    if len(binder.index.name) == 1 and binder.index.name not in taken:
        return binder
    taken |= {symbol.name for symbol in binder.atoms(sp.Symbol)}
    letter = next(each for each in "ijklmrstuvwabcdfghnopqxyz" if each not in taken)
    index = Index(letter, binder.index.lengths)
    result: ex.Binder = binder.func(ex.substitute(binder.body, {binder.index: index}), index)
    return result
