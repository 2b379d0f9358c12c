"""From the words of a command to problems."""

import sys
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from bothways.api.examples import examples
from bothways.cli.observations import accepts, as_list, from_words, read_keys
from bothways.cli.options import parse_prior
from bothways.cli.parsing import TALLY, is_file, names_family, observation_keys, refuse_prior_key
from bothways.cli.request import Request
from bothways.cli.stated import read_future, stated_problem
from bothways.closed_form.types import Array
from bothways.closed_form.validate import unknown
from bothways.comparisons.catalog import NAMES, Family, find_family
from bothways.comparisons.catalog_problem import CatalogProblem
from bothways.comparisons.problem import Problem
from bothways.progress import waiting
from bothways.reading.arguments import is_setting, read_value, split_settings, without_repeats
from bothways.reading.problems import PROBLEM_SUFFIXES, read_problem
from bothways.reading.text import STDIN, EmptyFile, source_name

TABLE_OPTIONS = "column response predictors no_intercept flat keep_all delimiter header"


@dataclass(frozen=True)
class Job:
    """A problem, and what to predict from it."""

    name: str
    problem: Problem
    at: object = None
    future: object = None


@waiting("reading the data")
def read_jobs(request: Request) -> list[Job]:
    """One job for a family and its data; otherwise one for each problem file or example."""
    if not request.words:
        raise ValueError("name a family and its data, as in: bothways solve coin HHTHHHHH")
    if not names_family(request.words[0]) and (stated := stated_problem(request)):
        return [_with_predictions(Job(*stated), request)]
    request.refuse("sizes", "unless one model is stated")
    if names_family(request.words[0]):
        family = find_family(request.words[0])
        jobs = [Job(family.name, _family_problem(family, request.words[1:], request))]
    else:
        jobs = [_named_job(word, request) for word in request.words]
        request.refuse(f"data decimal {TABLE_OPTIONS}", "to a problem file or an example")
    jobs = [replace(job, problem=job.problem.in_notation(request.notation)) for job in jobs]
    return [_with_predictions(job, request) for job in jobs]


def _named_job(word: str, request: Request) -> Job:
    by_name = {entry.name: entry for entry in examples()}
    if entry := by_name.get(word.lower().replace("_", "-")):
        job = Job(entry.name, entry.problem, entry.at, entry.future)
    elif not is_file(word):
        raise unknown("family, example or file:", word, [*NAMES, *by_name])
    elif Path(word).suffix.lower() in ("", *PROBLEM_SUFFIXES):
        job = Job(source_name(word), read_problem(word, encoding=request.encoding))
    else:
        remedy = f"For a file of data, name the family first, as in: normal {word}"
        raise ValueError(f"{word} is no problem file (TOML or JSON). {remedy}")
    prior = parse_prior(request.prior)
    if not isinstance(job.problem, CatalogProblem):
        request.refuse("prior", "to a stated model, whose lines give the prior")
        return job
    return job if prior is None else replace(job, problem=job.problem.with_prior(prior))


def _family_problem(family: Family, words: list[str], request: Request) -> Problem:
    prior = parse_prior(request.prior)
    values, main, settings = _split(family, words, request)
    if not values and (main or _needs_observations(family, settings)):
        if sys.stdin is None or sys.stdin.isatty():
            raise ValueError(_no_data(family))
        values = [STDIN]
    if any(map(is_file, values)):
        from bothways.cli.tables import from_file

        try:
            keys, problem = from_file(family, values, main, settings, request)
        except EmptyFile as error:
            if STDIN not in values:
                raise
            raise ValueError(f"{error}: {_no_data(family)}") from None
    else:
        request.refuse(f"encoding {TABLE_OPTIONS}", "to data that are not read from a file")
        keys = read_keys(family, settings)
        if values:
            keys |= from_words(family, values, main, keys, request)
        problem = Problem.of(family, family.observe(**keys), prior)
    try:
        problem.require_single("a command")
    except ValueError:
        lists = [key for key, value in {**keys, **(prior or {})}.items() if np.ndim(value)]
        suspects = [key for key in lists if key not in observation_keys(family)] or lists[:1]
        remedy = "In an option a comma separates values, so write 2,5 as 2.5"
        if any(isinstance(keys.get(key), np.ndarray) for key in suspects):
            remedy = "A summary in a file has one row: pool the rows, or solve each by itself"
        cause = f"{' or '.join(suspects)} has several values where one is needed"
        raise ValueError(f"{cause}. {remedy}") from None
    return problem


