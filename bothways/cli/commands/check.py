"""`bothways check`."""

from pathlib import Path
from typing import Annotated

import typer
from typer.models import OptionInfo

from bothways.cli.options import Json, option
from bothways.cli.output import exit_status, progress, show, show_csv, show_page
from bothways.comparisons.catalog import NAMES, find_family


def _formula(what: str) -> OptionInfo:
    return option("FORMULA", f"Your formula for {what}.")


def check(
    targets: Annotated[list[str], typer.Argument(metavar="[FAMILY] [FILE.py | FOLDER]...")],
    posterior: Annotated[list[str] | None, _formula("the posterior's parameters")] = None,
    map: Annotated[list[str] | None, _formula("the MAP estimate")] = None,
    ml: Annotated[list[str] | None, _formula("the ML estimate")] = None,
    mean: Annotated[list[str] | None, _formula("the posterior mean")] = None,
    predictive: Annotated[list[str] | None, _formula("the predictive density at `at`")] = None,
    log_evidence: Annotated[list[str] | None, _formula("the log evidence")] = None,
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

    In a file, the functions checked are the 11 of the lab's mle_map_bayes.py, and those named
    posterior, map, ml, mean, predictive or log_evidence (or normal_map, coin_ml and so on).
    Several files, or a folder, give one table.

    A formula may use the family's data and prior keys, N, xbar, S (the sum of squares about xbar),
    a coin's h and t, a die's K, and the right posterior's parameters, as in alpha_n.

    Examples:
      bothways check normal --map "mu = (nu*mu0 + sum(x))/(N + nu)"
      bothways check coin --posterior "a = a + h; b = b + t" --mean "(a + h)/(a + b + N)"
      bothways check mle_map_bayes.py
      bothways check submissions/ --csv
    """
    given = {"posterior": posterior, "map": map, "ml": ml, "mean": mean}
    given |= {"predictive": predictive, "log_evidence": log_evidence}
    formulas = {quantity: lines for quantity, lines in given.items() if lines}
    if as_csv and as_json:
        raise ValueError("give --csv or --json, not both")
    if not 0 < timeout <= 86400:
        raise ValueError(f"--timeout {timeout:g} must be above 0, and at most 86400 seconds")
    if formulas:
        verdicts = _check_formulas(targets, formulas, as_csv, as_json)
    else:
        verdicts = _check_files(targets, timeout, as_csv, as_json)
    raise typer.Exit(exit_status(verdicts))


def _check_formulas(
    targets: list[str], formulas: dict[str, list[str]], as_csv: bool, as_json: bool
) -> list[str]:
    from bothways.derivations.report import check_derivation

    if len(targets) > 1 or targets[0].endswith(".py"):
        raise ValueError(
            f"a formula goes with one family and no file, but got: {' '.join(targets)}. "
            'Put the formula in quotes, as in: bothways check coin --ml "h / N"'
        )
    if as_csv:
        raise ValueError("--csv is for files; for a formula there is --json")
    report = check_derivation(targets[0], **formulas)
    show(report, as_json)
    return [report.verdict]


def _check_files(targets: list[str], timeout: float, as_csv: bool, as_json: bool) -> list[str]:
    from bothways.derivations.hand_ins.files import gather
    from bothways.derivations.hand_ins.isolation import mark_files
    from bothways.derivations.hand_ins.marks import class_csv, class_page

    family, first = None, targets[0]
    is_word = first.replace("-", "_").isidentifier() and not Path(first).exists()
    if (is_word or first in NAMES) and len(targets) > 1:
        family, targets = find_family(first).name, targets[1:]
    elif is_word and first in NAMES:
        remedy = "give a FILE.py, or a formula such as --map"
        raise ValueError(f"nothing to check for {first}: {remedy}")
    paths = gather([Path(target) for target in targets])
    if not paths:
        raise ValueError(f"no Python file in {', '.join(targets)} has a function to check")
    with progress("checking") as report:
        files = mark_files(paths, family, seconds=timeout, progress=report)
    alone = len(targets) == 1 and not Path(targets[0]).is_dir()
    if alone and files[0].error and not files[0].marks:
        raise ValueError(f"{files[0].file}: {files[0].error}")
    if as_csv:
        show_csv(class_csv(files))
    elif alone or as_json:
        show(files[0] if alone else files, as_json)
    else:
        show_page(class_page(files))
    return [file.verdict for file in files]
