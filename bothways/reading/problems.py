"""Problem files, in TOML or JSON."""

import json
import tomllib
from pathlib import Path

from bothways.comparisons.problem import Problem
from bothways.reading.arguments import without_repeats
from bothways.reading.text import read_text, source_name

PROBLEM_SUFFIXES = (".toml", ".json")


def read_problem(path: str | Path, *, encoding: str | None = None) -> Problem:
    """Read a TOML or JSON file that holds `family`, `data` and, optionally, `prior`."""
    name, text = source_name(path), read_text(path, encoding)
    is_json = Path(path).suffix.lower() == ".json" or text.lstrip().startswith("{")
    try:
        content = (
            json.loads(text, object_pairs_hook=without_repeats) if is_json else tomllib.loads(text)
        )
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{name} is not valid {'JSON' if is_json else 'TOML'}: {error}") from None
    try:
        return Problem.from_dict(content)
    except ValueError as error:
        raise ValueError(f"{name}: {error}") from None
