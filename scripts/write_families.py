"""Write docs/families.md from the catalog, the families' docstrings and their signatures.

python scripts/write_families.py
"""

import inspect
import re
from collections.abc import Iterable
from dataclasses import MISSING, fields
from importlib import import_module
from pathlib import Path

from bothways.comparisons.catalog import Family, catalog

PAGE = Path(__file__).resolve().parents[1] / "docs" / "families.md"

INTRODUCTION = """\
<!-- Written by scripts/write_families.py from the docstrings. Edit those, and run it. -->

# Families

Each family is a function, such as `bw.normal_mean`, and a name on the command line and in problem
files, such as `normal-mean`. The function's arguments are the keys of a problem file's `data`, and
the prior's are the keys of its `prior`. See [Priors](priors.md) for other notations and for
mixtures, and [Add a family](new-family.md) for one that is not here.

Throughout, N is the number of observations, and a subscript ₙ marks the posterior. A Normal's
second argument is its variance, and a Gamma's is its rate. MAP is the joint mode in the parameters
as named: that of `var` is not the square of that of the standard deviation."""


def page() -> str:
    families = catalog()
    return "\n\n".join([INTRODUCTION, overview(families), *map(section, families)]) + "\n"


def overview(families: list[Family]) -> str:
    rows = [
        (f"[{form.name}](#{form.name})", form.summary, code(form.parameters), kind(family))
        for family in families
        for form in [family.closed_form]
    ]
    return table(("Family", "For", "Parameters", "Prior"), rows)


def section(family: Family) -> str:
    form = family.closed_form
    title, *derivation = paragraphs(import_module(f"bothways.closed_form.{family.model}"))
    keys = [
        key if given.default in (given.empty, None) else f"{key}={given.default!r}"
        for key, given in family.data_keys.items()
    ]
    prior_keys = [
        field.name if field.default in (MISSING, None) else f"{field.name}={field.default!r}"
        for field in fields(form.prior_type)
    ]
    prior = [*paragraphs(form.prior_type), paragraphs(inspect.getmodule(form.prior_type))[0]]
    rows = [
        ("Data", f"{code(keys)}. {' '.join(paragraphs(form.observe))}"),
        ("Parameters", code(form.parameters)),
        ("Prior", f"{kind(family)} with {code(prior_keys)}. {' '.join(prior[:-1])}"),
        ("Parameterisation", prior[-1]),
        ("Default prior", form.default_name[0].upper() + form.default_name[1:]),
        ("Source", ", ".join(link(f"{d}/{family.model}.py") for d in ("closed_form", "models"))),
    ]
    usage = table(("Function", f"`bw.{family.model}`"), rows)
    return "\n\n".join([f"## {form.name}", title, usage, *map(highlighted, derivation)])


def paragraphs(documented: object) -> list[str]:
    return (inspect.getdoc(documented) or "").split("\n\n")


def highlighted(paragraph: str) -> str:
    return re.sub(r"^(Model|Update|Predictive)(?=[:,])|\b(ML|MAP)\b", r"**\g<0>**", paragraph)


def table(header: Iterable[str], rows: Iterable[Iterable[str]]) -> str:
    lines = [
        [cell.replace("|", r"\|").replace("\n", " ") for cell in row] for row in (header, *rows)
    ]
    lines.insert(1, ["---"] * len(lines[0]))
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def kind(family: Family) -> str:
    return f"`{family.closed_form.prior_type.__name__}`"


def code(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def link(path: str) -> str:
    return f"[{path}](../{path})"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
