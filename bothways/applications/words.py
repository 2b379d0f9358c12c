"""What the two text models share: words, and the table that sets ML, MAP and Bayes side by side."""

import re
import unicodedata
from dataclasses import dataclass
from typing import Any

import numpy as np

from bothways.applications.shared import METHODS, Result
from bothways.closed_form.special import quiet
from bothways.closed_form.validate import Values, positive, single
from bothways.display.numbers import number
from bothways.display.page import Page, Table, Text
from bothways.display.solution import notes

NO_MAP = "with alpha below 1 an unseen word makes the posterior unbounded, so there is no MAP"


def tokenise(document: Any, unit: str = "word") -> list[str]:
    """The lower-case words of a string, or its characters. A list is taken as already split."""
    if isinstance(document, str):
        text = unicodedata.normalize("NFC", document).replace("’", "'")
        return list(text) if unit == "character" else re.findall(r"\w+(?:'\w+)*", text.casefold())
    if isinstance(document, bytes) or not np.iterable(document):
        raise ValueError(f"a document must be text or a list of words, not {document!r:.40}")
    return [str(word) for word in document]


def read_documents(documents: Any, unit: str = "word") -> list[list[str]]:
    """One string is one document."""
    if hasattr(documents, "columns"):
        raise ValueError("the documents are a table: pass the column that holds the text")
    many = np.iterable(documents) and not isinstance(documents, str | bytes)
    return [tokenise(document, unit) for document in (documents if many else [documents])]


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
