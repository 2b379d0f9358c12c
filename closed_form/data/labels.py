"""The labels of a die's faces: whole numbers if they all are, so that 10 sorts after 9; or text."""

import re
import unicodedata
from typing import Any

import numpy as np

from bothways.closed_form.types import Array
from bothways.closed_form.validate import MAX_WHOLE, in_order, require, unknown, whole

MAX_FACES = 10**7


def read_labels(name: str, labels: Any) -> Array:
    """A list of labels, or a string of them between commas or spaces. 3, 3.0 and "3" are one."""
    in_order(name, labels)
    if isinstance(labels, str):
        labels = labels.replace(",", " ").split()
    if np.ma.is_masked(labels) or (np.iterable(labels) and not hasattr(labels, "shape")):
        labels = labels.tolist() if hasattr(labels, "mask") else list(labels)
    try:
        array = np.array(labels)
    except ValueError:
        raise ValueError(f"{name} must be one list of labels, but holds lists") from None
    if array.shape[1:] not in ((), (1,)):
        raise ValueError(f"{name} must be one list of labels, but has shape {array.shape}")
    array = array.ravel()
    if array.dtype.kind in "iuf" and np.all((abs(array) <= MAX_WHOLE) & (array == array.round())):
        return array.astype(np.int64, copy=False)
    # Tidy each distinct label once, however often it came up.
    seen: dict[Any, int] = {}
    index = np.array([seen.setdefault(str(label), len(seen)) for label in _items(array)], dtype=int)
    tidy = [
        re.sub(r"^(-?\d+)\.0$", r"\1", unicodedata.normalize("NFC", label).strip())
        for label in seen
    ]
    text = np.array(tidy, dtype=str)
    if (missing := np.isin(text, ("", "nan", "<NA>", "NaT"))).any():
        require(name, text[index], ~missing[index], "is missing")
    numbers = all(re.fullmatch(r"0|-?[1-9][0-9]{0,14}", label) for label in tidy)
    return (text.astype(np.int64) if numbers else text)[index]


def read_faces(faces: Any) -> Array:
    """Distinct labels; a number n stands for 1 … n."""
    if isinstance(faces, int | float | np.number):
        n = int(whole("faces", faces))
        require("faces", n, n <= MAX_FACES, f"is past the limit of {MAX_FACES:,}")
        return np.arange(1, n + 1)
    labels = read_labels("faces", faces)
    distinct, times = np.unique(labels, return_counts=True)
    if len(distinct) < len(labels):
        raise ValueError(f"the face {str(distinct[times.argmax()])!r} is named twice")
    return labels


def are_numbered(faces: Array) -> bool:
    return np.array_equal(faces, np.arange(1, len(faces) + 1))


def lookalikes(faces: Array) -> tuple[str, str] | None:
    """Two similar labels, such as "red" and "Red". They are not merged, as case may matter."""
    seen: dict[str, str] = {}
    for label in faces.tolist() if faces.dtype.kind == "U" else ():
        key = " ".join(unicodedata.normalize("NFKC", label).casefold().rstrip(".,;").split())
        if key and seen.setdefault(key, label) != label:
            return seen[key], label
    return None


def alike(first: Array, second: Array) -> tuple[Array, Array]:
    """Two lists of labels, as text unless both are numbers."""
    if first.dtype.kind == second.dtype.kind:
        return first, second
    return first.astype(str), second.astype(str)


def positions(name: str, labels: Array, faces: Array) -> Array:
    """Where each label stands among the faces."""
    labels, faces = alike(labels, faces)
    unlisted = labels[~np.isin(labels, faces)]
    if unlisted.size:
        raise unknown(f"face in {name}:", str(unlisted[0]), map(str, faces[:20]))
    order = np.argsort(faces)
    return order[np.searchsorted(faces, labels, sorter=order)]


def _items(array: Array) -> list[Any]:
    """The labels as a list. None becomes a blank, but the word "None" stays a label."""
    if array.dtype.kind == "O":
        return ["" if label is None else label for label in array]
    return list(array.astype(str).tolist())
