"""Find the reviews or the ratings in a table, by the user's options or else by the headers."""

import re
from dataclasses import replace
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from bothways.closed_form.types import Array
from bothways.closed_form.validate import whole
from bothways.reading.table import DataTable

HEADERS = {
    "successes": "successes success positive positives good up upvotes likes wins",
    "failures": "failures failure negative negatives bad down downvotes dislikes losses",
    "trials": "trials total n reviews votes count numvotes votecount numreviews totalreviews",
    "rating": "rating average averagerating avgrating voteaverage mean score stars",
    "name": "name seller film movie title item product",
}
HEADERS["votes"] = HEADERS["trials"]
LAYOUTS = ("successes", "trials"), ("successes", "failures"), ("rating", "votes")


def read_votes(table: DataTable, chosen: dict[str, str]) -> dict[str, Any]:
    """The arguments of `rank_sellers` or of `rank_films`. `chosen` has column names by role."""
    columns = _find_columns(table, {role: table.find(name) for role, name in chosen.items()})
    used = ", ".join(f"{role} = {table.label(i)}" for role, i in columns.items())
    table.notes.append(f"Columns: {used}.")
    # Read the names as they are: `table.words` would take a film called "None" for missing.
    names = table.columns[columns["name"]].to_pylist() if "name" in columns else None
    if "rating" in columns:
        votes = table.numbers(columns["votes"])
        ratings = _zero_where(table, columns["rating"], votes == 0).numbers(columns["rating"])
        return {"ratings": ratings, "votes": votes, "names": names}
    counts = {role: whole(role, table.numbers(i)) for role, i in columns.items() if role != "name"}
    trials = counts["trials"] if "trials" in counts else counts["successes"] + counts["failures"]
    return {"successes": counts["successes"], "trials": trials, "names": names}


def _find_columns(table: DataTable, chosen: dict[str, int]) -> dict[str, int]:
    if len(set(chosen.values())) < len(chosen):
        raise ValueError("two options name the same column")
    free = [i for i in table.content() if i not in chosen.values()]

    def candidates(role: str) -> list[int]:
        if role in chosen:
            return [chosen[role]]
        keys = {i: re.sub(r"[\W_]", "", table.names[i].casefold()) for i in free}
        exact = [i for i in free if keys[i] == role]
        return exact or [i for i in free if keys[i] in HEADERS[role].split()]

    fitting = [
        roles
        for roles in LAYOUTS
        if set(chosen) <= {*roles, "name"} and all(len(candidates(role)) == 1 for role in roles)
    ]
    if len({roles[0] for roles in fitting}) != 1:
        labels = ", ".join(map(table.label, table.content()[:20]))
        raise ValueError(
            f"{table.source}: which columns hold the votes? It has {labels}. "
            "Give --successes with --trials or --failures, or else --rating with --votes"
        )
    columns = {role: candidates(role)[0] for role in fitting[0]}
    others = [i for i in free if i not in columns.values()]
    # The names are in a column with such a header, else in one of words, else in the first one.
    words, ids = [i for i in others if not table.is_numeric(i)], [i for i in others if i == free[0]]
    names = candidates("name") or words or ids
    return {"name": names[0]} | columns if names else columns


def _zero_where(table: DataTable, column: int, rows: Array) -> DataTable:
    """A film with no votes has no rating, however the file writes that."""
    columns = list(table.columns)
    columns[column] = pc.if_else(rows, pa.scalar(0).cast(columns[column].type), columns[column])
    return replace(table, columns=columns)
