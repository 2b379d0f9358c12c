"""Problem files, in TOML or JSON."""

import json
import os
import tomllib
from pathlib import Path
from typing import Any

from bothways.comparisons.problem import Problem
from bothways.progress import waiting
from bothways.reading.arguments import without_repeats
from bothways.reading.layout import Format
from bothways.reading.text import read_text, source_name

PROBLEM_SUFFIXES = (".toml", ".json")


@waiting("reading the problem")
def read_problem(path: str | Path, *, encoding: str | None = None) -> Problem:
    """Read a TOML or JSON file that holds `data`, and `model` or else `family` and `prior`."""
    file, table = read_contents(path, encoding), None
    if isinstance(file, dict) and "model" in file:
        table, file["data"] = split_data(file.get("data"), Path(path).parent)
    return problem_in(source_name(path), file, table, Format(encoding=encoding))


def read_contents(path: str | Path, encoding: str | None) -> Any:
    name, text = source_name(path), read_text(path, encoding)
    is_json = Path(path).suffix.lower() == ".json" or text.lstrip().startswith("{")
    try:
        return (
            json.loads(text, object_pairs_hook=without_repeats) if is_json else tomllib.loads(text)
        )
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{name} is not valid {'JSON' if is_json else 'TOML'}: {error}") from None


def split_data(data: Any, folder: Path) -> tuple[Path | None, Any]:
    """A stated model's table, from data = "x.csv" or from table = "x.csv" in it; and the rest."""
    data = {"table": data} if isinstance(data, str) else data or {}
    if not isinstance(data, dict):
        raise ValueError(
            f'data must give values by name, or name a table as in "x.csv": {data!r:.60}'
        )
    if not isinstance(data.get("table"), str):
        return None, data
    rest = {key: value for key, value in data.items() if key != "table"}
    return folder / Path(os.path.expanduser(data["table"])), rest  # noqa: PTH111


def problem_in(name: str, file: Any, table: str | Path | None, given: Format) -> Problem:
    """The problem in a file's contents. An error names the file, if it has a name."""
    try:
        if table is None:
            return Problem.from_dict(file)
        from bothways.reading.columns import with_table  # this loads Arrow and SymPy

        return with_table(file, table, given)
    except ValueError as error:
        raise ValueError(f"{name}: {error}" if name else str(error)) from None
