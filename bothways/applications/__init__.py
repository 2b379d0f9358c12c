"""What the estimates are for: classifying, ranking, modelling text, and judging estimators.

Each application is built on the families of the core, which knows nothing of them.
"""

from importlib import import_module
from typing import Any

# Loaded on first use, so that only what needs scikit-learn or PyMC loads it.
_NAMES = {
    "bag_of_words": ["NaiveBayes", "naive_bayes"],
    "classifier": ["BayesRule", "bayes_rule"],
    "classifier_mcmc": ["Decisions", "compare_classifier"],
    "densities": ["DensityFits", "fit_densities"],
    "estimators": ["Consistency", "Repeated", "consistency", "repeat_experiment"],
    "experiments": ["Estimator", "Experiment"],
    "films": ["rank_films"],
    "hierarchical": ["Hierarchical", "hierarchical_sellers"],
    "hypotheses": ["Hypotheses", "weigh_hypotheses"],
    "images": ["LearningCurve", "digits", "learning_curve", "left_minus_right"],
    "logistic_mcmc": ["compare_logistic"],
    "ngrams": ["NGramModel", "ngram_model"],
    "penalties": ["Penalised", "logistic_map", "ridge_map"],
    "ranking": ["Ranking", "probability_greater"],
    "sampled": ["Agreement"],
    "scikit": ["BayesClassifier"],
    "sellers": ["rank_sellers"],
    "textbook": ["logistic_model", "sellers_model"],
    "thresholds": ["Thresholds"],
    "windows": ["Parzen", "parzen"],
    "words": ["TextScores"],
}
_MODULES = {name: module for module, names in _NAMES.items() for name in names}

# `import *` must work without scikit-learn, and load no PyMC.
__all__ = [name for name, module in _MODULES.items() if module not in ("scikit", "textbook")]


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return sorted(_MODULES)
