"""Find dependence between a user's draws that is not between neighbours.

The usual effective sample size sums the autocorrelation until it first dies away. That misses
chains that have been interleaved, walkers that move each other, and particles that were resampled.
"""

import numpy as np
from scipy import fft
from scipy.special import chdtri, pdtrc

from bothways.closed_form.distributions import Univariate
from bothways.closed_form.numerics.special import quiet
from bothways.closed_form.types import Array
from bothways.comparisons.checks.series import Average

MAX_COLUMNS = 16
BATCHES = 100


@quiet
def stride(scores: Array) -> int:
    """How many chains have been interleaved: the lag at which draws are most alike."""
    series = _features(scores)
    n = series.shape[1]
    if n < 32:
        return 1
    spectrum = fft.rfft(series - series.mean(axis=(0, 1)), fft.next_fast_len(2 * n), axis=1)
    covariance = fft.irfft((np.abs(spectrum) ** 2).sum(axis=0), axis=0)[: n // 2 + 1]
    correlation = np.nan_to_num(covariance / covariance[0]).max(axis=1)
    lag = 1 + int(correlation[1:].argmax())
    return lag if correlation[lag] - max(correlation[1], 0) > 5.5 / np.sqrt(n) else 1


def unweave(values: Array, stride: int) -> Array:
    """(chain, draw, ...) → (chain × stride, draw / stride, ...), without any odd first draws."""
    chains, draws, *shape = values.shape
    woven = values[:, draws % stride :].reshape(chains, -1, stride, *shape)
    return woven.swapaxes(1, 2).reshape(chains * stride, -1, *shape)


@quiet
def excess_of_batches(scores: Array) -> float:
    """How much more the means of long batches vary than neighbouring draws account for.

    A batch takes in all the chains, so this also sees chains that depend on each other.
    """
    series = _features(scores)
    if (length := series.shape[1] // BATCHES or 1) * 8 > series.shape[1]:
        return 1.0
    means = series[:, series.shape[1] % length :].mean(axis=0)
    batches = Average.of(means.reshape(1, -1, length, series.shape[2]).mean(axis=2))
    draws = Average.of(series)
    ratios = (batches.var / batches.size) / (draws.var / draws.size)
    # The ratio is noisy, so it counts only where chance would rarely make it so large.
    clear = ratios > chdtri(batches.dof, 0.01 / len(ratios)) / batches.dof
    return float(ratios[clear].max(initial=1))


@quiet
def excess_of_repeats(marginal: Univariate, low: Array, high: Array) -> float:
    """How many times each draw appears, beyond chance and other than in an unbroken run.

    The draws are given as their cells, shaped (chain, draw, ...): the real values that round to
    each. Rounded or discrete draws also repeat by chance, but then a cell and its neighbour share
    their draws as a coin would. So measure how unevenly they share them, by Pearson's χ². Where
    chance repeats are rare, this is the average number of copies that a draw has.
    """
    # One entry will do, so take the one with the most distinct values.
    entries = low.reshape(-1, low[0, 0].size).T[:MAX_COLUMNS]
    entry, shape = np.argmax([len(np.unique(each)) for each in entries]), low.shape[2:]

    def cdf(x: Array) -> Array:
        return marginal.cdf(np.add.outer(x, np.zeros(shape))).reshape(len(x), -1)[:, entry]

    low, high = (ends.reshape(*ends.shape[:2], -1)[..., entry] for ends in (low, high))
    # Count a cell each time that a chain moves into it. Chains may all begin in the same one.
    moved = np.diff(low, axis=1, prepend=low[:, :1]) != 0
    low, first, counts = np.unique(low[moved], return_index=True, return_counts=True)
    if counts.max(initial=1) == 1:
        return 1.0
    high = high[moved][first]
    width = high - low
    masses = np.diff([cdf(x) for x in (low - width, low, high, high + width)], axis=0)
    if np.nansum(masses[1] ** 2) > 0.1:  # there are too few possible values to tell
        return 1.0
    # Pair each cell with the one below it and with the one above, which may hold no draw.
    touching = low[1:] < high[:-1] + width[:-1] / 4
    beside = np.array([np.r_[0, counts[:-1] * touching], np.r_[counts[1:] * touching, 0]])
    both, pair_mass = counts + beside, masses[1] + masses[::2]
    share = np.where(pair_mass > 1e-7, masses[1] / pair_mass, 0.5)
    chi_squared = (counts - both * share) ** 2 / (both * share * (1 - share))
    used = (share > 0.02) & (share < 0.98)
    # A sampler that is wrong about one value, such as the end of the support, is not repeating.
    crowded = np.where(used & (pair_mass * counts.sum() > 10), chi_squared, 0)
    used &= (crowded < crowded.max()) | (crowded == 0)
    weights = np.broadcast_to(counts, used.shape)[used]
    excess = weights @ chi_squared[used] / weights.sum()
    error = 2.5 * np.sqrt(weights**2 @ (1 - 1 / both[used])) / weights.sum()
    if excess > 1.05 + 3 * error:
        return float(excess)
    # A few copies matter little, but show that particles were resampled and then mostly moved on.
    copies, by_chance = counts @ (counts - 1) / 2, counts @ masses[1] * counts.sum() / 2
    return 1.01 if pdtrc(copies - 1, by_chance) < 1e-3 and by_chance < 1 else 1.0


@quiet
def excess_of_clumps(draws: Array, ranks: Array) -> float:
    """The same for near copies, as a small jitter leaves them. The ranks are pooled.

    Take every 20th of the sorted ranks. For independent draws, even wrong ones, the logarithm of
    each gap has the variance 1/20. Clumps of draws make the gaps more uneven than that.
    """
    excesses = [1.0]
    for column in range(min(draws.shape[2], 4)):
        moved = np.diff(draws[..., column], axis=1, prepend=np.nan) != 0
        changes = np.diff(np.log(np.diff(np.sort(ranks[moved.ravel(), column])[::20])))
        if len(changes := changes[np.isfinite(changes)]) >= 40:
            excess = np.median(changes**2) / chdtri(1, 0.5) / (2 / 20)
            excesses.append(excess if excess > 1 + 13 / np.sqrt(len(changes)) else 1.0)
    return max(excesses)


@quiet
def slowness_in_tails(scores: Array) -> float:
    """How many times more slowly the chains move in their outermost draws than on average.

    A random walk sticks where the density has a spike, and crawls in a long tail. If it has yet to
    go far into such a place, its autocorrelation cannot show how long it would have stayed.
    """
    some = _some_columns(scores)
    jumps = np.minimum(np.diff(some, axis=1) ** 2, 1)
    outermost = np.array([some[:, :-1] < -1.9, some[:, :-1] > 1.9])
    in_tails = (jumps * outermost).sum(axis=(1, 2)) / outermost.sum(axis=(1, 2))
    return float(np.nanmax(jumps.mean(axis=(0, 1)) / in_tails, initial=1))


def _some_columns(scores: Array) -> Array:
    return scores[..., :: -(-scores.shape[2] // MAX_COLUMNS)]


def _features(scores: Array) -> Array:
    """Some columns of the scores, and their distances from the centre."""
    some = _some_columns(scores)
    return np.concatenate([some, np.abs(some)], axis=2)
