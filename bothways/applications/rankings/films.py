"""Films: v votes with average R give the weighted rating (v·R + m·C)/(v + m).

That is the MAP, and the posterior mean, of a Normal mean whose prior is worth m votes of C. If one
vote has variance σ², the averages themselves are Normal(C, σ²/m + σ²/v), which is what is fitted.
"""

import numpy as np
from numpy.typing import ArrayLike

import bothways as bw
from bothways.applications.arguments import read_choice, read_sample, read_whole_numbers
from bothways.applications.rankings.ranking import ORDERS, Ranking, best_strength, read_names
from bothways.closed_form.distributions import Normal
from bothways.closed_form.types import Array
from bothways.closed_form.validate import positive, real, single
from bothways.progress import waiting


@waiting("ranking the films")
def rank_films(
    ratings: ArrayLike,
    votes: ArrayLike,
    names: object = None,
    *,
    m: float | None = None,
    C: float | None = None,
    sd: float | None = None,
    by: str = "mean",
) -> Ranking:
    """Rank by weighted rating. Whichever of `m`, `C` and `sd` is not given is fitted to the table.

    `sd` is that of single votes for one film. Only the intervals need it, and `by="lower"`.
    The rating of a film with no votes is ignored, and may be missing.
    """
    columns = {"ratings": ratings, "votes": votes}
    votes = read_whole_numbers("votes", votes)
    if np.size(ratings) != len(votes):
        raise ValueError(f"there are {np.size(ratings):,} ratings but {len(votes):,} vote counts")
    voted, ratings = votes > 0, np.ravel(ratings)
    ratings = read_sample("ratings", np.where(voted, ratings, np.array(0).astype(ratings.dtype)))
    by, names = read_choice("order", by, ORDERS), read_names(names, len(votes), **columns)
    readers = {"m": (m, positive), "C": (C, real), "sd": (sd, positive)}
    given = {key: single(key, read(key, v)) for key, (v, read) in readers.items() if v is not None}
    prior, remarks = _fit_prior(given, ratings[voted], votes[voted])
    if not voted.all():
        remarks.append(f"With no votes, and so rated C: {np.sum(~voted):,}.")

    known = np.isfinite(prior["sd"])
    if by == "lower" and not known:
        raise ValueError(
            "this table does not reveal the spread of the votes, which `lower` needs: give sd"
        )
    var = prior["sd"] ** 2 if known else 1.0  # it cancels from the weighted rating
    belief = Normal(prior["C"], var / prior["m"])
    posterior = bw.normal_mean(n=votes, mean=ratings, var=var, prior=belief).posterior
    lower, upper = posterior.interval() if known else np.full((2, len(votes)), np.nan)
    summary = np.where(voted, ratings, np.nan), votes, posterior.mode(), lower, upper
    return Ranking("films", names, *summary, posterior if known else None, by, prior, (*remarks,))


def _fit_prior(
    given: dict[str, float], ratings: Array, votes: Array
) -> tuple[dict[str, float], list[str]]:
    """Fit those of m, C and sd that are not given, with notes on where each came from."""

    def given_m(m: float) -> tuple[float, float, Array]:
        """The most likely C and sd for this m, and the precision of each film's rating."""
        precisions = 1 / (1 / m + 1 / votes)  # in units of 1/σ²
        centre = given["C"] if "C" in given else np.average(ratings, weights=precisions)
        sd = given.get("sd") or np.sqrt(np.mean(precisions * (ratings - centre) ** 2))
        return centre, sd, precisions

    def profile(m: float) -> float:
        centre, sd, precisions = given_m(m)
        return float(Normal(centre, sd**2 / precisions).logpdf(ratings).sum())

    if not len(votes):
        if not {"m", "C"} <= set(given):
            raise ValueError("no film has a vote, so the prior cannot be fitted: give m and C")
        return {"sd": np.nan} | given, []
    m, determined = float(np.median(votes)), False
    if len(given) < 3 and np.ptp(ratings) > 0:
        best, determined = best_strength(profile, 1e-3, 10 * votes.sum())
        m = best if determined else m
    remarks = []
    if "m" not in given and not determined:
        remarks.append("This table does not determine m, so it is the median number of votes.")
    m = given.get("m", m)
    centre, sd, _ = given_m(m)
    if "sd" not in given:
        # An sd fitted with the user's m would only reflect that choice, so use the fitted m.
        sd = given_m(best)[1] if determined else np.nan
    if np.isnan(sd):
        remarks.append("There are no intervals, as the spread of single votes is unknown: give sd.")
    fitted = [key for key in (("m", "C", "sd") if determined else ("C",)) if key not in given]
    if fitted:
        remarks.insert(0, f"Fitted to the table, and then taken as known: {', '.join(fitted)}.")
    return {"m": m, "C": float(centre), "sd": float(sd)}, remarks
