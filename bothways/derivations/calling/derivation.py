"""A user's function or typed formula, and the ways in which it may expect to be called."""

import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, replace
from itertools import product
from typing import Any, Literal, Self

import numpy as np

from bothways.closed_form.validate import unknown
from bothways.comparisons.catalog import Family
from bothways.derivations.calling.answers import Answer, Unreadable, read
from bothways.derivations.cases.case import ESTIMATES, Case, Inputs
from bothways.derivations.cases.generating import Form, Setting, cases, examples, options
from bothways.derivations.formulas.parser import Formula, Vocabulary, parse

type Function = Callable[..., object]
type Work = Function | str | Sequence[str] | Mapping[str, str]
type Arrays = Literal["given", "float", "list", "text", "letters", "flags"]


@dataclass(frozen=True)
class Derivation:
    """The user's work, together with one way of calling it."""

    quantity: str
    function: Function
    names: tuple[str, ...]
    """The inputs that it takes, by keyword."""
    setting: Setting
    pointwise: bool = False
    """Whether it takes one outcome at a time."""
    first_face: int = 1
    arrays: Arrays = "given"
    """How arrays are passed. The last three are for flips: "HT", ["H", "T"] or booleans."""

    def answer(self, case: Case) -> Answer:
        """Call the function. An exception that it raises becomes part of the answer."""
        inputs = {name: self._input(case, name) for name in self.names}
        flags: list[str] = []  # NumPy reports each overflow and underflow here
        try:
            with np.errstate(
                all="ignore", over="call", under="call", call=lambda kind, _: flags.append(kind)
            ):
                result = self._call(inputs)
                values = read(result, case, self.quantity, has_points="at" in inputs)
        except Unreadable as error:
            return Answer({}, error)
        except (Exception, SystemExit) as error:
            return Answer({}, error, out_of_range=bool(flags) or isinstance(error, OverflowError))
        return Answer(values, out_of_range=bool(flags))

    def with_outputs_varied(self) -> Self:
        """Vary each optional prior field that it returns, to see whether it ignores that input."""
        setting = self.setting
        first = cases(setting)[0]
        unnamed = (options(setting.family) - setting.options) & set(first.prior)
        if self.quantity != "posterior" or not unnamed:
            return self
        values = self.answer(first).values
        given = {name for name in unnamed if np.isfinite(values.get(name, np.nan)).all()}
        return replace(self, setting=replace(setting, options=setting.options | given))

    def places(self, case: Case) -> list[tuple[str, str]]:
        """The inputs that a diagnosis may vary, as ("prior", "nu") or ("data", "x")."""
        fixed = {"faces", *options(self.setting.family) - self.setting.options}
        named = (*product(["prior"], case.prior), *product(["data"], case.data))
        return [(part, name) for part, name in named if name not in fixed]

    def changes_inputs(self, case: Case) -> list[str]:
        """The inputs that the function modifies in place."""
        inputs = {name: self._input(case, name) for name in self.names}
        replace(self, names=(), function=lambda: self._call(inputs)).answer(case)
        return [n for n, now in inputs.items() if not np.array_equal(now, self._input(case, n))]

    def _call(self, inputs: Inputs) -> object:
        if not self.pointwise:
            return self.function(**inputs)
        at = inputs["at"]
        points = at.tolist() if np.ndim(at) == 1 and isinstance(at, np.ndarray) else at
        results = [
            self.function(**{name: copy(value) for name, value in inputs.items()} | {"at": point})
            for point in points
        ]
        return [next(iter(r.values())) if isinstance(r, Mapping) and r else r for r in results]

    def _input(self, case: Case, name: str) -> Any:
        """One argument, in the form that the function expects. A formula may ask for outputs."""
        if name in case.inputs:
            value = case.inputs[name]
        elif name in ("at", "future"):
            value = case.at if name == "at" else case.problem.future(case.future)
        elif name.endswith("_n"):
            value = case.exact("posterior")[name.removesuffix("_n")]
        else:
            value = case.exact(self.quantity)[name]
        if not isinstance(value, np.ndarray):
            return value
        if self.first_face != 1 and name in ("at", "rolls", "faces") and value.ndim == 1:
            value = value - 1
        if self.arrays == "flags" and name == "flips":
            return value.astype(bool)
        if self.arrays in ("text", "letters") and name == "flips":
            letters = ["TH"[flip] for flip in value]
            return "".join(letters) if self.arrays == "text" else np.array(letters)
        if self.arrays == "letters" and name == "at":
            return np.where(value == 1, "H", "T")
        if self.arrays == "list":
            return value.tolist()
        return value.astype(float if self.arrays == "float" else value.dtype)  # a private copy


