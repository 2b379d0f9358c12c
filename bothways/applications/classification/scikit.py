"""The Bayes classifier as a scikit-learn estimator."""

from dataclasses import replace
from typing import Self

from numpy.typing import ArrayLike

from bothways.applications.classification.classifier import bayes_rule
from bothways.applications.classification.optional import needing_scikit_learn
from bothways.applications.classification.thresholds import Thresholds
from bothways.closed_form.data.alignment import column_names, columns_like, same_rows
from bothways.closed_form.types import Array

with needing_scikit_learn("BayesClassifier (but not bayes_rule, which does the same)"):
    from sklearn.base import BaseEstimator, ClassifierMixin
    from sklearn.utils.multiclass import check_classification_targets
    from sklearn.utils.validation import check_is_fitted, validate_data


class BayesClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """`bayes_rule`, for pipelines and `cross_val_score`. X has a row for each example.

    After `fit`, `rule_` is the BayesRule and `classes_` has the labels.
    """

    def __init__(
        self, method: str = "bayes", *, prior: object = None, shares: object = None
    ) -> None:
        self.method = method
        self.prior = prior
        self.shares = shares

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        same_rows({"X": X, "y": y})
        names, (X, y) = column_names(X), validate_data(self, X, y)
        check_classification_targets(y)
        rule = bayes_rule(X, y, self.method, prior=self.prior, shares=self.shares)
        self.rule_ = replace(rule, names=names)
        self.classes_ = self.rule_.classes
        return self

    def predict(self, X: ArrayLike) -> Array:
        X = self._checked(X)
        return self.rule_.predict(X)

    def predict_proba(self, X: ArrayLike) -> Array:
        X = self._checked(X)
        return self.rule_.predict_proba(X)

    def predict_log_proba(self, X: ArrayLike) -> Array:
        X = self._checked(X)
        return self.rule_.predict_log_proba(X)

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        same_rows({"X": X, "y": y, "sample_weight": sample_weight})
        return float(super().score(X, y, sample_weight=sample_weight))

    def thresholds(self) -> Thresholds:
        check_is_fitted(self)
        return self.rule_.thresholds()

    def _checked(self, X: ArrayLike) -> Array:
        check_is_fitted(self)
        # scikit-learn refuses reordered columns only if their names are text.
        return columns_like("X", X, validate_data(self, X, reset=False), self.rule_.names)
