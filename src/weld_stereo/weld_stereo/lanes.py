"""Arithmetic on 32 bytes at once, for compiled loops. LLVM turns each step into AVX2, SSE or NEON.

Left to itself, the compiler widens bytes before it adds them, and spends more on starting a short loop than in it.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core.cgutils import get_or_insert_function
from numba.extending import intrinsic, models, register_model

WIDTH = 32
_BYTES = ir.VectorType(ir.IntType(8), WIDTH)


class Lanes(types.Type):
    def __init__(self) -> None:
        super().__init__(name="Lanes")


@register_model(Lanes)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Lanes) -> None:
        super().__init__(manager, kind, _BYTES)


_LANES = Lanes()


def _call(builder: Any, name: str, result: Any, *values: Any) -> Any:
    kind = ir.FunctionType(result, [value.type for value in values])
    return builder.call(get_or_insert_function(builder.module, kind, f"llvm.{name}"), values)


def _of_one(result: Any, taken: Any, emit: Callable[..., Any]) -> Any:
    return intrinsic(lambda _, a: (result(taken), lambda _, builder, __, values: emit(builder, *values)))


def _of_two(emit: Callable[..., Any], result: Any = _LANES) -> Any:
    return intrinsic(lambda _, a, b: (result(a, b), lambda _, builder, __, values: emit(builder, *values)))


def _named(name: str) -> Any:
    return _of_two(lambda builder, a, b: _call(builder, f"{name}.v32i8", _BYTES, a, b))


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, values[0]).data
    return builder.bitcast(builder.gep(data, [values[1]]), _BYTES.as_pointer())


@intrinsic
def load(_: Any, array: Any, at: Any) -> Any:
    """From a contiguous array of bytes, by a flat index that is not checked."""
    return _LANES(array, types.intp), lambda *call: call[1].load(_address(*call), align=1)


@intrinsic
def store(_: Any, array: Any, at: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, signature, values), align=1)

    return types.void(array, types.intp, value), emit


def _fill(builder: Any, value: Any) -> Any:
    one = builder.insert_element(_BYTES(None), value, ir.IntType(32)(0))
    return builder.shuffle_vector(one, one, ir.VectorType(ir.IntType(32), WIDTH)(None))


def _first_equal(builder: Any, a: Any, b: Any) -> Any:
    flags = builder.bitcast(builder.icmp_unsigned("==", a, b), ir.IntType(WIDTH))
    return builder.cttz(flags, ir.IntType(1)(0))


fill = _of_one(_LANES, types.uint8, _fill)
bit_count = _of_one(_LANES, _LANES, lambda builder, a: _call(builder, "ctpop.v32i8", _BYTES, a))
half = _of_one(_LANES, _LANES, lambda builder, a: builder.lshr(a, _BYTES([1] * WIDTH)))
least = _of_one(types.uint8, _LANES, lambda builder, a: _call(builder, "vector.reduce.umin.v32i8", ir.IntType(8), a))
#: These two stop at 255 and at 0.
add, subtract = _named("uadd.sat"), _named("usub.sat")
smaller, larger = _named("umin"), _named("umax")
either, both, differ = (_of_two(getattr(ir.IRBuilder, name)) for name in ("or_", "and_", "xor"))
#: 255 where the first is under the second, and else 0.
under = _of_two(lambda builder, a, b: builder.sext(builder.icmp_unsigned("<", a, b), _BYTES))
#: WIDTH if none is.
first_equal = _of_two(_first_equal, types.int32)