def readings(family: Family, quantity: str, work: Work) -> Iterator[Derivation]:
    """Each reasonable way to call the user's work, the documented one first."""
    function, names = _function(family, quantity, work)
    forms = _forms(family, quantity, names)
    has_faces = "faces" in family.data_keys and {"at", "rolls"} & set(names)
    typed = isinstance(function, Formula)
    named = options(family) & {name.removeprefix("prior_") for name in names}
    if set(names) - {"rolls", "N", "n"} and "sequence" in forms:
        named |= {"faces"}  # from the rolls alone it cannot know of a face that never came up
    arrays: tuple[Arrays, ...] = ("given",) if typed else ("given", "float", "list")
    if "flips" in family.data_keys and not typed:
        arrays += ("text", "flags") if "flips" in names else ()
        arrays += ("letters",) if {"flips", "at"} & set(names) and "future" not in names else ()
    faces = (1, 0) if has_faces and not typed else (1,)
    calls = (False, True) if "at" in names else (False,)
    for kind, first, form, pointwise in product(arrays, faces, forms, calls):
        setting = Setting(family, form, named)
        yield Derivation(quantity, function, names, setting, pointwise, first, kind)


def offered(family: Family, quantity: str) -> list[str]:
    """The inputs that a derivation of this quantity may name."""
    names = dict.fromkeys(name for case in examples(family).values() for name in case.inputs)
    return [*names, *(("at", "future") if quantity == "predictive" else ())]


def _function(family: Family, quantity: str, work: Work) -> tuple[Function, tuple[str, ...]]:
    """The work as a function of keyword arguments, and the names of those arguments."""
    if callable(work):
        return _by_keyword(family, quantity, work)
    if isinstance(work, Mapping):
        work = [f"{name} = {text}" for name, text in work.items()]
    lines = [work] if isinstance(work, str) else work
    if not isinstance(lines, list | tuple) or not all(isinstance(line, str) for line in lines):
        raise ValueError(f"{quantity} must be a function or a formula, not {work!r}")
    case = examples(family)["simulated"]
    updated = {name: f"{name}_n" for name in case.prior}
    own = {name: name for name in (case.problem.parameters if quantity in ESTIMATES else ())}
    outputs = updated if quantity == "posterior" else own or {quantity: quantity}
    given = [*own, *(() if quantity == "ml" else updated.values())]
    try:
        formula = parse("\n".join(lines), Vocabulary(offered(family, quantity), outputs, given))
    except ValueError as error:
        raise ValueError(f"in the formula for {quantity}: {error}") from None
    return formula, tuple(sorted(formula.names))


def _by_keyword(
    family: Family, quantity: str, function: Function
) -> tuple[Function, tuple[str, ...]]:
    known, names, leading = offered(family, quantity), list[str](), list[str]()
    case = examples(family)["simulated"]
    keys = {*family.data_keys, *case.prior, "at", "future"}
    for name, parameter in inspect.signature(function).parameters.items():
        has_default = parameter.default is not parameter.empty
        if parameter.kind is parameter.VAR_KEYWORD:  # **kwargs gets the keys not yet named
            taken = set(names) & set(family.data_keys) - set(case.data) - options(family)
            rest = [*(() if taken else case.data), *case.prior, "at"]
            names += [key for key in rest if key in known and key not in names]
        elif name in known and (name in keys or not has_default):
            names.append(name)
            leading += [name] if parameter.kind is parameter.POSITIONAL_ONLY else []
        elif not has_default and parameter.kind is not parameter.VAR_POSITIONAL:
            choices = [each for each in known if not each.startswith("prior_")]
            raise unknown(f"argument of the {family.name} {quantity} function:", name, choices)

    def call(**inputs: object) -> object:
        by_position = [inputs.pop(name) for name in leading]
        return function(*by_position, **inputs)

    return call if leading else function, tuple(names)


def _forms(family: Family, quantity: str, names: tuple[str, ...]) -> list[Form]:
    """The forms of the data that the names point to. The evidence differs between them."""
    cases = examples(family)
    wanted = set(names) & set(offered(family, "ml"))
    able = [form for form, case in cases.items() if wanted <= set(case.inputs)]
    if not able:
        raise ValueError(f"{quantity} names inputs that no one {family.name} problem has together")
    # A key that only some forms have, such as `flips` or `successes`, shows which one is meant.
    shared = set.intersection(*(set(case.data) for case in cases.values())) | {"faces"}
    meant = [form for form in able if wanted & set(cases[form].data) - shared]
    sequence = next(iter(family.data_keys))
    meant.sort(key=lambda form: sequence not in cases[form].data)
    return meant[:1] or (able if quantity == "log_evidence" else able[:1])
