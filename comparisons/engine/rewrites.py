"""Rewrite a log density so that it, and its gradient, stay finite far into the tails."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import pytensor
import pytensor.tensor as pt
from pymc.logprob.utils import local_check_parameter_to_ninf_switch
from pytensor.graph import ancestors, clone_replace, node_rewriter, rewrite_graph
from pytensor.graph.rewriting.basic import PatternNodeRewriter, out2in
from pytensor.tensor.blockwise import Blockwise
from pytensor.tensor.elemwise import DimShuffle
from pytensor.tensor.math import Dot
from pytensor.tensor.rewriting.linalg.solvers import batched_vector_b_solve_to_matrix_b_solve
from pytensor.tensor.rewriting.math import local_expm1
from pytensor.tensor.rewriting.special import (
    local_log_add_exp,
    local_log_sum_exp,
    local_softmax_stabilize,
)

from bothways.comparisons.engine.tensors import Tensor


def settings() -> Any:
    """No C compiler, and strict arithmetic: the same bits however a function is called."""
    return pytensor.config.change_flags(cxx="", numba__fastmath=False)


@contextmanager
def compiling() -> Iterator[None]:
    """The settings, and none of the compilers' remarks on what they could not speed up."""
    with settings(), warnings.catch_warnings(action="ignore"):
        yield


def without_assertions(outputs: Sequence[Tensor]) -> list[Tensor]:
    """Make an invalid parameter give −∞ where PyMC would raise, as its own samplers do.

    Also solve for all rows of data at once, which is quicker and works when there are none.
    """
    rewrite = out2in(local_check_parameter_to_ninf_switch, batched_vector_b_solve_to_matrix_b_solve)
    return list(rewrite_graph(clone_replace(list(outputs)), include=(), custom_rewrite=rewrite))


def simplified(outputs: Sequence[Tensor]) -> list[Tensor]:
    """PyTensor's algebra, without the rewrites that serve only a compiler."""
    steps = "canonicalize", "stabilize", "specialize"
    with compiling():
        copies = clone_replace(list(outputs))  # rewriting works in place
        return list(rewrite_graph(copies, include=steps, exclude=("cxx_only",)))


def stabilised(logp: Tensor) -> Tensor:
    """Simplify log(exp(u)), log(1 − sigmoid(u)) and their like."""
    with compiling():
        (logp,) = simplified(without_assertions([logp]))
    return rewrite_graph(logp, include=(), custom_rewrite=out2in(_undo_transform))


def lightly_stabilised(outputs: Sequence[Tensor]) -> list[Tensor]:
    """For values, where no gradient is wanted. One quick pass will do, but for matrices."""
    outputs = without_assertions(outputs)
    ops = (v.owner.op for v in ancestors(outputs) if v.owner)
    if any(isinstance(op, Blockwise) and not isinstance(op.core_op, Dot) for op in ops):
        with compiling():
            outputs = rewrite_graph(outputs, include=("fast_compile",), exclude=("BlasOpt",))
    rewrite = out2in(_undo_transform, *_STABLE_FORMS)
    return list(rewrite_graph(outputs, include=("merge",), custom_rewrite=rewrite))


def for_numpy(outputs: Sequence[Tensor]) -> list[Tensor]:
    """Spell out softplus, which PyTensor's Python backend would evaluate one number at a time."""
    spelt = (pt.add, (pt.maximum, "u", 0.0), (pt.log1p, (pt.exp, (pt.neg, (pt.abs, "u")))))
    rewrite = out2in(PatternNodeRewriter((pt.softplus, "u"), spelt))
    return list(rewrite_graph(list(outputs), include=(), custom_rewrite=rewrite))


_STABLE_FORMS = local_log_add_exp, local_log_sum_exp, local_softmax_stabilize, local_expm1

_SHORTCUTS = {
    (pt.log, pt.exp): lambda u: u,
    (pt.log, pt.sigmoid): lambda u: -pt.softplus(-u),
    (pt.log1p, pt.neg, pt.sigmoid): lambda u: -pt.softplus(u),
}


@node_rewriter([pt.log, pt.log1p])  # type: ignore[untyped-decorator]
def _undo_transform(graph: Any, node: Any) -> list[Tensor] | None:
    """PyTensor misses these where a scalar has been broadcast against the data on the way."""
    shuffles: list[DimShuffle] = []
    ops, (inner,) = [node.op], node.inputs
    while tuple(ops) not in _SHORTCUTS:
        if inner.owner is None or len(inner.owner.inputs) != 1:
            return None
        (shuffles if isinstance(inner.owner.op, DimShuffle) else ops).append(inner.owner.op)
        (inner,) = inner.owner.inputs
    result = _SHORTCUTS[tuple(ops)](inner)
    for shuffle in reversed(shuffles):
        result = shuffle(result)
    return [result] if result.type == node.outputs[0].type else None
