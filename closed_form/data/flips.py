"""A coin's flips as people write them, turned into 1 for heads and 0 for tails."""

import re
from typing import Any

import numpy as np

from bothways.closed_form.types import Array
from bothways.closed_form.validate import Ambiguous, BadValue, in_order, observations, require

SPELLINGS = (
    ("h", "t"),
    ("head", "tail"),
    ("heads", "tails"),
    ("1", "0"),
    ("1.0", "0.0"),
    ("true", "false"),
    ("yes", "no"),
    ("success", "failure"),
)
HEADS, TAILS = zip(*SPELLINGS, strict=True)


def read_flips(flips: Any) -> Array:
    in_order("flips", flips)
    if isinstance(flips, str):
        return _read_words(flips.replace(",", " ").replace(";", " ").split())
    if not hasattr(flips, "shape") and np.iterable(flips):
        flips = list(flips)
    try:
        array = np.asarray(flips)
    except ValueError:
        raise ValueError("flips has rows of different lengths") from None
    if array.dtype.kind in "OUS" and not (hasattr(flips, "columns") and array.shape[1] > 1):
        words = array.astype(str)
        if words.shape[1:] in ((), (1,)):
            return _read_words(words.ravel().tolist())
        return np.array([_read_words(row) for row in words.tolist()])
    array = observations("flips", flips)
    require("flips", array, (array == 0) | (array == 1), "is not 1 or 0 (or H or T)")
    return array.astype(np.int8, copy=False)


def spelling(word: str) -> tuple[str, str]:
    """The words for heads and tails that this flip, or run of flips, is written in."""
    word = word.strip().lower()
    runs = SPELLINGS[0] if word.startswith(("h", "t")) else ("1", "0")
    return next((pair for pair in SPELLINGS if word in pair), runs)


def _read_words(words: list[str]) -> Array:
    """Each word is one flip, as "heads" is, or a run of them, as "HHT" is."""
    digits = {word: _as_digits(str(word).strip().lower()) for word in set(words)}
    if len(words) > 1 and _may_be_counts(list(digits)):
        raise Ambiguous(
            f"are {' '.join(words[:4])}{' …' * (len(words) > 4)} counts, or runs of flips? Give "
            "counts as `successes` and `trials`, and flips as one run, or with H and T",
            flips="".join(map(digits.__getitem__, words)),
        )
    text = "".join(map(digits.__getitem__, words))
    if "?" in text:
        first = next(word for word in words if "?" in digits[word])
        shown = first if len(digits[first]) == 1 else first.strip()[digits[first].index("?")]
        raise BadValue("flips", text.index("?"), shown, "is not H or T (or 1 or 0)")
    return np.frombuffer(text.encode(), dtype=np.int8) - np.int8(ord("0"))


def _may_be_counts(words: list[str]) -> bool:
    """Whether the words could be counts: 10 and 100 could, but not 0110 or eight digits."""
    numbers = all(re.fullmatch(r"0|[1-9]\d{0,6}", word.strip()) for word in words)
    return numbers and any(len(word.strip()) > 1 for word in words)


def _as_digits(word: str) -> str:
    if word in HEADS + TAILS:
        return "1" if word in HEADS else "0"
    if word[:1] in ("h", "t"):
        return re.sub("[^ht]", "?", word).replace("h", "1").replace("t", "0")
    return word if word and not word.strip("01") else "?"