def _split(
    family: Family, words: list[str], request: Request
) -> tuple[list[str], str | None, dict[str, str]]:
    """The observations, the key that they were said to be for, and the other keys as typed."""
    values, pairs, named = [], [], set()
    tallied = (
        f"--{TALLY}" in words and TALLY in observation_keys(family)[1:]
    )  # then red=3 is a count
    for word in words:
        key, equals, value = word.removeprefix("--").partition("=")
        if word.startswith("--") and key in family.data_keys:
            pairs.append((key, value if equals else ""))
        elif is_setting(word) and not is_file(word) and (not tallied or key in family.data_keys):
            pairs += split_settings("the data", word)
        else:
            values.append(word)
    for text in request.data or ():
        if is_setting(text):
            pairs += split_settings("--data", text)
        else:
            values += [text] if is_file(text) else text.split()
    settings = without_repeats(pairs)
    for key in list(settings):
        if key not in family.data_keys:
            refuse_prior_key(family, key)
            raise unknown(f"data key for {family.name}:", key, family.data_keys)
        if key in observation_keys(family):
            named.add(key)
            if value := settings.pop(key):
                if values and not any(map(is_file, values)):
                    raise ValueError(f"{key} is given twice")
                values.append(value)
    if len(named) > 1:
        raise ValueError(f"give either {' or '.join(sorted(named))}, not both")
    return values, next(iter(named), None), settings


def _needs_observations(family: Family, settings: dict[str, str]) -> bool:
    """False if the keys given stand in for the observations, as `successes` does for `flips`."""
    first = next(iter(family.data_keys.values()))
    if not settings or first.default is first.empty:
        return True
    return accepts(family, [1], **read_keys(family, settings))


def _no_data(family: Family) -> str:
    keys = ", ".join(f"--{key}" for key in family.data_keys)
    return f"{family.name} needs data, as values, as a file, or by key ({keys})"


def _with_predictions(job: Job, request: Request) -> Job:
    """The user's `--at` and `--future`, in the shapes that this family takes."""
    if not isinstance(job.problem, CatalogProblem):
        job = replace(job, at=None, future=read_future(request.future)) if request.future else job
        asked = [each for text in request.at or () for each in as_list(read_value("--at", text))]
        return replace(job, at=asked) if asked else job
    problem = job.problem
    form, data = problem.closed_form, problem.data
    if request.future is not None:
        future = read_value("--future", request.future)
        if form.table == "design":
            future = _with_intercept(future, next(iter(data.as_given().values())))
        job = replace(job, at=None, future=future)  # an example's outcomes were for its own future
    if not request.at:
        return job
    tallies = TALLY in observation_keys(problem.family)[1:] and job.future not in (None, 1)
    at: list[object] = []
    for group in (as_list(read_value("--at", text)) for text in request.at):
        # Where an outcome is itself a vector, --at 1,2 is one outcome and not two.
        is_vector = (form.table == "matrix" or tallies) and not isinstance(group[0], list)
        at += [group] if is_vector else group
    return replace(job, at=at)


def _with_intercept(future: object, design: Array) -> object:
    """The user did not type the design's column of ones, and so need not type its 1 here."""
    row = as_list(future)
    lacks_one = len(row) == np.shape(design)[-1] - 1 and np.all(design[..., 0] == 1)
    return [1, *row] if lacks_one and not isinstance(row[0], list) else future
