"""The German tank."""

from typing import Any

import numpy as np
import pymc as pm
from scipy.special import exprel

from bothways.models.recipe import Arguments, Recipe


def model(
    serials: Any, taken: Any, power: Any, lower: Any, upper: Any, log_mass: Any, start: Any
) -> pm.Model:
    """P(θ) ∝ θ^−power on lower … upper; each serial is uniform on the tanks still at large.

    Without replacement the serials come largest first, so that taking one renumbers none to come.
    Samplers begin at `start`: below the largest serial they would be stuck.
    """
    with pm.Model() as tank:
        theta = pm.CustomDist(
            "theta",
            *(power, lower, upper, log_mass, start),
            logp=power_law,
            support_point=lambda rv, size, *given: given[-1].astype("int64"),
            dtype="int64",
        )
        at_large = theta - taken
        pm.DiscreteUniform("serials", pm.math.minimum(1, at_large), at_large, observed=serials)
    return tank


def power_law(theta: Any, power: Any, lower: Any, upper: Any, log_mass: Any, _: Any) -> Any:
    inside = (theta >= lower) & (theta <= upper)
    return pm.math.switch(inside, -power * pm.math.log(theta) - log_mass, -np.inf)


def log_prior_mass(power: float, lower: float, upper: float) -> float:
    """log Σ θ^−power: the first terms one by one, and the rest by the corrected midpoint rule."""
    head = np.arange(lower, min(lower + 10**4, upper + 1))
    mass = np.exp(-power * np.log1p((head - lower) / lower)).sum()
    if head[-1] < upper:
        if upper == np.inf and power <= 1:
            return 0.0  # an improper prior
        start, end = head[-1] + 0.5, upper + 0.5
        span = np.log1p((end - start) / start)
        integral = span * exprel((1 - power) * span) if end < np.inf else 1 / (power - 1)
        correction = power / 24 * ((start / end) ** power / end - 1 / start)
        mass += np.exp(-power * np.log1p((start - lower) / lower)) * (start * integral + correction)
    return float(np.log(mass) - power * np.log(lower))


def arguments(prior: Arguments, data: Arguments) -> Arguments:
    serials = np.sort(data["serials"])[::-1]
    bounds = {"lower": float(prior["lower"]), "upper": float(prior["upper"] or np.inf)}
    return bounds | {
        "serials": serials,
        "taken": np.arange(len(serials)) * (not data["replacement"]),
        "power": prior["power"],
        "log_mass": log_prior_mass(prior["power"], **bounds),
        "start": serials.max(initial=prior["lower"]),
    }


def compress(arguments: Arguments) -> Arguments:
    if arguments["taken"].any():
        return arguments
    largest = arguments["serials"][:1]
    weights = np.full(len(largest), len(arguments["serials"]))
    return arguments | {"serials": largest, "taken": 0 * largest, "weights": weights}


def unseen(data: Arguments, serials: Any, future: int) -> Arguments:
    """Renumber the serials among the tanks at large. One that was taken gets no valid number."""
    taken = _taken(data)
    numbers = np.where(np.isin(serials, taken), -1, serials - np.searchsorted(taken, serials))
    return {"serials": numbers, "taken": np.full(len(serials), len(taken))}


def outcome(data: Arguments, numbers: Any) -> Any:
    taken = _taken(data)
    return numbers + np.searchsorted(taken - np.arange(len(taken)), numbers, side="right")


def _taken(data: Arguments) -> Any:
    return np.sort(data["serials"][: 0 if data["replacement"] else None])


RECIPE = Recipe(
    model=model,
    arguments=arguments,
    per_observation=("serials", "taken"),
    compress=compress,
    unseen=unseen,
    outcome=outcome,
)
