"""`bothways families`."""

import inspect
from dataclasses import fields
from typing import Annotated, Any

import typer

from bothways.cli.options import Json
from bothways.cli.output import show, show_page
from bothways.comparisons.catalog import Family, catalog, find_family
from bothways.display.page import Page, Table, Text


def families(
    name: Annotated[str | None, typer.Argument(help="One family, to see it in full.")] = None,
    as_json: Json = False,
) -> None:
    """List the families, with their data keys and prior keys.

    Examples:
      bothways families
      bothways families tank
    """
    entries = [_describe(family) for family in ([find_family(name)] if name else catalog())]
    if as_json:
        show(entries, as_json)
    else:
        show_page(_in_full(entries[0]) if name else _overview(entries))


def _describe(family: Family) -> dict[str, Any]:
    form = family.closed_form
    return {
        "name": family.name,
        "summary": form.summary,
        "description": inspect.getdoc(form.observe),
        "data": list(family.data_keys),
        "prior_type": form.prior_type.__name__,
        "prior": [field.name for field in fields(form.prior_type)],
        "default_prior": form.default_name,
        "parameters": list(form.parameters),
    }


def _overview(entries: list[dict[str, Any]]) -> Page:
    rows: list[tuple[str, ...]] = [
        (entry["name"], entry["summary"], ", ".join(entry["data"]), _prior(entry))
        for entry in entries
    ]
    return [
        Table(("family", "for", "data keys", "prior and its keys"), rows, words=(0, 1, 2, 3)),
        Text("For one family in full: bothways families NAME", "quiet"),
    ]


def _in_full(entry: dict[str, Any]) -> Page:
    return [
        Text(entry["name"], "heading"),
        Text(f"{entry['description']}\n"),
        Text(f"Parameters     {', '.join(entry['parameters'])}"),
        Text(f"Data options   {' '.join(f'--{key}' for key in entry['data'])}"),
        Text(f"Prior          {_prior(entry)}"),
        Text(f"Default prior  {entry['default_prior']}"),
    ]


def _prior(entry: dict[str, Any]) -> str:
    return f"{entry['prior_type']}: {', '.join(entry['prior'])}"
