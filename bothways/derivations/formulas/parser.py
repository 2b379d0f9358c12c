"""Formulas as typed, parsed as mathematics by recursive descent. None of it is run as Python.

formula    statements, separated by ";" or ","
statement  [name "="] sum
sum        product (("+" | "-") product)*
product    signed (("*" | "/" | "@") signed)*
signed     ["-"] factor factor*            a run of factors is multiplied: 2α, N(x̄ − μ₀)²
factor     atom ("!" | "'" | "[" sum "]")* ["^" factor]
"""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from functools import partial

import numpy as np

from bothways.closed_form.types import Real
from bothways.derivations.formulas import arithmetic
from bothways.derivations.formulas.arithmetic import CONSTANTS, FUNCTIONS
from bothways.derivations.formulas.tokens import Token, mistyped, tokenize

MAX_DEPTH = 40

type Scope = Mapping[str, Real]
type Operation = Callable[..., Real]
type Term = Callable[[Scope], Real]

_OPERATIONS: dict[str, Operation] = {
    "+": np.add, "-": np.subtract, "/": np.divide,
    "!": arithmetic.factorial, "'": np.transpose, "^T": np.transpose,
    "√": np.sqrt, "Σ": FUNCTIONS["sum"][0], "Π": FUNCTIONS["prod"][0],
}  # fmt: skip


@dataclass(frozen=True)
class Vocabulary:
    inputs: Collection[str]
    outputs: Mapping[str, str]
    """Each output, and the name by which other statements refer to it: `nu` is then `nu_n`."""
    given: Collection[str]
    """The correct values that a formula may use, so that one output can be checked alone."""


@dataclass(frozen=True)
class Formula:
    statements: Sequence[tuple[str, Term]]
    outputs: Mapping[str, str]
    names: frozenset[str]

    def __call__(self, **inputs: Real) -> dict[str, Real]:
        scope: dict[str, Real] = {k: np.asarray(v, dtype=float)[()] for k, v in inputs.items()}
        for name, term in self.statements:
            scope[name] = term(scope)
        return {output: scope[name] for output, name in self.outputs.items()}


def parse(source: str, vocabulary: Vocabulary) -> Formula:
    return _Parser(source, vocabulary).formula()


def output_named(name: str, outputs: Collection[str]) -> str | None:
    """The output that `mu_n`, `alpha_post` or `theta_MAP` stands for."""
    stem = re.sub("(_?[nN]|_?(hat|post|new|map|ml|mle|MAP|ML|MLE))$|^(post(erior)?|new)_", "", name)
    return next((each for each in (name, stem, f"{stem}0") if each in outputs), None)


