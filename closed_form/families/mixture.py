"""Any family, with a mixture of its conjugate priors as the prior.

Multiply the prior Σ w_k p_k(θ) by the likelihood. Each term becomes w_k Z_k p_k(θ | data), where
Z_k is the evidence under component k. So the posterior is the mixture of the components' own
posteriors, with weights in proportion to w_k Z_k, and the evidence is Σ w_k Z_k.
"""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import logsumexp

from bothways.closed_form.distributions.mixture import Mixture
from bothways.closed_form.family import ClosedForm, Data, Remarks
from bothways.closed_form.types import Array
from bothways.closed_form.validate import RuledOut


def mixed[D: Data](form: ClosedForm[Any, D]) -> ClosedForm[Mixture, D]:
    def log_joint(prior: Mixture, data: D) -> Array:
        """log w_k Z_k, with a row for each component."""
        parts = zip(prior.components, prior.log_weights, strict=True)
        return np.array(np.broadcast_arrays(*(w + form.log_evidence(c, data) for c, w in parts)))

    def possible(prior: Mixture, data: D) -> tuple[list[Any], Array]:
        """The components that have weight and that the data allow, and their log w_k Z_k."""
        joint = log_joint(prior, data)
        kept = [k for k, row in enumerate(joint) if not np.all(row == -np.inf)]
        if not kept:
            raise RuledOut(f"the data are impossible under every component of {prior}")
        return [prior.components[k] for k in kept], joint[kept]

    def conform(prior: Mixture, data: D) -> tuple[Mixture, D]:
        def sized(component: Any) -> tuple[Any, D]:
            try:
                return form.conform(component, data)
            except RuledOut:
                return component, data

        # Any of them may settle how many faces a die has, so those with lists go first.
        for component in sorted(prior.components, key=_sizes, reverse=True):
            data = sized(component)[1]
        return prior.each(lambda component: sized(component)[0]), data

    def update(prior: Mixture, data: D) -> Mixture:
        components, joint = possible(prior, data)
        return Mixture.from_logs([form.update(c, data) for c in components], joint)

    def remarks(prior: Mixture, data: D) -> Remarks:
        components, _ = possible(prior, data)
        each = [form.remarks(component, data) for component in components]
        notes = list(dict.fromkeys(note for remarks in each for note in remarks.notes))
        if len(components) < len(prior.components):
            notes.append("The posterior omits components that have no weight given the data.")
        return Remarks(each[0].estimates, tuple(notes))

    def random_prior(rng: np.random.Generator, scale: float) -> Mixture:
        first = form.random_prior(rng, scale)
        while _sizes(second := form.random_prior(rng, scale)) != _sizes(first):
            pass
        return Mixture([first, second], rng.uniform(0.1, 1, 2))

    return replace(
        form,
        prior_type=Mixture,
        conform=conform,
        update=update,
        log_evidence=lambda prior, data: logsumexp(log_joint(prior, data), axis=0),
        predictive=lambda belief, data, at: belief.each(lambda c: form.predictive(c, data, at)),
        remarks=remarks,
        random_prior=random_prior,
    )


def _sizes(prior: Any) -> list[tuple[int, ...]]:
    return [np.shape(value) for value in prior.to_dict().values()]
