"""The die: categorical rolls with a Dirichlet prior.

With c_k rolls of face k the likelihood is Π p_k^c_k, and the prior has the same form,
Π p_k^(α_k − 1). Their product is Dirichlet(α + c), and B(α + c)/B(α) is the evidence. The next roll
shows face k with probability (α_k + c_k)/Σ(α + c): the posterior mean, not the mode.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.special import xlogy

from bothways.closed_form.coin import further_trials
from bothways.closed_form.distributions import (
    Categorical,
    Dirichlet,
    DirichletMultinomial,
    Distribution,
    Multinomial,
)
from bothways.closed_form.family import ClosedForm, Data, Remarks, count, log_uniform
from bothways.closed_form.special import log_multinomial, log_polya, quiet
from bothways.closed_form.validate import Values, observations, require, unknown, whole


@dataclass(frozen=True, eq=False)
class Rolls(Data):
    rolls: Values | None
    counts: Values
    faces: Values
    declared: bool
    """Whether the faces were stated, or are merely those that came up."""

    def as_given(self) -> dict[str, Any]:
        seen = {"counts": self.counts} if self.rolls is None else {"rolls": self.rolls}
        numbered = self.rolls is None and _are_numbered(self.faces)
        return seen if numbered else {**seen, "faces": self.faces}

    def followed_by(self, more: Self) -> Self:
        if more.rolls is None and _are_numbered(more.faces):
            more = observe(counts=more.counts, faces=self.faces)  # type: ignore[assignment]
        faces = self.faces if self.declared else np.union1d(*_alike(self.faces, more.faces))
        counts = self._counts_on(faces) + more._counts_on(faces)
        in_order = self.rolls is not None and more.rolls is not None
        rolls = np.concatenate(_alike(self.rolls, more.rolls)) if in_order else None
        return type(self)(rolls, counts, faces, self.declared)

    def describe(self) -> str:
        return f"{count(self.counts.sum(), 'roll')} of {len(self.faces):,} faces"

    def labels(self, parameter: str) -> tuple[str, ...]:
        return tuple(map(str, self.faces))

    def _counts_on(self, faces: Values) -> Values:
        counts = np.zeros((*self.counts.shape[:-1], len(faces)), dtype=np.int64)
        counts[..., _index("rolls", self.faces, faces)] = self.counts
        return counts


def observe(rolls: Any = None, *, counts: Any = None, faces: Any = None) -> Rolls:
    """A die with unknown probabilities `p`, and a Dirichlet prior.

    Give `rolls` (any labels), or `counts` (one for each face, or a dict by label). `faces` lists
    the labels, or says how many there are; it is needed where a face never came up in `rolls`.
    """
    if (rolls is None) == (counts is None):
        raise ValueError("a die needs either rolls or counts")
    if isinstance(counts, Mapping):
        faces = list(counts) if faces is None else _read_faces(faces)
        return _named_counts(observations("counts", list(counts.values())), list(counts), faces)
    if counts is not None:
        counts = whole("counts", observations("counts", counts))
        faces = _read_faces(counts.shape[-1] if faces is None else faces)
        if len(faces) != counts.shape[-1]:
            raise ValueError(f"there are {counts.shape[-1]} counts for {len(faces)} faces")
        return Rolls(None, counts, faces, declared=True)
    rolls = _read_labels("rolls", rolls)
    seen, times = np.unique(rolls, return_counts=True)
    data = Rolls(rolls, times, seen, declared=False)
    return data if faces is None else _on_faces(data, _read_faces(faces))


def conform(prior: Dirichlet, data: Rolls) -> tuple[Dirichlet, Rolls]:
    size = np.shape(prior.alpha)[-1] if np.ndim(prior.alpha) else len(data.faces)
    numbers = np.arange(1, size + 1)
    if size > len(data.faces) and not data.declared and np.isin(data.faces, numbers).all():
        data = _on_faces(data, numbers)
    if size != len(data.faces):
        raise ValueError(
            f"alpha has {size} entries, but the data have {len(data.faces)} faces. "
            "List the faces, with any that never came up, in `faces`"
        )
    if size < 2:
        raise ValueError(f"a die needs at least 2 faces, but has {size}: list them all in `faces`")
    return Dirichlet(prior.alpha + np.zeros(size)), data


def update(prior: Dirichlet, data: Rolls) -> Dirichlet:
    return Dirichlet(prior.alpha + data.counts)


@quiet
def ml(data: Rolls) -> Values:
    return data.counts / data.counts.sum(axis=-1, keepdims=True)


def log_likelihood(data: Rolls, p: Values) -> Values:
    if data.rolls is None:
        return log_multinomial(data.counts, p)
    return xlogy(data.counts, p).sum(axis=-1)


def log_evidence(prior: Dirichlet, data: Rolls) -> Values:
    return log_polya(data.counts, prior.alpha, ordered=data.rolls is not None)


def predictive(belief: Dirichlet, data: Rolls, future: int) -> Distribution:
    """One roll gives a face, numbered from 1; several give a count for each face."""
    if future == 1:
        return Categorical(belief.alpha / belief.alpha.sum(axis=-1, keepdims=True))
    return DirichletMultinomial(future, belief.alpha)


def plug_in(data: Rolls, future: int, p: Values) -> Distribution:
    return Categorical(p) if future == 1 else Multinomial(future, p)


def as_data(data: Rolls, future: int, outcome: Values) -> Rolls:
    counts = np.arange(1, len(data.faces) + 1) == outcome if future == 1 else outcome
    return Rolls(None, np.asarray(counts, dtype=np.int64), data.faces, declared=True)


def remarks(prior: Dirichlet, data: Rolls) -> Remarks:
    if data.declared:
        return Remarks()
    note = (
        f"The faces are the {len(data.faces)} that came up. If there are more, list all in `faces`."
    )
    return Remarks(notes=(note,))


def _outcomes(at: Any, data: Rolls, future: int) -> Values:
    if future == 1:
        return _index("at", _read_labels("at", at), data.faces) + 1
    counts = np.atleast_2d(whole("at", at))
    if counts.shape[1:] != data.faces.shape or np.any(counts.sum(axis=1) != future):
        raise ValueError(
            f"with future = {future}, at must be {len(data.faces)} counts that sum to {future}"
        )
    return counts


def _outcome_labels(data: Rolls, future: int, at: Values) -> list[Any] | None:
    return list(data.faces[at.astype(int) - 1].tolist()) if future == 1 else None


def _read_labels(name: str, labels: Any) -> Values:
    """Whole numbers if they all are, so that 10 sorts after 9 and "3" is 3; otherwise text."""
    if isinstance(labels, str):
        words = labels.replace(",", " ").split()
        labels = list(words[0]) if len(words) == 1 and name != "at" else words
    array = np.array(labels if hasattr(labels, "shape") or np.isscalar(labels) else list(labels))
    if array.shape[1:] not in ((), (1,)):
        raise ValueError(f"{name} must be one list of labels, but has shape {array.shape}")
    array = array.ravel()
    if array.dtype.kind in "iu":
        return array.astype(np.int64)
    text = np.strings.strip(array.astype(str))
    missing = np.isin(text, ("", "nan", "<NA>", "NaT")) | np.equal(array.astype(object), None)  # type: ignore[call-overload]
    require(name, text, ~missing, "is missing")
    plain = np.where(np.strings.endswith(text, ".0"), np.strings.slice(text, 0, -2), text)
    try:
        numbers = plain.astype(np.int64)
    except (ValueError, OverflowError):
        return text
    return numbers if np.array_equal(numbers.astype(str), plain) else text


def _read_faces(faces: Any) -> Values:
    if isinstance(faces, int | float | np.number):
        require("faces", faces, faces <= 10**7, "is past the limit of 10,000,000")
        return np.arange(1, whole("faces", faces) + 1)
    labels = _read_labels("faces", faces)
    if len(np.unique(labels)) < len(labels):
        raise ValueError("faces names the same face twice")
    return labels


def _named_counts(counts: Values, names: list[Any], faces: Any) -> Rolls:
    data = Rolls(None, whole("counts", counts), _read_faces(names), declared=True)
    return _on_faces(data, _read_faces(faces))


def _on_faces(data: Rolls, faces: Values) -> Rolls:
    rolls = None if data.rolls is None else _alike(data.rolls, faces)[0]
    return Rolls(rolls, data._counts_on(faces), faces, declared=True)


def _are_numbered(faces: Values) -> bool:
    return np.array_equal(faces, np.arange(1, len(faces) + 1))


def _alike(first: Values, second: Values) -> tuple[Values, Values]:
    """Two lists of labels, as text unless both are numbers."""
    if first.dtype.kind == second.dtype.kind:
        return first, second
    return first.astype(str), second.astype(str)


def _index(name: str, labels: Values, faces: Values) -> Values:
    labels, faces = _alike(labels, faces)
    strangers = labels[~np.isin(labels, faces)]
    if strangers.size:
        raise unknown(f"face in {name}:", str(strangers[0]), map(str, faces[:20]))
    order = np.argsort(faces)
    return order[np.searchsorted(faces, labels, sorter=order)]


FAMILY = ClosedForm(
    name="die",
    summary="Rolls of a die, or any labels, with unknown probabilities",
    parameters=("p",),
    prior_type=Dirichlet,
    observe=observe,
    labels_ok=True,
    default_prior=lambda data: Dirichlet(1),
    default_name="flat",
    conform=conform,
    update=update,
    ml=ml,
    log_likelihood=log_likelihood,
    log_evidence=log_evidence,
    future=further_trials,
    outcomes=_outcomes,
    outcome_name=lambda future: "next roll" if future == 1 else f"counts in {future:,} more rolls",
    outcome_labels=_outcome_labels,
    predictive=predictive,
    plug_in=plug_in,
    as_data=as_data,
    remarks=remarks,
    random_prior=lambda rng, scale: Dirichlet(log_uniform(rng, 0.2, 20, rng.integers(2, 8))),
    simulate=lambda rng, n, p: {"counts": rng.multinomial(n, p)},
)
