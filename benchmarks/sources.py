"""Correct draws from other people's samplers, in the form that each tool hands them over.

Each source takes a problem, a number of runs and a generator, and yields one `samples=` per run.
The densities are written out here from the prior and the data, so that no closed form is used.
"""

import os
import tempfile
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from bothways.closed_form.distributions.base import as_tuple
from bothways.closed_form.family import log_uniform


@np.errstate(all="ignore")
def log_joint(problem, x):
    """For rows of free entries. A die's last probability is what the others leave."""
    values = named(problem, x).values()
    height = problem.prior.logpdf(*values) + problem.log_likelihood(*values)
    return np.where(np.isfinite(height), height, -np.inf)


def named(problem, x):
    if problem.family.name == "die":
        return {"p": np.concatenate([x, 1 - x.sum(axis=-1, keepdims=True)], axis=-1)}
    return dict(zip(problem.parameters, np.moveaxis(x, -1, 0), strict=True))


def from_prior(problem, count, rng):
    x = np.column_stack(as_tuple(problem.prior.sample(count, rng)))
    return x[:, :-1] if problem.family.name == "die" else x


def resample(problem, particles, count, rng):
    x = from_prior(problem, particles, rng)
    with np.errstate(all="ignore"):
        logs = np.nan_to_num(problem.log_likelihood(*named(problem, x).values()), nan=-np.inf)
    weights = np.exp(logs - logs.max())
    return x[rng.choice(particles, count, p=weights / weights.sum())]


def importance_resampling(problem, runs, rng):
    """4,000 draws, picked by their likelihood from 4,000 to 100,000 draws of the prior."""
    for _ in range(runs):
        yield named(problem, resample(problem, rng.choice([4000, 20_000, 100_000]), 4000, rng))


def _walks(problem, runs, rng, chains=4, draws=4000):
    """Random walks, shaped (run, chain, draw, entry), with steps of 0.5 to 8 sd."""
    x = resample(problem, 50_000, runs * chains, rng).reshape(runs, chains, -1)
    sd = resample(problem, 50_000, 2000, rng).std(axis=0)
    steps = sd * log_uniform(rng, 0.5, 8, (runs, 1, 1)) / len(sd)
    height, walks = log_joint(problem, x), []
    for _ in range(200 + draws):
        move = steps * rng.normal(size=x.shape)
        proposal = x + (np.round(move) if problem.posterior.discrete else move)
        proposed = log_joint(problem, proposal)
        accept = proposed - height > -rng.exponential(size=height.shape)
        x, height = np.where(accept[..., None], proposal, x), np.where(accept, proposed, height)
        walks.append(x)
    return np.moveaxis(walks[200:], 0, 2)


def metropolis(problem, runs, rng):
    """Four chains of 4,000: as arrays, as a table ordered by draw, or interleaved into one."""
    for run, x in enumerate(_walks(problem, runs, rng)):
        by_draw = named(problem, x.swapaxes(0, 1).reshape(-1, x.shape[-1]))
        if run % 3 == 1 and "p" not in by_draw:
            draw, chain = np.divmod(np.arange(x[..., 0].size), len(x))
            yield pd.DataFrame({"draw": draw, "chain": chain, **by_draw})
        else:
            yield by_draw if run % 3 else named(problem, x)


def emcee_walkers(problem, runs, rng):
    """16 or 32 walkers and 1,000 or 2,500 steps: with `flat=True`, or with walkers as chains."""
    import emcee

    for run in range(runs):
        walkers, steps = rng.choice([16, 32]), rng.choice([1000, 2500])
        start = rng.permutation(np.unique(resample(problem, 20_000, 2000, rng), axis=0))[:walkers]
        sampler = emcee.EnsembleSampler(
            *start.shape, lambda x: log_joint(problem, x), vectorize=True
        )
        sampler.random_state = np.random.RandomState(rng.integers(2**32)).get_state()
        sampler.run_mcmc(start, 200 + steps)
        x = sampler.get_chain(discard=200, flat=run % 4 > 0)
        yield named(problem, x if run % 4 else x.swapaxes(0, 1))


def numpyro_nuts(problem, runs, rng):
    """Four chains of 1,000 in single precision, grouped by chain or end to end."""
    import jax
    import numpyro
    from numpyro import distributions as dist

    prior, data = problem.prior, problem.data

    def coin():
        theta = numpyro.sample("theta", dist.Beta(prior.a, prior.b))
        numpyro.sample("k", dist.Binomial(data.trials, theta), obs=data.successes)

    def die():
        p = numpyro.sample("p", dist.Dirichlet(prior.alpha))
        numpyro.sample("counts", dist.Multinomial(int(data.counts.sum()), p), obs=data.counts)

    def normal():
        var = numpyro.sample("var", dist.InverseGamma(prior.alpha, prior.beta))
        mu = numpyro.sample("mu", dist.Normal(prior.mu0, (var / prior.nu) ** 0.5))
        numpyro.sample("x", dist.Normal(mu, var**0.5), obs=data.x)

    kernel = numpyro.infer.NUTS({"coin": coin, "die": die, "normal": normal}[problem.family.name])
    settings = {"num_warmup": 500, "num_samples": 1000, "chain_method": "vectorized"}
    mcmc = numpyro.infer.MCMC(kernel, num_chains=4 * runs, progress_bar=False, **settings)
    mcmc.run(jax.random.key(rng.integers(2**31)))
    every = mcmc.get_samples(group_by_chain=True)
    for run in range(runs):
        chains = {name: np.asarray(values[4 * run : 4 * run + 4]) for name, values in every.items()}
        yield chains if run % 2 else {name: np.concatenate(v) for name, v in chains.items()}


_STAN = {
    "coin": """data { real a; real b; int successes; int trials; }
        parameters { real<lower=0, upper=1> theta; }
        model { theta ~ beta(a, b); successes ~ binomial(trials, theta); }""",
    "die": """data { vector[6] alpha; array[6] int counts; }
        parameters { simplex[6] p; }
        model { p ~ dirichlet(alpha); counts ~ multinomial(p); }""",
    "normal": """data { real mu0; real nu; real alpha; real beta; vector[6] x; }
        parameters { real mu; real<lower=0> sigma2; }
        model { sigma2 ~ inv_gamma(alpha, beta); mu ~ normal(mu0, sqrt(sigma2 / nu));
                x ~ normal(mu, sqrt(sigma2)); }""",
}


@cache
def stan_model(family):
    import cmdstanpy

    cmdstanpy.disable_logging()
    path = Path(tempfile.gettempdir()) / "bothways-stan" / f"{family}.stan"
    if not path.exists() or path.read_text() != _STAN[family]:
        path.parent.mkdir(exist_ok=True)
        path.write_text(_STAN[family])
    return cmdstanpy.CmdStanModel(stan_file=path)


def has_cmdstan():
    return "CMDSTAN" in os.environ


def cmdstan_csv(problem, runs, rng):
    """Four chains of 1,000 with 6 significant digits: the CSV files, or CmdStanPy's table."""
    data = problem.prior.to_dict() | vars(problem.data)
    data = {key: value for key, value in data.items() if f" {key};" in _STAN[problem.family.name]}
    for run in range(runs):
        with tempfile.TemporaryDirectory() as folder:
            settings = {"sig_figs": 6, "output_dir": folder, "show_progress": False}
            seed = int(rng.integers(2**31))
            fit = stan_model(problem.family.name).sample(
                data, parallel_chains=1, seed=seed, **settings
            )
            yield fit.draws_pd() if run % 2 else sorted(Path(folder).glob("*.csv"))
