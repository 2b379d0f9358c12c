"""Models that are new to a running process: a user's own, and the worked cases of stated models.

Each call gets data that no cache has seen. `speed.py` prints the rows.
"""

import shutil
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from by_hand import by_hand, normal, sampled
from measure import medians, process
from stated_cases import cases, model_of

import bothways as bw

rng = np.random.default_rng()

PUMPS_IN_JAGS = """model {
    alpha ~ dexp(1)
    beta ~ dgamma(0.1, 1)
    for (i in 1:length(x)) {
        lam[i] ~ dgamma(alpha, beta)
        x[i] ~ dpois(lam[i] * t[i])
    }
}"""
JAGS_COMMANDS = """model in "model"
data in "data"
compile, nchains(4)
initialize
adapt 1000
monitor alpha
monitor beta
monitor lam
update 1000
coda *
"""


def own_model():
    def ours():
        x, beta = rng.normal(3, 2, rng.integers(5, 200)), rng.uniform(1, 9)
        problem = bw.normal(x, prior=bw.NormalInverseGamma(0, 5, 1, beta))
        bw.compare(problem, model=normal(x, beta=beta))

    def theirs():
        by_hand(normal(rng.normal(3, 2, rng.integers(5, 200)), beta=rng.uniform(1, 9)))

    times = medians(ours, theirs, repeats=7)
    yield "`compare(model=...)` on a newly written Normal", "by hand", *times


def stated_models():
    solving, comparing = {}, {}
    for case in cases():
        works = [lambda c=case: bw.compare(stated(c)), partial(in_pymc, case)]
        if case["method"] == "quadrature":
            works += [partial(solve, case), lambda c=case: sampled(written(c))]
        times = medians(*works, repeats=1)
        comparing[case["id"]] = times[:2]
        if times[2:]:
            solving[case["id"]] = times[2:]
    yield from middle_and_worst("`solve` by quadrature", "`pm.sample` and `az.summary`", solving)
    yield from middle_and_worst("`compare` on a stated model", "by hand", comparing)


def pumps_in_jags():
    if not (jags := shutil.which("jags")):
        return
    (case,) = (case for case in cases() if case["id"] == "pumps")
    data = (f"{k} <- c({str(v)[1:-1]})\n" for k, v in case["problem"]["data"].items())
    with tempfile.TemporaryDirectory() as folder:
        files = {"model": PUMPS_IN_JAGS, "data": "".join(data), "commands": JAGS_COMMANDS}
        for name, text in files.items():
            Path(folder, name).write_text(text, encoding="utf-8")
        times = medians(partial(solve, case), process(jags, "commands", cwd=folder), repeats=9)
        assert Path(folder, "CODAchain4.txt").stat().st_size, "JAGS made no draws"
    yield "`solve` on the pumps", "JAGS, 4 × 1,000 draws", *times


def derivations():
    """With no peer. SymPy's cache is emptied, so that each model is new to it."""
    from sympy.core.cache import clear_cache

    def derive(case):
        clear_cache()
        str(bw.derive(stated(case)))

    def check(case):
        clear_cache()
        bw.check_derivation(stated(case), conditionals=case["right"])

    for title, work in (("`derive`", derive), ("Checking a model's conditionals", check)):
        chosen = [case for case in cases(exact=False) if work is derive or case.get("right")]
        times = {case["id"]: (*medians(partial(work, case), repeats=3), None) for case in chosen}
        yield from middle_and_worst(title, "none", times)


def middle_and_worst(title, peer, times):
    """`times` has ours and the peer's for each case. They are ranked by their ratio."""
    ranked = sorted(times, key=lambda name: times[name][0] / (times[name][1] or 1))
    middle, worst = ranked[len(ranked) // 2], ranked[-1]
    yield f"{title}: the median of {len(ranked)} models ({middle})", peer, *times[middle]
    yield f"{title}: the worst ({worst})", peer, *times[worst]


def in_pymc(case):
    model = written(case)
    by_hand(model, predictive=case["id"] != "galenshore")  # PyMC cannot draw from a bare density


def solve(case):
    bw.solve(stated(case)).to_dict()


def stated(case):
    return bw.Problem.from_dict(shaken(case)["problem"])


def written(case):
    return model_of(shaken(case))


def shaken(case):
    """The same case, with its last observed variable changed a little."""
    problem = case["problem"]
    lefts = [line.split("~")[0].split("[")[0].strip() for line in problem["model"].splitlines()]
    name = [left for left in lefts if left in problem["data"]][-1]
    values = np.array(problem["data"][name])
    if values.dtype.kind == "f":
        values = values * rng.normal(1, 0.01, values.shape)
    elif "Multinomial" in problem["model"]:
        values = rng.multinomial(values.sum(), values / values.sum())
    else:  # A count at either end of its range stays, or the posterior might be improper.
        is_inside = (values > 0) & (values + 1 < problem["data"].get("m", np.inf))
        values = values + is_inside * (values.max() > 1) * rng.integers(0, 2, values.shape)
    return case | {"problem": problem | {"data": problem["data"] | {name: values.tolist()}}}
