"""Values as people type them in a shell."""

import json
import math
import re
from typing import Any

from bothways.reading.notation import decimal_mark, marks, plain_number

_KEY = re.compile(r"(?:^|[\s,;])\s*([^\W\d][\w-]*)\s*=")
_TOKEN = re.compile(r"[\[\]()]|[^\s,;\[\]()]+")
_CONSTANTS = {"true": True, "false": False, "none": None, "null": None}


def split_settings(name: str, text: str) -> list[tuple[str, str]]:
    """The pairs in `a=5,b=5`. A value runs up to the next key, so `alpha=1,2,3` is one pair."""
    before, *parts = _KEY.split(text)
    if before.strip() or not parts:
        raise ValueError(f"{name} takes KEY=VALUE pairs, such as a=5,b=5, but got {text!r}")
    return list(zip(parts[::2], (value.strip(" ,;") for value in parts[1::2]), strict=True))


def is_setting(text: str) -> bool:
    return bool(_KEY.match(text))


def without_repeats[T](pairs: list[tuple[str, T]]) -> dict[str, T]:
    """A plain dict would keep the last of two equal keys, and silently lose the first."""
    table: dict[str, T] = {}
    for key, value in pairs:
        if key in table:
            raise ValueError(f"{key} is given twice")
        table[key] = value
    return table


def read_settings(name: str, text: str) -> dict[str, Any]:
    pairs = without_repeats(split_settings(name, text))
    return {key: read_value(key, value, fractions=True) for key, value in pairs.items()}


def read_value(name: str, text: str, fractions: bool = False) -> Any:
    """A number, a word, a list (`1,2,3` or `[1,2,3]`) or a matrix (`[[1,0],[0,1]]`).

    With `fractions`, 1/2 is a number. Elsewhere it may be a label.
    """
    if text.strip().lower() in _CONSTANTS:
        return _CONSTANTS[text.strip().lower()]
    _refuse_gaps(name, text)
    if re.search(r"(?<![\d.])[1-9]\d{0,2},0\d\d(?![\d.])", text):
        raise ValueError(f"{name} = {text}: a comma here separates values, so write 1,000 as 1000")
    tokens = _TOKEN.findall(text.replace("(", "[").replace(")", "]"))
    # JSON parses the brackets. Each value is replaced by its index, and looked up in parse_int.
    shape = ",".join(token if token in "[]" else str(i) for i, token in enumerate(tokens))
    try:
        values = json.loads(
            f"[{shape}]".replace("[,", "[").replace(",]", "]"),
            parse_int=lambda i: _number_or_word(tokens[int(i)], fractions),
        )
    except (ValueError, RecursionError):
        raise ValueError(f"{name} = {text} has brackets that do not match") from None
    if not values or values == [[]]:
        raise ValueError(f"{name} has no value")
    return values[0] if len(values) == 1 else values


def read_list(name: str, words: list[str], decimal: str | None = None) -> list[str]:
    """Observations, one or several to a word. Numbers come back as Python writes them."""
    text = " ".join(words)
    _refuse_gaps(name, text)
    if bracketed := re.fullmatch(r"\s*\[([^\[]*)\]\s*", text):
        words = bracketed[1].split(",")
    pieces = [piece.strip().strip(",") for word in words for piece in word.split(";")]
    if ";" in text:  # with semicolons between the values, a comma may be a decimal mark
        decimal = decimal or decimal_mark(pieces)
    # 170,165,180 could be one number, but nobody offers a single number as their data.
    is_list = len(pieces) == 1 and pieces[0].count(",") > 1 and not re.search(r",0\d", text)
    values: list[str] = []
    for piece in filter(None, pieces):
        if (number := plain_number(piece, decimal or ".")) and (decimal or "," not in piece):
            values.append(number)
        elif "," in piece and marks(piece) and not is_list:
            raise ValueError(
                f"{name}: is {piece!r} one number or several? If it is one, name the decimal mark "
                "with --decimal , or --decimal . If not, put spaces between the numbers"
            )
        elif decimal == "," and re.search(r"\d[.,]\d", piece):
            raise ValueError(f"{name}: {piece!r} is not a number with a decimal comma")
        else:
            values += [plain_number(part.strip()) or part.strip() for part in piece.split(",")]
    return values


def _refuse_gaps(name: str, text: str) -> None:
    if re.search(r"[,;]\s*[,;]", text):
        raise ValueError(f"{name}: a value is missing between two separators")


def _number_or_word(token: str, fractions: bool) -> float | str:
    if token.lower() in ("inf", "infinity", "∞"):  # as in upper=inf
        return math.inf
    if fractions and (fraction := re.fullmatch(r"(-?\d{1,15})/([1-9]\d{0,14})", token)):
        return int(fraction[1]) / int(fraction[2])
    number = plain_number(token)
    if number is None or re.match(r"0\d", token):  # 007 and 0110 are labels
        return token
    if number.lstrip("+-").isdigit():
        return int(number)
    return float(number) if math.isfinite(float(number)) else token
