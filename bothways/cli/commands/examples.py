"""`bothways examples`."""

from typing import Annotated

import typer

from bothways.api import examples as named
from bothways.cli.options import Json
from bothways.cli.output import show


def examples(
    name: Annotated[
        str | None, typer.Argument(help="Print this example's problem file, to save and edit.")
    ] = None,
    as_json: Json = False,
) -> None:
    """List the named examples, with their sources."""

    if name is None:
        show(named.examples(), as_json)
    else:
        show(named.example(name), as_json=True)
