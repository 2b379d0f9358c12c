"""`bothways rank`."""

import sys
from dataclasses import replace
from typing import Annotated, Any

import typer

from bothways.cli import options
from bothways.cli.output import exit_status, progress, show
from bothways.closed_form.validate import unknown
from bothways.display.page import printable


def _column(text: str) -> Any:
    return typer.Option(metavar="COLUMN", help=text, show_default=False)


def rank(
    file: Annotated[
        str, typer.Argument(help="A table with a row for each item, or - for standard input.")
    ],
    name: Annotated[str | None, _column("The items' names.")] = None,
    successes: Annotated[str | None, _column("Sellers: the number of good reviews.")] = None,
    trials: Annotated[str | None, _column("Sellers: the number of all reviews.")] = None,
    failures: Annotated[str | None, _column("Sellers: the number of bad reviews.")] = None,
    rating: Annotated[str | None, _column("Films: the average rating.")] = None,
    votes: Annotated[str | None, _column("Films: the number of votes.")] = None,
    prior: Annotated[
        list[str] | None,
        typer.Option(
            metavar="KEY=VALUE,...|fit",
            help="Sellers: a and b (flat by default), or fit. "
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
    from bothways.applications.votes import read_votes
    from bothways.reading import read_table

    if as_csv and as_json:
        raise ValueError("choose either --csv or --json")
    roles = {"name": name, "successes": successes, "trials": trials, "failures": failures}
    roles |= {"rating": rating, "votes": votes}
    chosen = {role: column for role, column in roles.items() if column is not None}
    settings = None if prior == ["fit"] else options.parse_prior(prior)
    given = options.parse_format(delimiter, decimal, header, encoding)
    table = read_table(file, given, expect=list(chosen.values()))
    data = read_votes(table, chosen)

    if hierarchical:
        if "ratings" in data or by != "mean":
            raise ValueError("--hierarchical ranks sellers only, and by their mean")
        hyperprior = _only(settings, "strength", "spread")
        with progress("hierarchical model") as phase:
            phase("sampling")
            result = applications.hierarchical_sellers(**data, **hyperprior, seed=seed)
    elif "ratings" in data:
        result = applications.rank_films(**data, **_only(settings, "m", "C", "sd"), by=by)
    else:
        result = applications.rank_sellers(**data, prior=settings or (prior and "fit"), by=by)

    result = replace(result, shown=top, notes=(*table.notes, *result.notes))
    if as_csv:
        typer.echo(result.to_csv().encode(), nl=False)  # UTF-8, whatever the console shows
        for note in result.notes:
            print(f"Note: {printable(note)}", file=sys.stderr)
    else:
        show(result, as_json)
    if hierarchical:
        raise typer.Exit(exit_status(result.verdict))


def _only(settings: dict[str, Any] | None, *keys: str) -> dict[str, Any]:
    for key in settings or {}:
        if key not in keys:
            raise unknown("prior key", key, keys)
    return settings or {}
