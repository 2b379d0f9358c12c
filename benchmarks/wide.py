"""Every family, inputs far above the usual size, a cold start, and a long session."""

import resource
import shutil
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import wide_stated
from measure import BOTHWAYS, duration, empty_caches, medians, process, seconds

import bothways as bw
from bothways import lab
from bothways.comparisons.catalog import catalog
from bothways.comparisons.simulation import random_problem

rng = np.random.default_rng()


def row(*cells):
    print(
        "|", " | ".join(duration(c) if isinstance(c, float) else c for c in cells), "|", flush=True
    )


def agree(problem, **options):
    report = bw.compare(problem, **options)
    if report.verdict != "agree":
        print(f"{problem}: {report.verdict}. {report.summary}", file=sys.stderr)


def families():
    print(
        "| Family | `solve` | A further `compare` | The same, 10⁴ observations |\n|---|---|---|---|"
    )
    for family in catalog():
        row(
            family.name,
            *medians(
                lambda f=family: bw.solve(random_problem(f, 10, rng)),
                lambda f=family: agree(random_problem(f, 10, rng)),
                lambda f=family: agree(random_problem(f, 10**4, rng)),
                repeats=7,
            ),
        )


def large_inputs(folder):
    def regression(rows, columns):
        design = rng.normal(size=(rows, columns))
        return lambda: agree(bw.regression(design, design.sum(axis=1) + rng.normal(size=rows)))

    table = folder / "large.csv"
    np.savetxt(table, rng.normal(size=(4 * 10**6, 1)), header="x", comments="")
    hand_ins = folder / "hand-ins"
    hand_ins.mkdir()
    for i in range(200):
        shutil.copy(lab.__file__, hand_ins / f"student{i}.py")
    works = {
        "`compare`, regression with 10⁶ rows": regression(10**6, 5),
        "`compare`, regression with 200 columns": regression(1000, 200),
        "`compare`, a 20-dimensional Normal": lambda: agree(
            bw.mvnormal(rng.normal(size=(200, 20)))
        ),
        "`compare`, a die with 1,000 sparse faces": lambda: agree(
            bw.die(counts=rng.poisson(0.05, 1000), prior={"alpha": 0.05})
        ),
        "`solve`, 10⁵ categories": lambda: bw.solve(bw.die(counts=rng.poisson(9, 10**5))).to_dict(),
        "`bothways solve`, a 100 MB CSV": process(BOTHWAYS, "solve", "normal", table),
        "`bothways check`, 200 lab files": process(BOTHWAYS, "check", hand_ins),
        "`bothways compare pumps`": process(BOTHWAYS, "compare", "pumps"),
        "`bothways compare`, the four course problems": process(BOTHWAYS, "compare"),
    }
    print("\n| Work | Time |\n|---|---|")
    for name, work in works.items():
        row(name, seconds(work))


def stated_models():
    """Each time includes `solve`."""
    print("\n| Stated model | `compare` | Verdict |\n|---|---|---|")
    for case in wide_stated.cases():
        verdict = []

        def compare(case=case, verdict=verdict):
            try:
                verdict.append(bw.compare(case.problem()).verdict)
            except ValueError:
                verdict.append("refused")

        row(case.name, seconds(compare), *verdict)


def cold_start(cache, processes):
    """With empty caches. Several processes fill the same ones at once, and all must succeed."""
    run = process(BOTHWAYS, "compare", "course-normal", env=empty_caches(cache))
    with ThreadPoolExecutor(processes) as pool:
        time = seconds(lambda: list(pool.map(lambda _: run(), range(processes))))
    row(f"The very first `bothways compare course-normal`, {processes} at once", time)


def long_session():
    def peak_after(count):
        for _ in range(count):
            bw.compare(
                bw.normal(
                    rng.normal(size=rng.integers(5, 500)),
                    prior={"mu0": 0, "nu": 1, "alpha": 2, "beta": 2},
                )
            )
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024

    early, late = peak_after(100), peak_after(1000)
    print(f"Peak memory after 100 comparisons: {early:.0f} MB; after 1,000 more: {late:.0f} MB.\n")


def main():
    long_session()
    families()
    with tempfile.TemporaryDirectory() as folder:
        large_inputs(Path(folder))
        for processes in (1, 2):
            cold_start(Path(folder) / f"cache{processes}", processes)
    stated_models()


if __name__ == "__main__":
    main()
