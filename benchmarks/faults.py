"""Faults to plant in a problem or in the sampler, so that we can see whether they are caught."""

from contextlib import contextmanager
from dataclasses import replace
from unittest.mock import patch

import numpy as np

import bothways as bw
from bothways.closed_form.distributions.base import as_tuple
from bothways.comparisons.engine import samplers


def with_closed_form(problem, **changes):
    """The same problem, in a family with some of its closed-form functions replaced."""
    family = replace(problem.family, closed_form=replace(problem.closed_form, **changes))
    return bw.Problem.of(family, problem.data, problem.given_prior)


def wrong_update(problem, field, relative_error, entry=0):
    """One entry of one field of the posterior is off."""
    value = np.array(getattr(problem.posterior, field), dtype=float)
    value[np.unravel_index(entry, value.shape)] *= 1 + relative_error
    posterior = type(problem.posterior)(**problem.posterior.to_dict() | {field: value[()]})
    return replace(problem, posterior=posterior)


def wrong_method(problem, name, method):
    """One method of the posterior is replaced."""
    kind = type(problem.posterior)
    spoiled = type(kind.__name__, (kind,), {name: method})
    return replace(problem, posterior=spoiled(**problem.posterior.to_dict()))


def wrong_map(problem, sds, parameter=0):
    """One parameter's MAP is off by this many posterior sds."""
    mode = [np.array(value, dtype=float) for value in as_tuple(problem.map())]
    mode[parameter].flat[0] += sds * np.ravel(problem.posterior.marginals()[parameter].sd())[0]
    if mode[parameter].ndim:  # probabilities still sum to one
        mode[parameter][1] += 1 - mode[parameter].sum()
    result = tuple(value[()] for value in mode)
    return wrong_method(problem, "mode", lambda self: result if len(result) > 1 else result[0])


@contextmanager
def narrow_sampler(share):
    """The real chains, shrunk where they are Normal, so that no other symptom gives them away."""
    real = samplers.run_chains

    def shrunk(*arguments):
        chains = real(*arguments)
        return replace(chains, z=share * chains.z)

    with patch.object(samplers, "run_chains", shrunk):
        yield


@contextmanager
def unlinked_sampler():
    """The real chains, with each entry shifted in time: right marginals, no dependence."""
    real = samplers.TransportedSampler.__call__

    def unlinked(*arguments):
        run, lag = real(*arguments), 0
        for values in run.draws.values():
            for index in np.ndindex(values.shape[2:]):
                values[:, :, *index] = np.roll(values[:, :, *index], lag, axis=1)
                lag += 50
        return run

    with patch.object(samplers.TransportedSampler, "__call__", unlinked):
        yield
