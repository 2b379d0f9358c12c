"""The page for `check_derivation`, and the findings that `bothways check` prints."""

from collections.abc import Mapping, Sequence
from typing import Any

from bothways.derivations.result import Checked, Finding, worst
from bothways.display.numbers import number
from bothways.display.page import TONES, Page, Table, Text
from bothways.display.solution import notes

MAX_ENTRIES = 12


def derivation_page(family: str, checks: Sequence[Checked]) -> Page:
    verdict = worst(each.verdict for each in checks)
    rows = [(each.quantity, each.verdict, str(each.problems), summary(each)) for each in checks]
    page: Page = [
        Text(f"{family}: your derivation is {verdict}", TONES[verdict]),
        Table(("quantity", "verdict", "problems", "mistake"), list(rows), words=(0, 1, 3)),
    ]
    for each in checks:
        page += findings_page(each.quantity, each)
    return page


def summary(checked: Checked) -> str:
    return "; ".join(dict.fromkeys(finding.cause for finding in checked.findings))


def findings_page(title: str, checked: Checked) -> Page:
    page = [block for finding in checked.findings for block in _finding(title, finding)]
    return page + notes(tuple(f"{title}: {note}" for note in checked.notes))


def _finding(title: str, finding: Finding) -> Page:
    page: Page = [Text(f"{title}: {finding.cause}", "heading"), Text(finding.diagnosis)]
    example = finding.counterexample
    # A classifier's counterexample is a problem file for each class.
    for label, problem in ({"": example} if "family" in example else example).items():
        parts = ("data",) if finding.quantity == "ml" else ("prior", "data")
        page += [_given(f"{p} {label}", problem[p]) for p in parts if p in problem]
    if finding.at is not None:
        future = None if finding.future == 1 else finding.future
        page.append(_given("predict", {"at": finding.at, "future": future}))
    rows = [
        (
            name,
            *(
                _written(side.get(name), _detail(finding, name))
                for side in (finding.yours, finding.right)
            ),
        )
        for name in finding.yours or finding.right
    ]
    return [*page, Table(("", "yours", "right"), rows) if rows else Text("")]


def _detail(finding: Finding, name: str) -> float:
    """Show enough digits for the two values to look different."""
    yours, right = finding.yours.get(name), finding.right.get(name)
    both = isinstance(yours, float) and isinstance(right, float)
    return abs(yours - right) if both and name in finding.outputs else float("inf")  # type: ignore[operator]


def _given(title: str, values: Mapping[str, Any]) -> Text:
    listed = (f"{k} = {_written(v, digits=15)}" for k, v in values.items() if v is not None)
    return Text(f"  {title:<8} {', '.join(listed)}")


def _written(value: Any, detail: float = float("inf"), digits: int = 6) -> str:
    if isinstance(value, list):
        more = [f"… {len(value):,} in all"] if len(value) > MAX_ENTRIES else []
        shown = value[: 5 if more else None]
        return f"[{', '.join([*(_written(entry, detail, digits) for entry in shown), *more])}]"
    if isinstance(value, bool | str):
        return str(value).lower()
    return "no number" if value is None else number(value, detail, digits)