class _Parser:
    """Has a method for each rule of the grammar, which returns a function of the inputs."""

    def __init__(self, source: str, vocabulary: Vocabulary) -> None:
        self.source, self.vocabulary = source, vocabulary
        self.tokens, self.position, self.depth = list(tokenize(source)), 0, 0
        self.defined: dict[str, Token] = {}
        self.defining, self.sums = "", 0  # the current statement's name, and how many Σ are open
        self.used: list[str] = []  # every use of a name so far
        self.names: set[str] = set()  # the inputs among those names

    @property
    def next(self) -> Token:
        return self.tokens[self.position]

    def take(self, *signs: str) -> str | None:
        if self.next.kind != "sign" or self.next.text not in signs:
            return None
        self.position += 1
        return self.tokens[self.position - 1].text

    def error(self, complaint: str, token: Token | None = None) -> ValueError:
        return mistyped(self.source, (token or self.next).start, complaint)

    def formula(self) -> Formula:
        statements = []
        while self.next.kind != "end":
            if self.take(";", ","):
                continue
            start, self.defining = self.next, self.target()
            statements.append((self.defining, self.sum()))
            if self.defining in self.defined:
                raise self.error(f"{self.defining} is defined twice", start)
            self.defined[self.defining] = start
            if self.next.kind != "end" and self.next.text not in ";,":
                fault = "closes nothing" if self.next.text in ")]" else "is out of place"
                raise self.error(f"this {self.next.text!r} {fault}")
        if not statements:
            raise ValueError("the formula is empty")
        return Formula(statements, self.results(), frozenset(self.names))

    def target(self) -> str:
        """The name that the next statement defines; a number, if it has none."""
        name, start = self.next, self.position
        self.position += name.kind == "name"
        self.take("'")
        if name.kind != "name" or not self.take("="):
            self.position = start
            return str(len(self.defined))
        output = output_named(re.sub("_[ik]$", "", name.text), self.vocabulary.outputs)
        return self.vocabulary.outputs[output] if output else name.text

    def results(self) -> dict[str, str]:
        """The statement for each output. Unnamed statements are matched to outputs in order."""
        outputs = self.vocabulary.outputs
        named = {output: name for output, name in outputs.items() if name in self.defined}
        loose = [n for n in self.defined if n not in self.used and n not in named.values()]
        if not loose:
            return named
        free = set(outputs) & {"predictive", "log_evidence"}  # these may be called anything
        if not named and len(loose) == len(outputs) and (free or all(map(str.isdigit, loose))):
            return dict(zip(outputs, loose, strict=True))
        first = next(iter(outputs))
        problem = (
            f"say which output this is, as in '{first} = …'"
            if loose[0].isdigit()
            else f"{loose[0]!r} is not an output, and nothing uses it"
        )
        raise self.error(
            f"{problem}. The outputs are: {', '.join(outputs)}", self.defined[loose[0]]
        )

    def sum(self) -> Term:
        first, rest = self.product(), []
        while sign := self.take("+", "-"):
            rest.append((_OPERATIONS[sign], self.product()))
        return _chain(first, rest)

    def product(self) -> Term:
        first, rest = self.signed(), []
        transposed = self.just_transposed()
        while sign := self.take("*", "/", "@"):
            term = self.signed(divisor=sign == "/")
            times = self.times(after_transposed=transposed or sign == "@")
            rest.append((np.divide if sign == "/" else times, term))
            transposed |= self.just_transposed()
        return _chain(first, rest)

    def just_transposed(self) -> bool:
        return self.tokens[self.position - 1].text in ("'", "^T")

    def times(self, *, after_transposed: bool) -> Operation:
        """The product with the factor just read. A vector has no shape to tell u'v from uv'."""
        if self.just_transposed():
            return arithmetic.by_transposed_rows if self.sums else arithmetic.by_transposed
        return arithmetic.inner if after_transposed else arithmetic.side_by_side

    def summand[T](self, read: Callable[[], T]) -> T:
        self.sums += 1
        terms = read()
        self.sums -= 1
        return terms

    def signed(self, divisor: bool = False) -> Term:
        negative = self.negative()
        first, rest = self.factor(), []
        transposed = False
        while self.next.kind in ("name", "number") or self.next.text in tuple("(√ΣΠ"):
            if self.next.kind == "number":
                raise self.error("a sign such as * or + is missing before this number")
            if divisor:
                raise self.error("a/bc can be read in two ways: write a/(b*c) or (a/b)*c")
            transposed |= self.just_transposed()
            term = self.factor()
            rest.append((self.times(after_transposed=transposed), term))
        run = _chain(first, rest)
        return _apply(np.negative, run) if negative else run

    def negative(self) -> bool:
        return self.take("+", "-") == "-"

    def factor(self) -> Term:
        start, used, depth = self.next, len(self.used), self.depth
        self.descend()
        term = self.atom()
        while sign := self.take("!", "'", "^T", "["):
            self.descend()
            index = self.enclosed("]", 1) if sign == "[" else []
            term = _apply(_OPERATIONS.get(sign, arithmetic.entry), term, *index)
        if self.take("^"):
            exponent = _apply(np.negative, self.factor()) if self.negative() else self.factor()
            term = _apply(arithmetic.power, term, exponent)
        if len(self.used) == used:  # it used no name, so it is a constant
            self.require_finite(term, start)
        self.depth = depth
        return term

    def descend(self) -> None:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise self.error(f"the formula is nested more than {MAX_DEPTH} deep")

    def require_finite(self, constant: Term, start: Token) -> None:
        try:
            with np.errstate(all="ignore"):
                finite = np.isfinite(constant({})).all()
        except (ValueError, TypeError, IndexError) as error:
            raise self.error(f"this cannot be worked out: {error}", start) from None
        if not finite:
            raise self.error("this is not a finite number", start)

    def atom(self) -> Term:
        token = self.next
        if self.take("("):
            return self.enclosed(")", 1)[0]
        if sign := self.take("√", "Σ", "Π"):
            term = self.factor() if sign == "√" else self.summand(self.signed)
            return _apply(_OPERATIONS[sign], term)
        if token.kind not in ("number", "name"):
            raise self.error("a number, a name or a bracket is expected here")
        self.position += 1
        if token.kind == "number":
            return lambda scope: np.float64(token.text)
        # Where the prior has a field called beta, `beta(…)` is a product and not the Beta function.
        is_beta = token.text == "beta" and "beta" in self.vocabulary.inputs
        if token.text in FUNCTIONS and not is_beta and token.text not in self.defined:
            if self.take("("):
                return self.call(token)
        elif token.text in ("var", "sd") and self.next.text == "(":
            raise self.error(f"{token.text}(…) is no function: write it out, or put in a *", token)
        return self.variable(token)

    def call(self, name: Token) -> Term:
        function, counts = FUNCTIONS[name.text]
        read = partial(self.enclosed, ")", 10)
        arguments = self.summand(read) if name.text in ("sum", "mean") else read()
        if len(arguments) not in counts:
            wanted = " or ".join(map(str, counts[:2]))
            raise self.error(f"{name.text} takes {wanted}, not {len(arguments)}, arguments", name)
        return _apply(function, *arguments)

    def enclosed(self, closing: str, most: int) -> list[Term]:
        opening, terms = self.tokens[self.position - 1], [self.sum()]
        while len(terms) < most and self.take(","):
            terms.append(self.sum())
        if not self.take(closing):
            if self.next.text in ("", ";"):
                raise self.error("this bracket is never closed", opening)
            raise self.error(f"{closing!r} is expected here")
        return terms

    def variable(self, token: Token) -> Term:
        inputs, given = self.vocabulary.inputs, self.vocabulary.given
        name = token.text if token.text in self.defined else re.sub("_[ik]$", "", token.text)
        if name == "X" != token.text:
            raise self.error("write this with the whole matrix, as in X'y or X coef", token)
        if name in inputs and f"{name}_n" in given and self.next.text == "'":
            raise self.error(f"write {name}_n for the posterior's, or {name}^T to transpose", token)
        if name not in self.defined and name not in inputs:
            if name in CONSTANTS:
                return lambda scope: np.float64(CONSTANTS[name])
            name = self.exact_value(name, token)
        self.used.append(name)
        self.names |= set() if name in self.defined else {name}
        return lambda scope: scope[name]

    def exact_value(self, name: str, token: Token) -> str:
        """The correct value that an undefined name stands for, as `alpha_post` for `alpha_n`."""
        given = self.vocabulary.given
        updated = [each.removesuffix("_n") for each in given if each.endswith("_n")]
        field = output_named(name, updated)
        if name not in given and field and ("_" in name or f"{field}_n" in self.defined):
            name = f"{field}_n"
        if name == self.defining:
            raise self.error(f"{name} cannot be defined by itself", token)
        if name in given:
            return name
        if name in FUNCTIONS:
            raise self.error(f"{name} needs brackets, as in {name}(x)", token)
        known = list(FUNCTIONS) if self.next.text == "(" else []
        names = [n for n in (*self.vocabulary.inputs, *self.defined) if n.isidentifier()]
        nearest = get_close_matches(name, [*names, *given, *known], n=1, cutoff=0.5)
        hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
        offered = ", ".join(n for n in names if not n.startswith("prior_"))
        raise self.error(f"unknown name {name!r}.{hint} The names on offer are: {offered}", token)


def _apply(operation: Operation, *terms: Term) -> Term:
    return lambda scope: operation(*(term(scope) for term in terms))


def _chain(first: Term, rest: Sequence[tuple[Operation, Term]]) -> Term:
    """Left to right in a loop, so that a long sum needs no deep recursion."""

    def value(scope: Scope) -> Real:
        total = first(scope)
        for operation, term in rest:
            total = operation(total, term(scope))
        return total

    return value if rest else first
