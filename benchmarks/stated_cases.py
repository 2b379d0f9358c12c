"""Compare every worked case of a stated model, from its text and from a PyMC model written by hand.

Run from the project's root: python benchmarks/stated_cases.py [CASE ...]
"""

import json
import sys
from importlib import import_module
from pathlib import Path

import bothways as bw

TESTS = Path(__file__).parent.parent / "tests"


def cases(exact=True):
    """By default, only those that have an exact answer."""
    everything = json.loads((TESTS / "stated_cases.json").read_text(encoding="utf-8"))
    return [case for case in everything if "expect" in case or not exact]


def model_of(case):
    if str(TESTS) not in sys.path:
        sys.path.append(str(TESTS))
    return import_module("stated_pymc_models").model_of(case)


def main(wanted: list[str]) -> int:
    verdicts = []
    for case in cases(exact=not wanted):
        if case["id"] in wanted or not wanted:
            problems = {
                "text": bw.Problem.from_dict(case["problem"]),
                "PyMC": bw.problem(model_of(case)),
            }
            for origin, problem in problems.items():
                report = bw.compare(problem, seed=1)
                print(
                    f"{case['id']}, from {origin}: {report.verdict}. {report.summary}", flush=True
                )
                verdicts.append(report.verdict)
    return int(set(verdicts) != {"agree"})


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
