"""Split a typed formula into numbers, names and signs, whether in ASCII or in Greek."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass

MAX_LENGTH = 2000

GREEK = {
    "α": "alpha", "β": "beta", "θ": "theta", "λ": "lam", "μ": "mu", "µ": "mu", "ν": "nu",
    "π": "pi", "σ": "sigma", "κ": "kappa", "τ": "tau", "γ": "gamma", "δ": "delta", "Γ": "Gamma",
    "Λ": "precision", "Ψ": "psi", "ψ": "psi",
}  # fmt: skip
SIGNS = {"**": "^", "−": "-", "–": "-", "×": "*", "·": "*", "⋅": "*", "÷": "/", "∑": "Σ", "∏": "Π"}
SIGNS |= {"’": "'", "′": "'", "ᵀ": "^T", "{": "(", "}": ")", "\n": ";"}

_LETTERS = "".join(GREEK)
_TOKEN = re.compile(
    rf"""(?P<space>[^\S\n]+)
    | (?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?|½)
    | (?P<variance>(?:σ|sigma)(?P<before>_?[0n]|[₀ₙ])?(?:²|(?:\^|\*\*)?2(?![0-9.]))(?P<after>[₀ₙ])?)
    | (?P<name>x[\u0304\u0305]
        | [{_LETTERS}]\u0302?[0-9₀-₉]*(?:[ₙᵢₖ]|_[A-Za-z0-9]+)?
        | [A-Za-z][A-Za-z0-9_]*[₀-₉]*[ₙᵢₖ]?)
    | (?P<exponent>⁻?[⁰¹²³⁴-⁹]+)
    | (?P<sign>\*\*|\^T\b|[-+*/^@()\[\],;=!'√ΣΠ{"".join(sign for sign in SIGNS if sign != "**")}])
    """,
    re.VERBOSE,
)


@dataclass(frozen=True)
class Token:
    kind: str
    """number, name, sign or end"""
    text: str
    start: int


def mistyped(source: str, position: int, complaint: str) -> ValueError:
    """An error that shows the formula, with a caret under the place."""
    first = max(source.rfind("\n", 0, position) + 1, position - 60)
    line = source[first : position + 30].split("\n")[0].replace("\t", " ")
    column = sum(not unicodedata.combining(letter) for letter in source[first:position])
    return ValueError(f"{complaint}\n  {line}\n  {' ' * column}^")


def tokenize(source: str) -> Iterator[Token]:
    if len(source) > MAX_LENGTH:
        raise ValueError(f"the formula has {len(source):,} characters; the limit is {MAX_LENGTH:,}")
    position = 0
    while position < len(source):
        match = _TOKEN.match(source, position)
        if match is None:
            raise mistyped(source, position, f"{source[position]!r} has no meaning in a formula")
        yield from (Token(kind, text, position) for kind, text in _read(match))
        position = match.end()
    yield Token("end", "", position)


def _read(match: re.Match[str]) -> Iterator[tuple[str, str]]:
    text = match.group()
    if match["number"]:
        yield "number", "0.5" if text == "½" else text
    elif match["variance"]:
        yield "name", _in_ascii(f"var{match['before'] or match['after'] or ''}")
    elif match["name"]:
        yield "name", _in_ascii(text)
    elif match["exponent"]:
        yield "sign", "^"
        yield "number", unicodedata.normalize("NFKC", text).replace("−", "-")
    elif match["sign"]:
        yield "sign", SIGNS.get(text, text)


def _in_ascii(name: str) -> str:
    """For example, μ₀ and mu_0 are both mu0, and νₙ is nu_n."""
    name = re.sub("[\u0304\u0305]", "bar", name).replace("\u0302", "")
    name = re.sub("[ₙᵢₖ]", r"_\g<0>", name)
    name = unicodedata.normalize("NFKC", "".join(GREEK.get(letter, letter) for letter in name))
    return re.sub("_0$", "0", name).replace("lambda", "lam").replace("x_bar", "xbar")
