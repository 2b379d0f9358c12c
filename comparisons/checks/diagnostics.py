"""Whether draws are good enough to be judged. This looks at the draws alone."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from bothways.closed_form.types import Array
from bothways.comparisons.checks.series import Average, r_hat

MIN_DRAWS = 8
MIN_ESS = 400
MAX_R_HAT = 1.05
MAX_DIVERGENT_SHARE = 1e-3


MORE = "Try more draws"


@dataclass(frozen=True)
class Trouble:
    reason: str
    advice: str = MORE

    def __str__(self) -> str:
        return f"{self.reason}. {self.advice}."


@dataclass(frozen=True)
class Diagnostics:
    chains: int
    draws: int
    ess: float
    """The least effective sample size, over all coordinates and their distances from the centre."""
    r_hat: float
    divergences: int
    cross_chain_correlation: float = 0.0
    """The mean correlation between chains at the same step. Chains with one seed have about 1."""

    @classmethod
    def of(cls, scores: Array, divergences: int = 0) -> Self:
        """From draws shaped (chain, draw, column), on a scale where they are roughly Normal."""
        chains, draws, _ = scores.shape
        if draws < MIN_DRAWS:
            return cls(chains, draws, float(chains * draws), np.nan, divergences)
        both = np.concatenate([scores, np.abs(scores - scores.mean(axis=(0, 1)))], axis=2)
        average = Average.of(both)
        ess = np.where(average.var > 0, average.size, 1).min()
        return cls(
            chains,
            draws,
            float(ess),
            float(r_hat(both).max()),
            divergences,
            _cross_chain_correlation(scores[..., 0]),
        )

    def trouble(self, min_ess: float = MIN_ESS) -> Trouble | None:
        """Why these draws allow no judgement, if they do not."""
        advice = "Check the step size and drop any warm-up" if self.is_stuck() else MORE
        if self.divergences > MAX_DIVERGENT_SHARE * self.chains * self.draws:
            return Trouble(f"The sampler diverged {self.divergences:,} times", advice)
        if self.draws < MIN_DRAWS:
            return Trouble(f"Each chain has only {self.draws} draws", advice)
        if self.ess == 1:
            return Trouble("The chains never move", advice)
        if self.cross_chain_correlation > 0.5 and self.ess >= 100:
            reason = "The chains move together, as they do when all have the same seed"
            return Trouble(reason, "Give each chain its own")
        if self.r_hat > MAX_R_HAT and self.draws >= 100:
            return Trouble(f"The chains have not mixed (R-hat is {self.r_hat:.2f})", advice)
        if self.ess < min_ess or not self.r_hat <= MAX_R_HAT:
            reason = f"The draws are worth {self.ess:.0f} independent ones, short of {MIN_ESS}"
            return Trouble(reason, advice)
        return None

    def is_stuck(self) -> bool:
        """Whether the trouble is with the step method, rather than with too short a run."""
        total = self.chains * self.draws
        return self.divergences > 0 or (self.draws >= 200 and self.ess < total / 40)


@np.errstate(all="ignore")
def _cross_chain_correlation(chains: Array) -> float:
    """The variance of the chains' sum exceeds the sum of their variances by their covariances."""
    centred = chains - chains.mean(axis=1, keepdims=True)
    excess = centred.sum(axis=0).var() / centred.var(axis=1).sum() - 1
    return float(np.nan_to_num(excess / (len(chains) - 1), posinf=0, neginf=0))
