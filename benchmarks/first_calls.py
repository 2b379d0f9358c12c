"""The first comparisons in a fresh process, timed after its imports. `speed.py` prints the rows.

As a script, it is that process: python benchmarks/first_calls.py FAMILY SIDE CALLS
"""

import json
import sys
import tempfile
from functools import partial

import numpy as np
from measure import empty_caches, process, seconds

import bothways as bw

NAMES = {"normal": "the Normal", "die": "the die", "regression": "regression"}
NAMES["mvnormal"] = "a 3-dimensional Normal"


def problem(family, rng):
    if family == "normal":
        return bw.normal(rng.normal(3, 2, 6), prior=bw.NormalInverseGamma(0, 5, 1, 2.5))
    if family == "die":
        return bw.die(counts=rng.poisson(8, 6), prior={"alpha": 2})
    x = rng.normal(size=(40, 3))
    if family == "mvnormal":
        return bw.mvnormal(x, prior={"mu0": np.zeros(3), "nu": 1, "df": 5, "psi": np.eye(3)})
    prior = {"mu0": np.zeros(3), "precision": np.eye(3), "alpha": 2, "beta": 2}
    return bw.regression(x, x @ [1, 2, 3] + rng.normal(size=40), prior=prior)


def times(family, side, calls, env=None):
    command = sys.executable, __file__, family, side, str(calls)
    return json.loads(process(*command, env=env)().stdout.splitlines()[-1])


def first_calls():
    """The first round only warms the disk caches. By hand, its very data are then in them."""
    later = []
    for family, name in NAMES.items():
        rounds = [(times(family, "ours", 10), times(family, "hand", 2)) for _ in range(4)]
        ours, theirs = (np.median(side, axis=0) for side in zip(*rounds[1:], strict=True))
        yield f"The first `compare` in a process, {name}", "by hand", ours[0], theirs[0]
        later.append((ours[1:].max() / theirs[1], name, ours[1:].max(), theirs[1]))
    _, name, ours, theirs = max(later)
    yield f"The worst of the next nine calls, which is of {name}", "by hand", ours, theirs


def very_first():
    for family in ("normal", "mvnormal"):
        with tempfile.TemporaryDirectory() as one, tempfile.TemporaryDirectory() as other:
            (ours,) = times(family, "ours", 1, empty_caches(one))
            (theirs,) = times(family, "hand", 1, empty_caches(other))
        yield f"The very first, with empty caches, {NAMES[family]}", "by hand", ours, theirs


def main(family, side, calls):
    import nutpie  # noqa: F401
    from by_hand import by_hand

    rng, compare = np.random.default_rng(0), bw.compare
    work = compare if side == "ours" else lambda problem: by_hand(problem.model())
    print(json.dumps([seconds(partial(work, problem(family, rng))) for _ in range(int(calls))]))


if __name__ == "__main__":
    main(*sys.argv[1:])
