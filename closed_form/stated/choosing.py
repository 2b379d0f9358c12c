"""Carry out the plan for one group of parameters, and change it where the numbers call for that."""

import numpy as np

from bothways.closed_form.stated.conjugates.pieces import NotStandard
from bothways.closed_form.stated.marginals.roughness import SMOOTH, cdf_errors
from bothways.closed_form.stated.parts import Part
from bothways.closed_form.stated.plan import Planner
from bothways.progress import announce

WORTH_THREE_AXES = 1e-2
"""A third axis of quadrature is slow, and is added only to mend an error this large in a CDF."""


def solve_group(planner: Planner, names: tuple[str, ...]) -> Part:
    """A variable whose mixture would be rough is left to quadrature too, if there is room."""
    part = _integrated(planner, names)
    while rough := {name: error for name, error in cdf_errors(part).items() if error > SMOOTH}:
        name = max(rough, key=rough.__getitem__)
        planner.not_standard.add(name)
        try:
            axes = planner.numbers(planner.plan(names).left)[0]
            if axes < 3 or rough[name] > WORTH_THREE_AXES:
                part = _integrated(planner, names)
                continue
        except ValueError:  # there is no room, or that integral does not settle
            pass
        part.rough.update(rough)
        break
    return part


def _integrated(planner: Planner, names: tuple[str, ...]) -> Part:
    joint = planner.joint
    while True:
        part = Part(joint, names, planner.plan(names))
        announce(f"integrating over {', '.join(part.plan.left or names)}")
        try:
            if np.isfinite(part.log_normaliser):
                part.require_room(sum(joint.size(name) for p in part.pieces for name in p.names))
                return part
        except NotStandard as found:
            planner.not_standard.add(found.name)
            continue
        seen = (
            v
            for v in joint.statement.observed
            if any(s.source == v.name and not s.unknown.isdisjoint(names) for s in joint.summands)
        )
        raise next(seen, joint.statement[names[0]]).error(
            f"the data are impossible: no value of {', '.join(names)} that the prior allows "
            "could give them"
        )
