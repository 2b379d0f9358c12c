"""Check the lab's three classifiers: their estimates, their labels and their thresholds."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from bothways.closed_form.validate import Values
from bothways.comparisons.plain import plain
from bothways.derivations.calling.answers import Answer, Unreadable, is_blank
from bothways.derivations.calling.printing import PRINTS, hushed
from bothways.derivations.checking import changes, check
from bothways.derivations.diagnosis.causes import OVERFLOW, UNKNOWN, breakdown, described
from bothways.derivations.diagnosis.clues import Cause
from bothways.derivations.hand_ins.two_classes import (
    EQUAL,
    LARGE,
    NO_ROOT,
    ORDINARY,
    WIDE,
    Task,
    tasks,
)
from bothways.derivations.result import Checked, Finding

NAN_THRESHOLD = "A threshold in q is NaN. Where there is none, use −∞ or ∞."
SPECIAL = {
    NO_ROOT: Cause(
        "no root",
        "It goes wrong when the quadratic has no root, so that one class wins everywhere.",
    ),
    EQUAL: Cause(
        "equal variances",
        "It goes wrong when the variances are equal, so that the quadratic is a straight line.",
    ),
    LARGE: OVERFLOW,
    WIDE: Cause(
        "lost thresholds",
        "It is right at small scales, but not with σ near 1e6. Is a coefficient of the quadratic "
        "compared with a fixed tolerance? It scales as 1/σ².",
    ),
}


@dataclass(frozen=True)
class Miss:
    """The first output that is wrong on one task."""

    task: Task
    output: str
    yours: Values = None
    right: Values = None
    at: Values = None
    answer: Answer = field(default_factory=lambda: Answer({}))


def check_classifier(method: str, function: Callable[..., Any]) -> Checked:
    with hushed() as chatter:
        misses = [miss for task in tasks(method) if (miss := _try(function, task))]
        ordinary = [miss for miss in misses if miss.task.kind == ORDINARY]
        if ordinary:
            findings = [_finding(ordinary[0], "wrong", _diagnose(function, ordinary[0]))]
        else:
            first = {miss.task.kind: miss for miss in reversed(misses)}
            findings = [_special(first[kind]) for kind in SPECIAL if kind in first]
        notes = [*_changed_inputs(function, tasks(method)[0]), *[PRINTS] * chatter.heard]
    return Checked("classifier", {}, len(tasks(method)), tuple(findings), tuple(notes))


def _arguments(task: Task) -> list[Values]:
    priors = [v for problem in task.classes for v in problem.prior.to_dict().values()]
    arrays = [array.copy() for array in (task.points[0], *task.samples)]
    return arrays if task.method == "ml" else [*arrays, *priors]


def _call(function: Callable[..., Any], task: Task, arguments: list[Values]) -> Answer:
    try:
        return Answer(_read(function(*arguments), task))
    except (Exception, SystemExit) as error:
        return Answer({}, error)


def _read(result: Any, task: Task) -> dict[str, Values]:
    if is_blank(result):
        raise Unreadable("returns None")
    try:
        values: dict[str, Values] = {}
        if task.method != "bayes":
            q, result, *classes = result
            for name, given in zip(("DA", "DC"), classes, strict=True):
                values |= {f"{name} {k}": _array(given[k], ()) for k in ("Mean", "Sigma", "Prior")}
            values |= {key: _array(q[key], ()) for key in ("t1", "t2")}
            values["decision"] = _array(q["decision"], (3,))
        return values | {"labels": _array(result, task.points[0].shape)}
    except (TypeError, ValueError, LookupError):
        wanted = "one label for each test point"
        if task.method != "bayes":
            wanted = f"q (t1, t2, three decisions), {wanted}, DA and DC (Mean, Sigma, Prior)"
        raise Unreadable(f"does not return {wanted}") from None


def _array(value: Any, shape: tuple[int, ...]) -> Values:
    return np.asarray(value, dtype=float).reshape(shape)


def _try(function: Callable[..., Any], task: Task) -> Miss | None:
    answer = _call(function, task, _arguments(task))
    if answer.error is not None:
        return Miss(task, "labels", answer=answer)
    values = answer.values
    for name, (mean, var), share in zip(("DA", "DC"), task.estimates, task.shares, strict=True):
        for key, right in (("Mean", mean), ("Sigma", np.sqrt(var)), ("Prior", share)):
            yours: Values = values.get(f"{name} {key}", right)
            if not abs(yours - right) <= 1e-7 * (abs(right) + np.sqrt(var) * (key == "Mean")):
                return Miss(task, f"{name} {key}", yours, right, answer=answer)
    decisions = {"labels": (values["labels"], *task.points)}
    if "decision" in values:
        x, labels = task.far_points
        region = np.where(x <= values["t1"], 0, np.where(x <= values["t2"], 1, 2))
        decisions["decision by q"] = (values["decision"][region], x, labels)
    for name, (yours, x, labels) in decisions.items():
        if (wrong := np.flatnonzero(yours != labels)).size:
            i = min(wrong, key=lambda i: (len(f"{x[i]:.10g}"), abs(x[i])))
            return Miss(task, name, yours[i], labels[i], x[i], answer)
    # Comparisons with NaN are all false, which can give the right labels by luck.
    if np.isnan([values.get("t1", 0), values.get("t2", 0)]).any():
        return Miss(task, "q", answer=answer)
    return None


def _diagnose(function: Callable[..., Any], miss: Miss) -> Cause:
    if miss.answer.error is not None:
        return breakdown(miss.answer, always=miss.task is tasks(miss.task.method)[0])
    if miss.output.endswith("Prior"):
        return Cause("class priors", "Each class's Prior is its share of the training points.")
    if miss.output == "q":
        return Cause("thresholds", NAN_THRESHOLD)
    if miss.output == "decision by q":
        hint = "Its three decisions are for (−∞, t1], (t1, t2] and (t2, ∞)."
        return Cause("thresholds", f"The labels are right, but q decides otherwise. {hint}")
    if miss.output != "labels":
        return _in_estimates(function, miss)
    answers = [(t, _call(function, t, _arguments(t))) for t in tasks(miss.task.method)]
    usual = [(t, a.values["labels"]) for t, a in answers if t.kind == ORDINARY and a.values]
    for cause, margin in _rivals(miss.task.method):
        margins = ((labels, margin(task, task.points[0])) for task, labels in usual)
        if all(np.all((labels == (m > 0)) | ~(np.abs(m) > 1e-6)) for labels, m in margins):
            return cause
    if miss.task.method == "bayes":
        return replace(UNKNOWN, hint=f"Check the predictive density first. {UNKNOWN.hint}")
    return Cause(
        "thresholds",
        "DA and DC are right, so the mistake is in the quadratic or in how its roots are used.",
    )


def _rivals(method: str) -> Iterator[tuple[Cause, Callable[[Task, Values], Values]]]:
    def odds(task: Task) -> Values:
        return np.log(task.shares[1] / task.shares[0])

    def by(other: str) -> Callable[[Task, Values], Values]:
        return lambda task, x: replace(task, method=other).margin(x)

    def one_prior(which: int) -> Callable[[Task, Values], Values]:
        def margin(task: Task, x: Values) -> Values:
            a, c = (problem.with_prior(task.classes[which].prior) for problem in task.classes)
            return replace(task, classes=(a, c)).margin(x)

        return margin

    yield (
        Cause("swapped", "The labels are swapped: 0 is class A and 1 is C."),
        lambda t, x: -t.margin(x),
    )
    hint = "The class priors are ignored: weight each density by its class's share of the points."
    yield Cause("class priors", hint), lambda t, x: t.margin(x) - odds(t)
    yield (
        Cause("class priors", "The two class priors are swapped."),
        lambda t, x: t.margin(x) - 2 * odds(t),
    )
    if method == "bayes":
        cause = Cause("plug-in", "It compares plug-in Normals, and not the Student t predictives.")
        yield from ((cause, by(other)) for other in ("map", "ml"))
        cause = Cause("wrong prior", "One class's prior parameters are used for both classes.")
        yield from ((cause, one_prior(which)) for which in (0, 1))


def _in_estimates(function: Callable[..., Any], miss: Miss) -> Cause:
    """A class's Mean and Sigma are a derivation like any other, and can be diagnosed as one."""
    task, name = miss.task, miss.output[:2]
    side = ("DA", "DC").index(name)

    def estimate(x: Values, mu0: float, nu: float, alpha: float, beta: float) -> Values:
        arguments = _arguments(task)
        arguments[1 + side] = x
        if task.method == "map":
            arguments[3 + 4 * side : 7 + 4 * side] = mu0, nu, alpha, beta
        values = _read(function(*arguments), task)
        return values[f"{name} Mean"], values[f"{name} Sigma"] ** 2

    findings = check(task.classes[0].family, task.method, estimate).findings
    found = next((f for f in findings if f.verdict == "wrong"), None)
    if found is None:
        return UNKNOWN
    return Cause(
        found.cause, f"Taking {name}'s Mean as mu, and its Sigma squared as var: {found.diagnosis}"
    )


