"""Each thing that users wait for, beside its best peer. Run it with `make bench`.

For some of the rows only, name their functions: python benchmarks/speed.py first_calls one_update
"""

import sys
import warnings
from pathlib import Path

import numpy as np
import simuk
from by_hand import by_hand, normal
from conjugate.distributions import Beta
from conjugate.models import binomial_beta
from first_calls import first_calls, very_first
from measure import BOTHWAYS, duration, medians, peak_bytes, process, seconds
from new_models import derivations, own_model, pumps_in_jags, stated_models

import bothways as bw
from bothways import explorers
from bothways.explorers.explorer import LiveFigure

COURSE = ["normal", "2", "7", "3", "5", "1", "0", "--prior", "mu0=0,nu=5,alpha=1,beta=2.5"]
PRIOR = bw.NormalInverseGamma(0, 5, 1, 2.5)
rng = np.random.default_rng(0)


def one_compare():
    script = str(Path(__file__).with_name("by_hand.py"))
    ours, theirs = process(BOTHWAYS, "compare", *COURSE), process(sys.executable, script)
    yield "One `compare`, whole process", "by hand", *medians(ours, theirs, repeats=5)


def further_compare():
    def fresh():
        prior = {"mu0": rng.normal(), "nu": 5.0, "alpha": 2.0, "beta": rng.uniform(1, 9)}
        return rng.normal(3, 2, rng.integers(5, 200)), prior

    def ours():
        x, prior = fresh()
        bw.compare(bw.normal(x, prior=prior))

    def theirs():
        x, prior = fresh()
        by_hand(normal(x, **prior))

    yield "A further `compare`, new data and prior", "by hand", *medians(ours, theirs, repeats=11)


def large_compare():
    x = rng.normal(3, 2, 10**7)

    def ours():
        bw.compare(bw.normal(x, prior=PRIOR))

    (time,) = medians(ours, repeats=3)
    work = (
        f"`compare` on 10⁷ observations (extra memory {peak_bytes(ours) / x.nbytes:.1f} × the data)"
    )
    yield work, "by hand, one run", time, seconds(lambda: by_hand(normal(x), predictive=False))


def calibration():
    def theirs():
        options = {"draws": 1000, "chains": 4, "progressbar": False}
        sbc = simuk.SBC(
            normal(np.zeros(6)), num_simulations=20, sample_kwargs=options, progress_bar=False
        )
        with warnings.catch_warnings(action="ignore"):
            sbc.run_simulations()

    ours, peer = medians(lambda: bw.calibrate("normal", progress=False), theirs, repeats=1)
    yield "`calibrate`, per fit", "simuk", ours / 1000, peer / 20


def one_update():
    def ours():
        posterior = bw.coin(successes=7, trials=8, prior=bw.Beta(5, 5)).posterior
        return posterior.mean(), posterior.interval(0.95)

    def theirs():
        posterior = binomial_beta(n=8, x=7, prior=Beta(5, 5)).dist
        return posterior.mean(), posterior.interval(0.95)

    times = medians(ours, theirs, repeats=9, calls=500)
    yield "One update, with mean and interval", "conjugate-models", *times


def million_coins():
    trials = rng.integers(1, 100, 10**6)
    heads = rng.binomial(trials, 0.3)
    times = medians(
        lambda: bw.coin(successes=heads, trials=trials, prior=bw.Beta(5, 5)).posterior.mean(),
        lambda: binomial_beta(n=trials, x=heads, prior=Beta(5, 5)).dist.mean(),
        repeats=21,
    )
    yield "A million coins, posterior means", "conjugate-models", *times


def one_solve():
    ours = process(BOTHWAYS, "solve", *COURSE)
    theirs = process(sys.executable, "-c", "import conjugate.models")
    yield (
        "`bothways solve`, whole process",
        "importing conjugate-models",
        *medians(ours, theirs, repeats=11),
    )


def slowest_redraw():
    def redraw(explorer):
        name, slider = next(iter(explorer.sliders.items()))
        scene = LiveFigure(explorer, {})
        return lambda: scene.frame({name: slider.high})

    makers = (getattr(explorers, name) for name in explorers.__all__ if name.islower())
    times = medians(*(redraw(make()) for make in makers), repeats=11)
    yield "The slowest explorer's redraw", "none", max(times), None


ROWS = (
    *(one_compare, first_calls, very_first, further_compare, own_model, large_compare),
    *(stated_models, pumps_in_jags, derivations),
    *(calibration, one_update, million_coins, one_solve, slowest_redraw),
)


def main(wanted):
    print("| Work | bothways | Peer | Its time | Ratio |\n|---|---|---|---|---|")
    for rows in ROWS:
        for work, peer, ours, theirs in rows() if rows.__name__ in wanted or not wanted else ():
            against = f"{duration(theirs)} | {theirs / ours:.3g}×" if theirs else "|"
            print(f"| {work} | {duration(ours)} | {peer} | {against} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
