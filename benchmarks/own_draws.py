"""How often `compare(samples=...)` rejects other samplers' correct draws, and catches wrong ones.

python benchmarks/own_draws.py [--runs 600] [--seed 0] [--sources emcee ...]

The CmdStan rows need the environment variable CMDSTAN, which conda-forge's `cmdstan` sets.
"""

import argparse
import os
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
import pandas as pd
import sources
from scipy.special import ndtr, ndtri

import bothways as bw

PROBLEMS = {
    "coin": lambda: bw.example("course-coin"),
    "ten heads in ten": lambda: bw.coin("H" * 10, prior=bw.Beta(0.5, 0.5)),
    "normal": lambda: bw.example("course-normal"),
    "die": lambda: bw.example("course-die"),
    "tank": lambda: bw.example("course-tank"),
}
SMOOTH = ("coin", "ten heads in ten", "normal", "die")
SOURCES = {
    "emcee": (sources.emcee_walkers, SMOOTH),
    "NumPyro": (sources.numpyro_nuts, SMOOTH),
    "CmdStan": (sources.cmdstan_csv, SMOOTH),
    "resampling": (sources.importance_resampling, ("coin", "ten heads in ten", "normal", "tank")),
    "Metropolis": (sources.metropolis, ("coin", "ten heads in ten", "normal", "tank")),
}
FAULTS = {
    "0.2 sd too high": lambda z: z + 0.2,
    "0.5 sd too high": lambda z: z + 0.5,
    "15% too narrow": lambda z: 0.85 * z,
}
SPOILED = ("coin", "normal")


def spoiled(problem, samples, fault):
    """The same draws, in the same order and precision, with the first parameter changed."""
    name, marginal = problem.parameters[0], problem.posterior.marginals()[0]
    values = np.asarray(samples[name])
    wrong = marginal.quantile(ndtr(fault(ndtri(marginal.cdf(values.astype(float))))))
    if isinstance(samples, pd.DataFrame):
        digits = 6 if "chain__" in samples else 17
        return samples.assign(**{name: [float(f"{value:.{digits}g}") for value in wrong]})
    return samples | {name: wrong.astype(values.dtype)}


def verdicts(source, name, runs, seed):
    """(source, problem, fault or "correct", verdict, summary) for each comparison."""
    problem, results = PROBLEMS[name](), []
    rng = np.random.default_rng([list(SOURCES).index(source), list(PROBLEMS).index(name), seed])
    for run, samples in enumerate(SOURCES[source][0](problem, runs, rng)):
        versions = {"correct": samples}
        if name in SPOILED and run % 3 == run // 3 % 3 and not isinstance(samples, list):
            versions |= {fault: spoiled(problem, samples, f) for fault, f in FAULTS.items()}
        for fault, draws in versions.items():
            report = bw.compare(problem, samples=draws, seed=int(rng.integers(2**32)))
            results.append((source, name, fault, report.verdict, report.summary))
    return results


def print_table(results):
    faults = ["correct", *FAULTS]
    print("Each cell has the counts of agree / inconclusive / disagree.\n")
    print(f"| Source | {' | '.join(faults)} |\n{'|---' * (len(faults) + 1)}|")
    counts = Counter((source, fault, verdict) for source, _, fault, verdict, _ in results)
    counts += Counter(("all", fault, verdict) for _, _, fault, verdict, _ in results)
    for source in dict.fromkeys(source for source, _, _ in counts):
        cells = (
            " / ".join(
                f"{counts[source, fault, v]:,}" for v in ("agree", "inconclusive", "disagree")
            )
            for fault in faults
        )
        print(f"| {source} | {' | '.join(cells)} |")
    print("\nCorrect draws that did not agree:")
    reasons = Counter(
        (source, name, verdict, summary if verdict == "disagree" else " ".join(summary.split()[:4]))
        for source, name, fault, verdict, summary in results
        if fault == "correct" and verdict != "agree"
    )
    for (source, name, verdict, reason), count in sorted(reasons.items()):
        print(f"    {count:4} {source}, {name}: {verdict}. {reason}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=600, help="correct runs of each source")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--sources", nargs="+", default=list(SOURCES), choices=SOURCES)
    options = parser.parse_args()
    os.environ["OMP_NUM_THREADS"] = "1"  # the workers already fill the cores
    chosen = [source for source in options.sources if source != "CmdStan" or sources.has_cmdstan()]
    if "CmdStan" in chosen:  # compile first, so that two workers do not compile one model
        for family in ("coin", "die", "normal"):
            sources.stan_model(family)
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        jobs = [
            pool.submit(
                verdicts, source, name, options.runs // len(SOURCES[source][1]), options.seed
            )
            for source in chosen
            for name in SOURCES[source][1]
        ]
        print_table([result for job in jobs for result in job.result()])


if __name__ == "__main__":
    main()
