"""Call a Numba function by its address. Code that does so is compiled once, for any function."""

from typing import Any

from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

DOUBLES, INTEGERS = types.CPointer(types.float64), types.CPointer(types.int64)

FLAT = types.UniTuple(types.float64[:], 1)(types.float64[::1], types.float64[::1], types.int64[::1])
"""(a point, real data, integer data) → one vector, in a tuple as PyTensor returns it."""
KERNEL = types.none(DOUBLES, INTEGERS, types.int64)


def address_of(function: Any) -> int:
    (compiled,) = function.overloads.values()
    return int(compiled.library.get_pointer_to_function(compiled.fndesc.llvm_func_name))


def _caller(wanted: Any) -> Any:
    def call(_: Any, address: Any, first: Any, second: Any, third: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            convention, kinds = context.call_conv, (wanted.return_type, wanted.args)
            function = builder.inttoptr(
                values[0], convention.get_function_type(*kinds).as_pointer()
            )
            status, result = convention.call_function(builder, function, *kinds, values[1:])
            with cgutils.if_unlikely(builder, status.is_error):
                convention.return_status_propagate(builder, status)
            return result

        return wanted.return_type(address, *wanted.args), generate

    return intrinsic(call)


call_flat, call_kernel = _caller(FLAT), _caller(KERNEL)


@intrinsic  # type: ignore[untyped-decorator]
def pointer(_: Any, address: Any, kind: Any) -> Any:
    """An integer as a pointer to numbers of this kind."""
    result = types.CPointer(kind.instance_type)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.inttoptr(values[0], context.get_value_type(result))

    return result(address, kind), generate
