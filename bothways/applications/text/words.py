"""What the two text models share: words, and the table that sets ML, MAP and Bayes side by side."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from bothways.applications.results import Result
from bothways.closed_form.numerics.special import quiet
from bothways.closed_form.validate import Values, positive, single
from bothways.display.numbers import number
from bothways.display.page import Page, Table, Text
from bothways.display.solution import METHODS, notes

NO_MAP = "with alpha below 1 an unseen word makes the posterior unbounded, so there is no MAP"
JOINERS = "\N{ZERO WIDTH NON-JOINER}\N{ZERO WIDTH JOINER}"
"""Part of a word's spelling in Persian, Sinhala and other scripts."""
SPECIAL = ("Mn", "Mc", "Me", "Cf")
"""Unicode's categories of combining marks, and of format characters."""
UNSPACED = re.compile(
    r"[\u3040-\u30ff\u3400-\u9fff]{7,}|[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff]{21,}"
)
"""Runs too long for a word, in Chinese or Japanese; or in Thai, Lao, Burmese or Khmer."""


def tokenise(document: Any, unit: str = "word") -> list[str]:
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
    """Characters to drop, such as soft hyphens and direction marks; and a word.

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
    """One string is one document."""
    if hasattr(documents, "columns"):
        raise ValueError("the documents are a table: pass the column that holds the text")
    if isinstance(documents, Mapping):
        raise ValueError("the documents are a dict, whose keys would be read: pass its values")
    many = np.iterable(documents) and not isinstance(documents, str | bytes)
    return [tokenise(document, unit) for document in (documents if many else [documents])]


def require_words(vocabulary: Iterable[str]) -> None:
    """Without spaces, each phrase would be one word, which no new text would ever repeat."""
    words = list(vocabulary)
    phrases = [word for word in words if UNSPACED.search(word)]
    if sum(map(len, phrases)) > sum(map(len, words)) / 3:
        raise ValueError(
            f"this text has no spaces between its words, as in {phrases[0][:30]!r}. Split it into "
            "words first, or into characters with list(text), and pass a list for each document"
        )


def read_alpha(alpha: object) -> float:
    return float(single("alpha", positive("alpha", alpha)))


@quiet
def perplexity(log_probability: Values, words: Values) -> float:
    """The number of equally likely words that would be as hard to guess among."""
    return float(np.exp(-np.divide(log_probability, words)))


@dataclass(frozen=True, eq=False, repr=False)
class TextScores(Result):
    """`scores` is by method, and then by measure; `nan` where the method has no estimate."""

    title: str
    alpha: float
    scores: dict[str, dict[str, float]]
    notes: tuple[str, ...]

    def page(self) -> Page:
        rows = [
            (measure.replace("_", " "), *(number(self.scores[m][measure]) for m in METHODS))
            for measure in self.scores["bayes"]
        ]
        heading = Text(f"{self.title}; α = {number(self.alpha)}", "heading")
        return [heading, Table(("", *METHODS.values()), rows), *notes(self.notes)]


def side_by_side(
    title: str, alpha: float, scores: dict[str, dict[str, float]], *remarks: str
) -> TextScores:
    """`scores` lacks the methods that have no estimate."""
    if "map" not in scores and alpha < 1:
        remarks += (f"{NO_MAP[0].upper()}{NO_MAP[1:]}.",)
    if alpha == 1:
        remarks += ("With α = 1 the prior is flat: MAP is ML, and Bayes is add-one smoothing.",)
    if any(each["perplexity"] == np.inf for each in scores.values()):
        remarks += ("One word with probability 0 makes the perplexity infinite.",)
    absent = dict.fromkeys(scores["bayes"], np.nan)
    return TextScores(title, alpha, {m: scores.get(m, absent) for m in METHODS}, remarks)
