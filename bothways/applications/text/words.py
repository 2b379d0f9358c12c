"""Split documents into words, in any script."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any

import numpy as np

JOINERS = "\N{ZERO WIDTH NON-JOINER}\N{ZERO WIDTH JOINER}"
"""Part of a word's spelling in Persian, Sinhala and other scripts."""
SPECIAL = ("Mn", "Mc", "Me", "Cf")
"""Unicode's categories of combining marks, and of format characters."""
UNSPACED = re.compile(
    r"[\u3040-\u30ff\u3400-\u9fff]{7,}|[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff]{21,}"
)
"""Runs too long for a word, in Chinese or Japanese; or in Thai, Lao, Burmese or Khmer."""


def tokenise(document: object, unit: str = "word") -> list[str]:
    """The lower-case words of a string, or its characters. A list is taken as already split."""
    if isinstance(document, str):
        text = composed(document).replace("’", "'")
        if unit == "character":
            return list(text)
        invisible, word = _patterns()
        return word.findall(composed(invisible.sub("", text).casefold()))
    if isinstance(document, bytes | Mapping) or not np.iterable(document):
        raise ValueError(f"a document must be text or a list of words, not {document!r:.40}")
    return [composed(str(word)) for word in document]


def composed(text: str) -> str:
    """One spelling for é, whether it was typed as one character or as e and an accent."""
    return unicodedata.normalize("NFC", text)


@cache
def _patterns() -> tuple[re.Pattern[str], re.Pattern[str]]:
    """Patterns for the characters to drop, such as soft hyphens, and for a word.

    Python's \\w leaves out combining marks, which are most of the vowels of Hindi, Thai and Arabic.
    """
    # Unicode has marks and format characters only in its planes 0, 1 and 14.
    characters = map(chr, (*range(0x20000), *range(0xE0000, 0xE1000)))
    kinds = {c: kind for c in characters if (kind := unicodedata.category(c)) in SPECIAL}
    kept = JOINERS + "\N{ZERO WIDTH SPACE}"  # that space separates words
    marks = "".join(c for c, kind in kinds.items() if kind != "Cf")
    invisible = "".join(c for c, kind in kinds.items() if kind == "Cf" and c not in kept)
    letters = rf"\w[\w{marks}{JOINERS}]*"
    return re.compile(f"[{invisible}]"), re.compile(f"{letters}(?:'{letters})*")


def read_documents(documents: Any, unit: str = "word") -> list[list[str]]:
    """The words of each document. A single string is one document."""
    if hasattr(documents, "columns"):
        raise ValueError("the documents are a table: pass the column that holds the text")
    if isinstance(documents, Mapping):
        raise ValueError("the documents are a dict, whose keys would be read: pass its values")
    many = np.iterable(documents) and not isinstance(documents, str | bytes)
    return [tokenise(document, unit) for document in (documents if many else [documents])]


def require_words(vocabulary: Iterable[str]) -> None:
    """Refuse text without spaces: each phrase would be one word, which no new text repeats."""
    words = list(vocabulary)
    phrases = [word for word in words if UNSPACED.search(word)]
    if sum(map(len, phrases)) > sum(map(len, words)) / 3:
        raise ValueError(
            f"this text has no spaces between its words, as in {phrases[0][:30]!r}. Split it into "
            "words first, or into characters with list(text), and pass a list for each document"
        )
