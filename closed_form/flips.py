"""A coin's flips as people write them, turned into 1 for heads and 0 for tails."""

import re
from typing import Any

import numpy as np

from bothways.closed_form.validate import Values, in_order, observations, require

HEADS = ("h", "head", "heads", "1", "1.0", "true", "yes", "success")
TAILS = ("t", "tail", "tails", "0", "0.0", "false", "no", "failure")


def read_flips(flips: Any) -> Values:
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


def _read_words(words: list[str]) -> Values:
    """Each word is one flip, as "heads" is, or a run of them, as "HHT" is."""
    digits = {word: _as_digits(str(word).strip().lower()) for word in set(words)}
    text = "".join(map(digits.__getitem__, words))
    if "?" in text:
        first = next(word for word in words if "?" in digits[word])
        shown = first if len(digits[first]) == 1 else first.strip()[digits[first].index("?")]
        row = text.index("?") + 1
        raise ValueError(f"flips (row {row}) = {shown!r} is not H or T (or 1 or 0)")
    return np.frombuffer(text.encode(), dtype=np.int8) - np.int8(ord("0"))


def _as_digits(word: str) -> str:
    if word in HEADS + TAILS:
        return "1" if word in HEADS else "0"
    if word[:1] in ("h", "t"):
        return re.sub("[^ht]", "?", word).replace("h", "1").replace("t", "0")
    return word if word and not word.strip("01") else "?"