def _special(miss: Miss) -> Finding:
    cause = SPECIAL[miss.task.kind]
    if miss.answer.error is not None:
        cause = replace(cause, hint=f"{cause.hint} It raises {described(miss.answer.error)}")
    elif miss.output == "q":
        cause = replace(cause, hint=f"{cause.hint} {NAN_THRESHOLD}")
    elif miss.task.kind == WIDE and miss.task.method == "bayes":
        cause = OVERFLOW
    elif miss.task.kind == LARGE and miss.task.method != "bayes":
        cause = Cause(
            "unknown", "It is right on small numbers, but not on features in the thousands."
        )
    return _finding(miss, "fragile" if miss.task.kind in (LARGE, WIDE) else "wrong", cause)


def _finding(miss: Miss, verdict: str, cause: Cause) -> Finding:
    example: dict[str, Mapping[str, Any]] = {
        label: (problem.with_prior(None) if miss.task.method == "ml" else problem).to_dict()
        for label, problem in zip("AC", miss.task.classes, strict=True)
    }
    yours, right = (
        {} if miss.right is None else {miss.output: plain(v)} for v in (miss.yours, miss.right)
    )
    at = None if miss.at is None else float(f"{miss.at:.10g}")
    return Finding(
        "classifier", verdict, cause.name, cause.hint, example, (miss.output,), yours, right, at
    )


def _changed_inputs(function: Callable[..., Any], task: Task) -> list[str]:
    arguments = _arguments(task)
    _call(function, task, arguments)
    pairs = zip(("x_test", "x_train_A", "x_train_C"), arguments, _arguments(task), strict=False)
    return changes([name for name, now, before in pairs if not np.array_equal(now, before)])
