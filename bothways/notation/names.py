"""The ways of spelling one name: μ₀, mu_0 and mu0 are all the same."""

import re
import unicodedata
from collections.abc import Collection
from functools import lru_cache

GREEK = dict(
    zip(
        "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΦΨΩ",
        """alpha beta gamma delta epsilon zeta eta theta iota kappa lam mu nu xi pi rho sigma tau
        upsilon phi chi psi omega Gamma Delta Theta Lambda Xi Phi Psi Omega""".split(),  # noqa: SIM905
        strict=True,
    )
)
_STANDS_FOR = {"Lambda": "precision", "Psi": "psi"}
"""What a letter means in the catalog, if the problem has no name of its own for it."""


def in_ascii(typed: str) -> str:
    """For example, μ₀ is mu0, νₙ is nu_n and x̄ is xbar. An ASCII name stays as it is."""
    name = unicodedata.normalize("NFKD", re.sub("[ₙᵢⱼₖ]+", r"_\g<0>", typed))
    name = re.sub("[\u0304\u0305]", "bar", name).replace("\u0302", "hat").replace("∞", "inf")
    return "".join(GREEK.get(letter, letter) for letter in name)


def find(name: str, known: Collection[str]) -> str | None:
    """The known name that this one is a spelling of, if there is exactly one."""
    if name in known:
        return name
    for key in (_key(name), _STANDS_FOR.get(name)):
        matches = [each for each in known if _key(each) == key]
        if len(matches) == 1:
            return matches[0]
    return None


def squares_of(name: str) -> list[str]:
    """What the square of a name may be called, best first: sigma0² may be var0 or sigma02."""
    stem, subscript = re.split("(?=_?0$|_n$|$)", name, maxsplit=1)
    variance = [f"var{subscript}"] if stem == "sigma" else []
    usual = [*variance, f"{name}2", f"{stem}2{subscript}", f"{name}_sq", f"{stem}_sq{subscript}"]
    letter, bar, label = name.partition("_")  # tau_mu² may be tau2_mu
    squares = [f"{letter}2", f"{letter}_sq", *["var"] * (letter == "sigma")]
    return list(dict.fromkeys([*usual, *(square + bar + label for square in squares)]))


@lru_cache(maxsize=1024)
def _key(name: str) -> str:
    return re.sub("_(?=[0-9]|bar|hat|sq)", "", in_ascii(name)).replace("lambda", "lam")
