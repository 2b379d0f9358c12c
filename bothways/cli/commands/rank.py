"""`bothways rank`."""

import re
from dataclasses import replace
from typing import Annotated, Any

import typer

from bothways.cli import options
from bothways.cli.options import option
from bothways.cli.output import exit_status, remark, show, show_csv
from bothways.closed_form.validate import unknown


def rank(
    file: Annotated[
        str, typer.Argument(help="A table with a row for each item, or - for standard input.")
    ],
    name: Annotated[str | None, option("COLUMN", "The items' names.")] = None,
    successes: Annotated[
        str | None, option("COLUMN", "Sellers: the number of good reviews.")
    ] = None,
    trials: Annotated[str | None, option("COLUMN", "Sellers: the number of all reviews.")] = None,
    failures: Annotated[str | None, option("COLUMN", "Sellers: the number of bad reviews.")] = None,
    rating: Annotated[str | None, option("COLUMN", "Films: the average rating.")] = None,
    votes: Annotated[str | None, option("COLUMN", "Films: the number of votes.")] = None,
    prior: Annotated[
        list[str] | None,
        option(
            "KEY=VALUE,...|fit",
            "Sellers: a and b (flat by default), or fit. "
            "Films: any of m, C and sd; the others are fitted.",
        ),
    ] = None,
    by: Annotated[
        str,
        typer.Option(
            metavar="mean|lower", help="The posterior mean, or the 95% interval's lower end."
        ),
    ] = "mean",
    top: Annotated[int, typer.Option(min=1, max=1000, metavar="N", help="Rows to show.")] = 20,
    hierarchical: Annotated[
        bool,
        typer.Option("--hierarchical", help="Sellers: the full model, by PyMC and by quadrature."),
    ] = False,
    seed: options.Seed = None,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print every row as CSV.")] = False,
    as_json: options.Json = False,
    keep_all: options.KeepAll = False,
    delimiter: options.Delimiter = None,
    decimal: options.Decimal = None,
    header: options.Header = None,
    encoding: options.Encoding = None,
) -> None:
    """Rank sellers or films, allowing for how few votes some have.

    Columns with usual headers, such as positive and total, or rating and votes, need no options.

    Examples:
      bothways rank sellers.csv --successes good --trials reviews
      bothways rank sellers.csv --prior fit --by lower
      bothways rank films.csv --prior m=100 --csv
    """
    from bothways import applications
    from bothways.applications.rankings.votes import read_votes
    from bothways.reading import Format, read_table

    if as_csv and as_json:
        raise ValueError("choose either --csv or --json")
    roles = {"name": name, "successes": successes, "trials": trials, "failures": failures}
    roles |= {"rating": rating, "votes": votes}
    chosen = {role: column for role, column in roles.items() if column is not None}
    settings = None if prior == ["fit"] else options.parse_prior(prior)
    given = Format(delimiter, decimal, header, encoding, keep_all)
    table = read_table(file, given, expect=list(chosen.values()))
    data = read_votes(table, chosen)
    read = sorted(table.read.values(), key=lambda column: column.position)
    for column in read:
        if "successes" in data and re.search(r"(?i)[%‰]|per ?cent|pct", column.name):
            cause = f"{table.source}: {column.name!r} holds percentages, and not counts"
            raise ValueError(f"{cause}. Add a column of counts, and name it with --successes")

    if hierarchical:
        if "ratings" in data or by != "mean":
            raise ValueError("--hierarchical ranks sellers only, and by their mean")
        hyperprior = _only(settings, "strength", "spread")
        result = applications.hierarchical_sellers(**data, **hyperprior, seed=seed)
    elif "ratings" in data:
        result = applications.rank_films(**data, **_only(settings, "m", "C", "sd"), by=by)
    else:
        result = applications.rank_sellers(**data, prior=settings or (prior and "fit"), by=by)

    notes = (*table.notes, *(f"Read {column}." for column in read), *result.notes)
    result = replace(result, shown=top, notes=notes)
    if as_csv:
        show_csv(result.to_csv())
        for note in notes:
            remark(note)
    else:
        show(result.to_dict() | {"read": read} if as_json else result, as_json)
    if hierarchical:
        raise typer.Exit(exit_status(result.verdict))


def _only(settings: dict[str, Any] | None, *keys: str) -> dict[str, Any]:
    for key in settings or {}:
        if key not in keys:
            raise unknown("prior key", key, keys)
    return settings or {}
