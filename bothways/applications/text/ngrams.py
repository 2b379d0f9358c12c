"""An n-gram model: for each context of n − 1 words, a die whose faces are the next word.

Nearly all counts are 0, so the dice are never written out. One face against all the others is a
coin, which needs only that face's count and the context's total.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

import bothways as bw
from bothways.applications.arguments import read_choice, read_count, read_positive
from bothways.applications.text.scores import NO_MAP, TextScores, perplexity, text_scores
from bothways.applications.text.words import composed, read_documents, require_words, tokenise
from bothways.closed_form.distributions import Beta, Dirichlet
from bothways.closed_form.family import count
from bothways.closed_form.numerics.special import quiet
from bothways.closed_form.types import Array
from bothways.comparisons.problem import Problem
from bothways.display.numbers import number
from bothways.display.page import Page, Shown, Text
from bothways.display.solution import METHODS
from bothways.progress import waiting

type Gram = tuple[str | None, ...]
"""A context and then a word. None pads the start of a document."""

UNKNOWN = "<unknown>"
"""One more face, which stands for every word outside the training text."""


@dataclass(frozen=True, eq=False, repr=False)
class NGramModel(Shown):
    n: int
    unit: str
    alpha: float
    vocabulary: tuple[str, ...]
    counts: Counter[Gram]
    totals: Counter[Gram]
    """The number of n-grams that begin with each context."""

    def probability(self, word: str, context: object = "", method: str = "bayes") -> float:
        """P(word | the end of `context`); `nan` for ML after a context that was never seen."""
        word = composed(word) if isinstance(word, str) else word
        words = [word] if word in self.vocabulary else tokenise(word, self.unit)
        if len(words) != 1:
            raise ValueError(f"{word!r} is not one {self.unit}")
        return float(self._probabilities([(*self._context(context), *words)], method)[0])

    def perplexity(self, text: object, method: str = "bayes") -> float:
        return self._scores(self._grams(text), method)["perplexity"]

    def evaluate(self, text: object) -> TextScores:
        """ML, MAP and Bayes on a text that the model has not seen."""
        grams, known = self._grams(text), set(self.vocabulary)
        usable = [method for method in METHODS if method != "map" or self.alpha >= 1]
        unseen = count(sum(gram[-1] not in known for gram in grams), self.unit)
        return text_scores(
            f"{self.n}-gram model on {count(len(grams), self.unit)}",
            self.alpha,
            {method: self._scores(grams, method) for method in usable},
            f"Not in the training text, and so read as {UNKNOWN}: {unseen}.",
            "Where a context was never seen, ML has no estimate, which counts as probability 0.",
        )

    def problem(self, context: object = "") -> Problem:
        """The die for the word after `context`, to solve or compare. Faces follow `vocabulary`."""
        before = self._context(context)
        counts = [self.counts[*before, word] for word in self.vocabulary]
        faces = [repr(word) for word in self.vocabulary]  # quoted, so that a space is a label too
        return bw.die(counts=counts, faces=faces, prior=Dirichlet(self.alpha))

    def to_dict(self) -> dict[str, Any]:
        counts = [{"gram": list(gram), "count": times} for gram, times in self.counts.items()]
        settings = {"n": self.n, "unit": self.unit, "alpha": self.alpha}
        return settings | {"vocabulary": list(self.vocabulary), "counts": counts}

    def page(self) -> Page:
        size = count(self.counts.total(), self.unit)
        return [
            Text(f"{self.n}-gram model of {size}; α = {number(self.alpha)}", "heading"),
            Text(f"Vocabulary        {len(self.vocabulary):,}, with {UNKNOWN}"),
            Text(f"Distinct n-grams  {len(self.counts):,}"),
        ]

    def _probabilities(self, grams: list[Gram], method: str) -> Array:
        method, others = read_choice("method", method, METHODS), len(self.vocabulary) - 1
        if method == "map" and self.alpha < 1:
            raise ValueError(NO_MAP)
        # Merge all the other faces. Summing their α keeps the mean; summing α − 1 keeps the mode.
        rest = others * (self.alpha - 1) + 1 if method == "map" else others * self.alpha
        coins = bw.coin(
            successes=[self.counts[gram] for gram in grams],
            trials=[self.totals[gram[:-1]] for gram in grams],
            prior=Beta(self.alpha, rest),
        )
        return coins.posterior.mean() if method == "bayes" else getattr(coins, method)()

    @quiet
    def _scores(self, grams: list[Gram], method: str) -> dict[str, float]:
        p = np.nan_to_num(self._probabilities(grams, method))
        zeros = int(np.sum(p == 0))
        return {"perplexity": perplexity(np.log(p).sum(), len(p)), "zero_probabilities": zeros}

    def _context(self, context: object) -> Gram:
        padded = (*[None] * self.n, *tokenise(context, self.unit))
        return padded[len(padded) - self.n + 1 :]

    def _grams(self, text: object) -> list[Gram]:
        return list(_read_grams(text, self.n, self.unit))


@waiting("counting the n-grams")
def ngram_model(text: object, n: int = 2, alpha: float = 1, unit: str = "word") -> NGramModel:
    """Count the n-grams of a text, or of a list of documents. `unit` is "word" or "character".

    `alpha` is the Dirichlet prior's pseudo-count of every word after every context.
    """
    n, unit = read_count("n", n, 1, 20), read_choice("unit", unit, ("word", "character"))
    alpha, counts = read_positive("alpha", alpha), Counter(_read_grams(text, n, unit))
    totals: Counter[Gram] = Counter()
    for gram, times in counts.items():
        totals[gram[:-1]] += times
    vocabulary = (*sorted({str(gram[-1]) for gram in counts} - {UNKNOWN}), UNKNOWN)
    if len(vocabulary) < 2:
        raise ValueError(f"the text has nothing but {UNKNOWN}")
    require_words(vocabulary[:-1])
    return NGramModel(n, unit, alpha, vocabulary, counts, totals)


def _read_grams(text: object, n: int, unit: str) -> Iterator[Gram]:
    documents = read_documents(text, unit)
    if not any(documents):
        raise ValueError(f"the text has no {unit}s")
    for document in documents:
        padded = [*[None] * (n - 1), *document]
        yield from zip(*(padded[i:] for i in range(n)), strict=False)
