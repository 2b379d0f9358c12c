"""Naive Bayes: each class is a die whose faces are the words of the vocabulary."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.special import softmax

import bothways as bw
from bothways.applications import arguments
from bothways.applications.results import Result
from bothways.applications.text.scores import NO_MAP, TextScores, perplexity, text_scores
from bothways.applications.text.words import read_documents, require_words
from bothways.closed_form.data.alignment import Names, column_names, columns_like, same_rows
from bothways.closed_form.distributions import Dirichlet
from bothways.closed_form.family import count
from bothways.closed_form.numerics.special import quiet
from bothways.closed_form.types import Array
from bothways.closed_form.validate import whole
from bothways.display.numbers import number
from bothways.display.page import Page, Table, Text
from bothways.display.solution import METHODS
from bothways.progress import waiting


@dataclass(frozen=True, eq=False, repr=False)
class NaiveBayes(Result):
    """One set of counts serves all three methods, so each call takes the `method`."""

    classes: Array
    shares: Array
    counts: Array
    """Shape (class, word)."""
    vocabulary: dict[str, int] | None
    """Each word's column; None if the model was fitted to a matrix of counts."""
    alpha: float
    names: Names = None
    """The columns' names, if it was fitted to a table of counts that has them."""

    def word_probabilities(self, method: str = "bayes") -> Array:
        """P(word | class), with shape (class, word)."""
        p = self._estimate(method := arguments.read_choice("method", method, METHODS))
        if np.isnan(p).any():
            empty = f"a class has no words, so it has no {METHODS[method]} estimate"
            raise ValueError(NO_MAP if method == "map" and self.alpha < 1 else empty)
        return p

    def predict_proba(self, documents: object, method: str = "bayes") -> Array:
        """A row is `nan` where every class gives its document the probability 0."""
        return quiet(softmax)(self._log_joint(self._count(documents), method), axis=1)

    def predict(self, documents: object, method: str = "bayes") -> Array:
        """The likeliest class; the commonest where every class is ruled out."""
        return self._decide(self._log_joint(self._count(documents), method))

    def evaluate(self, documents: object, labels: ArrayLike) -> TextScores:
        """ML, MAP and Bayes on labelled documents that the model has not seen."""
        same_rows({"documents": documents, "labels": labels})
        counts = self._count(documents)
        seen, index = arguments.read_labels(labels, counts.shape[0])
        if not counts.sum():
            raise ValueError("the documents have no word from the training vocabulary")
        truth = np.array(arguments.find_positions("class", seen.tolist(), self.classes.tolist()))[
            index
        ]
        usable = [method for method in METHODS if not np.isnan(self._estimate(method)).any()]
        return text_scores(
            f"Naive Bayes on {count(len(truth), 'document')}",
            self.alpha,
            {method: self._scores(counts, truth, method) for method in usable},
            "Words outside the training vocabulary are ignored. A document that every class rules "
            "out goes to the commonest class.",
        )

    def page(self) -> Page:
        rows = [
            (str(label), number(share), f"{counts.sum():,}", f"{np.sum(counts == 0):,}")
            for label, share, counts in zip(self.classes, self.shares, self.counts, strict=True)
        ]
        title = f"Naive Bayes over {count(self.counts.shape[1], 'word')}; α = {number(self.alpha)}"
        columns = ("class", "share", "words seen", "vocabulary never seen")
        return [Text(title, "heading"), Table(columns, [*rows])]

    def _estimate(self, method: str) -> Array:
        dice = bw.die(counts=self.counts, prior=Dirichlet(self.alpha))
        return dice.predictive().p if method == "bayes" else getattr(dice, method)()

    @quiet
    def _log_joint(self, counts: sparse.csr_array, method: str) -> Array:
        # The product is sparse, so an absent word never gives 0 × log 0, which is nan.
        return counts @ np.log(self.word_probabilities(method)).T + np.log(self.shares)

    def _decide(self, log_joint: Array) -> Array:
        ruled_out = np.isneginf(log_joint.max(axis=1))
        return self.classes[np.where(ruled_out, self.shares.argmax(), log_joint.argmax(axis=1))]

    def _scores(self, counts: sparse.csr_array, truth: Array, method: str) -> dict[str, float]:
        log_joint = self._log_joint(counts, method)
        own = log_joint[np.arange(len(truth)), truth] - np.log(self.shares[truth])
        return {
            "accuracy": float(np.mean(self._decide(log_joint) == self.classes[truth])),
            "perplexity": perplexity(own.sum(), counts.sum()),
            "zero_probabilities": int(np.sum(self.word_probabilities(method) == 0)),
            "true_class_ruled_out": int(np.isneginf(own).sum()),
            "every_class_ruled_out": int(np.isneginf(log_joint.max(axis=1)).sum()),
        }

    def _count(self, documents: object) -> sparse.csr_array:
        matrix, size = _as_matrix(documents), self.counts.shape[1]
        if matrix is None and self.vocabulary is not None:
            return _count_words(read_documents(documents), self.vocabulary)
        if matrix is not None:
            names = self.names if self.vocabulary is None else tuple(self.vocabulary)
            matrix = columns_like("the table of counts", documents, matrix, names)
        if matrix is None or matrix.shape[1] != size:
            raise ValueError(f"this model takes a matrix of counts with {size:,} columns")
        return matrix


@waiting("counting the words")
def naive_bayes(documents: object, labels: ArrayLike, alpha: float = 1) -> NaiveBayes:
    """Fit to texts, lists of words, or a (sparse) matrix of counts with a row for each document.

    `alpha` is the Dirichlet prior's pseudo-count of every word. With "bayes", each word of a new
    document has its predictive probability, which makes this scikit-learn's `MultinomialNB`.
    """
    same_rows({"documents": documents, "labels": labels})
    alpha, matrix, vocabulary = arguments.read_positive("alpha", alpha), _as_matrix(documents), None
    if matrix is None:
        texts = read_documents(documents)
        vocabulary = {word: i for i, word in enumerate(sorted(set().union(*texts)))}
        require_words(vocabulary)
        matrix = _count_words(texts, vocabulary)
    classes, index = arguments.read_classes(labels, matrix.shape[0])
    if matrix.shape[1] < 2:
        raise ValueError(f"the vocabulary needs at least 2 words, but has {matrix.shape[1]}")
    counts = np.array([matrix[index == k].sum(axis=0) for k in range(len(classes))])
    shares = np.bincount(index) / len(index)
    return NaiveBayes(classes, shares, counts, vocabulary, alpha, column_names(documents))


def _as_matrix(documents: Any) -> sparse.csr_array | None:
    """Sparse counts, or None if the documents are text."""
    if not sparse.issparse(documents):
        listed = isinstance(documents, list | tuple)
        sample = np.asarray(documents[:1] if listed else documents)
        if not (sample.size and sample.ndim and sample.dtype.kind in "biuf"):
            return None
        documents = whole("counts", documents)
    if documents.ndim != 2:
        raise ValueError(f"counts must have a row for each document, not shape {documents.shape}")
    matrix = sparse.csr_array(documents, copy=True)
    matrix.data = whole("a count", matrix.data)
    matrix.eliminate_zeros()
    return matrix


def _count_words(texts: list[list[str]], vocabulary: dict[str, int]) -> sparse.csr_array:
    cells = [(i, vocabulary[w]) for i, text in enumerate(texts) for w in text if w in vocabulary]
    rows, columns = np.array(cells, dtype=int).reshape(-1, 2).T
    shape = (len(texts), len(vocabulary))
    return sparse.csr_array((np.ones(len(cells), dtype=int), (rows, columns)), shape=shape)
