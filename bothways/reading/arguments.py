"""Values as people type them in a shell."""

import re
from typing import Any

_KEY = re.compile(r"(?:^|[\s,;])\s*([^\W\d][\w-]*)\s*=")
_TOKEN = re.compile(r"[\[\]]|[^\s,;\[\]]+")
_CONSTANTS = {"true": True, "false": False, "none": None, "null": None}


def read_settings(name: str, text: str) -> dict[str, Any]:
    """`a=5,b=5` as a dict. A value runs to the next key, so `alpha=1,2,3` is a list."""
    before, *parts = _KEY.split(text)
    if before.strip() or not parts:
        raise ValueError(f"{name} takes KEY=VALUE pairs, such as a=5,b=5, but got {text!r}")
    settings: dict[str, Any] = {}
    for key, value in zip(parts[::2], parts[1::2], strict=True):
        if key in settings:
            raise ValueError(f"{name} gives {key} twice")
        settings[key] = read_value(key, value)
    return settings


def read_value(name: str, text: str) -> Any:
    """A number, a word, a list (`1,2,3` or `[1,2,3]`) or a matrix (`[[1,0],[0,1]]`)."""
    lists: list[list[Any]] = [[]]
    for token in _TOKEN.findall(text):
        if token == "[":
            lists.append([])
        elif token != "]":
            lists[-1].append(_CONSTANTS.get(token.lower(), _number_or_word(token)))
        elif len(lists) > 1:
            lists[-2].append(lists[-1])
            lists.pop()
    if not lists[0]:
        raise ValueError(f"{name} has no value")
    return lists[0][0] if len(lists[0]) == 1 else lists[0]


def _number_or_word(token: str) -> Any:
    for kind in (int, float):
        try:
            return kind(token.replace("−", "-"))
        except ValueError:
            continue
    return token
