"""`bothways check`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer.models import OptionInfo

from bothways.cli.options import Json, option, parse_prior
from bothways.cli.output import exit_status, show, show_csv, show_page
from bothways.comparisons.catalog import NAMES, find_family
from bothways.reading.problems import PROBLEM_SUFFIXES

if TYPE_CHECKING:
    from bothways.derivations.hand_ins.assignment import Assignment


def _formula(what: str) -> OptionInfo:
    return option("FORMULA", f"Your formula for {what}.")


def check(
    targets: Annotated[list[str], typer.Argument(metavar="[FAMILY | PROBLEM] [FILE | FOLDER]...")],
    posterior: Annotated[list[str] | None, _formula("the posterior")] = None,
    conditional: Annotated[list[str] | None, _formula("a full conditional")] = None,
    map: Annotated[list[str] | None, _formula("the MAP estimate")] = None,
    ml: Annotated[list[str] | None, _formula("the ML estimate")] = None,
    mean: Annotated[list[str] | None, _formula("the posterior mean")] = None,
    variance: Annotated[list[str] | None, _formula("the posterior variance")] = None,
    predictive: Annotated[list[str] | None, _formula("the predictive density at `at`")] = None,
    log_evidence: Annotated[list[str] | None, _formula("the log evidence")] = None,
    prior: Annotated[str | None, option("KEY=VALUE,…", "A family's prior, if it is fixed.")] = None,
    notation: Annotated[str | None, option("BOOK", "Whose symbols you use, such as hoff.")] = None,
    ask: Annotated[
        list[str] | None, option("QUANTITY", "What each file must answer, such as posterior.")
    ] = None,
    timeout: Annotated[
        float, typer.Option(metavar="SECONDS", help="The time allowed to each function in a file.")
    ] = 10,
    as_csv: Annotated[
        bool, typer.Option("--csv", help="Print a CSV row for each function.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Check your own formulas or Python functions, and name any mistake.

    A FILE IS EXECUTED, with all your permissions: check only code that you would run yourself.
    A formula is read as mathematics, and never executed.

    The problem is a family's name, or a problem file with a family or a model of your own.

    In a .py file or a notebook, the answers checked are the 11 of the lab's mle_map_bayes.py, and
    those named posterior, conditionals, map, ml, mean, variance, predictive or log_evidence (or
    normal_map, coin_ml and so on). Several files, or a folder, give one table.

    A formula may use the problem's names, N and xbar. For a family there are also S (the sum of
    squares about xbar), a coin's h and t, and the right posterior's parameters, as in alpha_n.

    Examples:
      bothways check normal --map "mu = (nu*mu0 + sum(x))/(N + nu)"
      bothways check coin --posterior "a = a + h; b = b + t" --mean "(a + h)/(a + b + N)"
      bothways check pumps.toml --conditional "lam[i] ~ Gamma(alpha + x[i], beta + t[i])"
      bothways check mle_map_bayes.py
      bothways check homework.toml submissions/ --csv
    """
    given = {"posterior": posterior, "map": map, "ml": ml, "mean": mean}
    given |= {"conditionals": conditional, "variance": variance}
    given |= {"predictive": predictive, "log_evidence": log_evidence}
    formulas: dict[str, Any] = {quantity: lines for quantity, lines in given.items() if lines}
    if as_csv and as_json:
        raise ValueError("give --csv or --json, not both")
    if not 0 < timeout <= 86400:
        raise ValueError(f"--timeout {timeout:g} must be above 0, and at most 86400 seconds")
    assignment, paths = _split(targets, ask or [], is_problem=bool(formulas))
    if formulas:
        if paths or assignment.problem is None:
            raise ValueError(
                f"a formula goes with one problem and no file, but got: {' '.join(targets)}. "
                'Put the formula in quotes, as in: bothways check coin --ml "h / N"'
            )
        if as_csv or ask:
            raise ValueError("--csv and --ask are for files; for a formula there is --json")
        from bothways.derivations.report import check_derivation

        settings: dict[str, Any] = {"prior": parse_prior(prior), "notation": notation}
        report = check_derivation(assignment.problem, **formulas, **settings)
        show(report, as_json)
        verdicts = [report.verdict]
    elif prior or notation:
        raise ValueError("for files, put the prior and the notation in a problem file")
    elif not paths:
        raise ValueError(
            f"nothing to check for {targets[0]}: give a file, or a formula such as --map"
        )
    else:
        verdicts = _check_files(assignment, paths, targets[0], timeout, as_csv, as_json)
    raise typer.Exit(exit_status(verdicts))


def _split(
    targets: list[str], ask: list[str], *, is_problem: bool
) -> tuple["Assignment", list[Path]]:
    """The problem, if the first target is one, and the files and folders."""
    from bothways.derivations.hand_ins.assignment import Assignment

    first, *rest = map(Path, targets)
    asked = tuple(name.strip().replace("-", "_") for each in ask for name in each.split(","))
    if first.suffix.lower() in PROBLEM_SUFFIXES:
        return Assignment.read(first, asked), rest
    is_word = targets[0].replace("-", "_").isidentifier() and (is_problem or not first.exists())
    if (is_word and (rest or is_problem)) or (targets[0] in NAMES and (rest or is_word)):
        return Assignment(find_family(targets[0]).name, asked), rest
    return Assignment(None, asked), [first, *rest]


def _check_files(
    assignment: "Assignment",
    paths: list[Path],
    first: str,
    timeout: float,
    as_csv: bool,
    as_json: bool,
) -> list[str]:
    from bothways.derivations.hand_ins.files import gather
    from bothways.derivations.hand_ins.isolation import NOTHING, mark_files
    from bothways.derivations.hand_ins.marks import (
        MarkedFile,
        class_csv,
        class_page,
        mark_unanswered,
    )

    own = Path(first).resolve() if assignment.problem else None  # the teacher's file is no hand-in
    found = {path: runs for path, runs in gather(paths).items() if path.resolve() != own}
    if not found:
        raise ValueError(f"there is no file in {', '.join(map(str, paths))}")
    run = [path for path, runs in found.items() if runs]
    marked = dict(zip(run, mark_files(run, assignment, seconds=timeout), strict=True))
    files = [marked.get(path) or MarkedFile(str(path), error=NOTHING) for path in found]
    if not assignment.ask:
        mark_unanswered(files)
    alone = len(paths) == 1 and not paths[0].is_dir()
    if alone and files[0].error and not files[0].marks:
        raise ValueError(f"{files[0].file}: {files[0].error}")
    if as_csv:
        show_csv(class_csv(files))
    elif alone or as_json:
        show(files[0] if alone else files, as_json)
    else:
        show_page(class_page(files))
    return [file.verdict for file in files]
