"""How well a model of text predicts, for ML, MAP and Bayes side by side."""

from dataclasses import dataclass

import numpy as np

from bothways.applications.results import Result
from bothways.closed_form.numerics.special import quiet
from bothways.display.numbers import number
from bothways.display.page import Page, Table, Text
from bothways.display.solution import METHODS, notes

NO_MAP = "with alpha below 1 an unseen word makes the posterior unbounded, so there is no MAP"


@quiet
def perplexity(log_probability: float, words: int) -> float:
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


def text_scores(
    title: str, alpha: float, scores: dict[str, dict[str, float]], *remarks: str
) -> TextScores:
    """The table of scores with its notes. `scores` lacks the methods that have no estimate."""
    if "map" not in scores and alpha < 1:
        remarks += (f"{NO_MAP[0].upper()}{NO_MAP[1:]}.",)
    if alpha == 1:
        remarks += ("With α = 1 the prior is flat: MAP is ML, and Bayes is add-one smoothing.",)
    if any(each["perplexity"] == np.inf for each in scores.values()):
        remarks += ("One word with probability 0 makes the perplexity infinite.",)
    absent = dict.fromkeys(scores["bayes"], np.nan)
    return TextScores(title, alpha, {m: scores.get(m, absent) for m in METHODS}, remarks)
