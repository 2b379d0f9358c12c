"""The letter that stands for each name: μ₀ for mu0, σ² for var and N for len(x)."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Self

from sympy import Expr

from bothways.notation.expressions import Size
from bothways.notation.names import GREEK
from bothways.notation.statement import Statement

_LETTERS = {name: letter for letter, name in GREEK.items()} | {"lambda": "λ", "Sigma": "Σ"}
_NAME = re.compile(r"([A-Za-z]+?)_?(bar|hat|tilde)?([0-9]*)((?:_[A-Za-z0-9]+)*)")
_OFTEN_SQUARED = ("sigma", "tau", "s", "t")


@dataclass(frozen=True)
class Glyph:
    base: str
    """One letter, or else a word, which is set upright."""
    subscripts: tuple[str, ...] = ()
    accent: str = ""
    is_squared: bool = False
    primes: int = 0

    def marked(self, subscript: str) -> Self:
        """With this subscript in place of a prior's 0."""
        return replace(self, subscripts=(*(s for s in self.subscripts if s != "0"), subscript))


def glyph_of(name: str, others: Collection[str] = ()) -> Glyph:
    """The other names tell whether sigma2 is σ² or, beside sigma1, σ₂."""
    if not (match := _NAME.fullmatch(name)):
        return Glyph(name.strip('"'))
    stem, accent, digits, tail = match.groups("")
    marks = [each for each in (digits, *tail.split("_")) if each]
    is_squared = "sq" in marks or stem == "var"
    is_second = any(f"{stem}{end}" in others for end in ("1", "3"))
    if stem in _OFTEN_SQUARED and digits in ("2", "02", "20") and not is_second:
        is_squared, marks[0] = True, digits.replace("2", "")
    base = {"var": "σ", "cov": "Σ"}.get(stem) or _LETTERS.get(stem, stem)
    if len(base) > 1 and (accent or tail or is_squared):
        return Glyph(name)
    subscripts = tuple(_LETTERS.get(mark, mark) for mark in marks if mark not in ("", "sq"))
    return Glyph(base, subscripts, accent, is_squared)


@dataclass
class Letters:
    """No two names share a glyph."""

    glyphs: dict[str, Glyph] = field(default_factory=dict)
    indices: dict[Expr, str] = field(default_factory=dict)
    """The index that the model uses for each size."""

    @classmethod
    def of(cls, statement: Statement, spellings: Mapping[str, str] = {}) -> Self:
        """`spellings` shows some names as others, such as exposure as t."""
        letters = cls()
        symbols = [*(line.symbol for line in statement.lines), *statement.constants]
        spelled = {each.name: spellings.get(each.name, each.name) for each in symbols}
        # With both sigma and var in a model, σ² would be the square of the one and the other too.
        for name in sorted(spelled, key=lambda name: glyph_of(spelled[name]).is_squared):
            glyph = glyph_of(spelled[name], spelled.values())
            clashes = not letters.is_free(glyph) or not letters.is_free(_unsquared(glyph))
            letters.glyphs[name] = letters.unused([Glyph(name)]) if clashes else glyph
        lines = sorted(statement.lines, key=lambda line: not getattr(line, "observed", False))
        for index in (index for line in lines for index in line.indices):
            letters.indices.setdefault(index.size, index.name)
        weighed = [v.symbol for v in statement.variables if v.law.name == "Dirichlet"]
        for size in (
            size for each in (*(line.symbol for line in lines), *symbols) for size in each.lengths
        ):
            if isinstance(size, Size) and size.name not in letters.glyphs:
                letter = letters.indices.get(
                    size, "k" if any(size in w.lengths for w in weighed) else ""
                )
                wanted = {"i": "NnM", "": "dD"}.get(letter, letter[:1].upper())
                letters.glyphs[size.name] = letters.unused(map(Glyph, wanted + "JKMLR"))
        return letters

    def __getitem__(self, name: str) -> Glyph:
        return self.glyphs.get(name) or glyph_of(name)

    def is_free(self, glyph: Glyph) -> bool:
        return glyph not in self.glyphs.values()

    def unused(self, wanted: Iterable[Glyph]) -> Glyph:
        """The first that is free, or else the last with primes."""
        taken = set(self.glyphs.values())
        for glyph in wanted:
            if glyph not in taken:
                return glyph
        while glyph in taken:
            glyph = replace(glyph, primes=glyph.primes + 1)
        return glyph


def _unsquared(glyph: Glyph) -> Glyph:
    return replace(glyph, is_squared=False)
