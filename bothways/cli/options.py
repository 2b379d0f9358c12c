"""Options that several commands share."""

from typing import Annotated, Any

import typer

from bothways.reading.arguments import read_settings

Json = Annotated[bool, typer.Option("--json", help="Print strict JSON and nothing else.")]
Seed = Annotated[
    int | None, typer.Option(min=0, metavar="N", help="The same seed gives the same result.")
]
Prior = Annotated[
    list[str] | None,
    typer.Option(metavar="KEY=VALUE,...", help="The prior, such as a=5,b=5 or alpha=1,2,3."),
]


def parse_prior(texts: str | list[str] | None) -> dict[str, Any] | None:
    """`--prior a=5,b=5`, given once or several times, as the dict that a Problem takes."""
    if not texts:
        return None
    return read_settings("--prior", texts if isinstance(texts, str) else " ".join(texts))
