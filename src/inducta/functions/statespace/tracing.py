"""Inline small matrix algebra into Numba loops.

A `@traced` function is ordinary NumPy code. When a loop that calls it is compiled, it runs once
on arrays of `Value`s, which emit one instruction for each operation and none for a product with a
known 0 or 1. So matrices of any order live in registers, Numba has few types to infer, and the
same code serves one problem or `WIDTH` problems side by side in SIMD lanes.

Loops hold vectors and matrices as (nested) tuples; traced functions see them as arrays.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.datamodel import default_manager
from numba.extending import intrinsic, models, register_model

from inducta.functions.statespace.plain import WIDTH, polynomial

_DOUBLE = ir.DoubleType()
_VECTOR = ir.VectorType(_DOUBLE, WIDTH)


class _Lanes(types.Type):
    """Numba's name for `WIDTH` floats in one register."""


_LANES = _Lanes("Lanes")
register_model(_Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _is(value: Any, constant: float) -> bool:
    return not isinstance(value, Value | np.ndarray) and value == constant


class Value:
    """A float, or lanes of floats, that the compiled code will compute."""

    def __init__(self, builder: Any, code: Any) -> None:
        self.builder, self.code = builder, code

    def align(self, *operands: Any) -> list[Any]:
        """The operands as code of one width."""
        wide = any(isinstance(x, Value) and x.code.type == _VECTOR for x in (self, *operands))
        return [_lower(self.builder, x, wide) for x in operands]

    def _emit(self, operation: str, left: Any, right: Any) -> Any:
        if isinstance(left, np.ndarray) or isinstance(right, np.ndarray):
            return NotImplemented
        emit = getattr(self.builder, operation)
        return Value(self.builder, emit(*self.align(left, right), flags=["contract"]))

    def __add__(self, other: Any) -> Any:
        return self if _is(other, 0) else self._emit("fadd", self, other)

    def __mul__(self, other: Any) -> Any:
        return 0 if _is(other, 0) else self if _is(other, 1) else self._emit("fmul", self, other)

    __radd__, __rmul__ = __add__, __mul__

    def __sub__(self, other: Any) -> Any:
        return self if _is(other, 0) else self._emit("fsub", self, other)

    def __rsub__(self, other: Any) -> Any:
        return self._emit("fsub", other, self)

    def __rtruediv__(self, other: Any) -> Any:
        return self._emit("fdiv", other, self)

    def call(self, name: str) -> Value:
        """Apply one of LLVM's functions of one float."""
        kind = self.code.type
        name = f"llvm.{name}.{f'v{WIDTH}' if kind == _VECTOR else ''}f64"
        signature = ir.FunctionType(kind, [kind])
        function = cgutils.get_or_insert_function(self.builder.module, signature, name)
        return Value(self.builder, self.builder.call(function, [self.code]))

    def shift_bits(self, operation: str, plus: int = 0) -> Value:
        """Move the bits by the length of the mantissa, then add an integer to them."""
        whole: Any = ir.IntType(64)
        if self.code.type == _VECTOR:
            whole = ir.VectorType(whole, WIDTH)
        builder = self.builder
        bits = getattr(builder, operation)(builder.bitcast(self.code, whole), whole(52))
        return Value(builder, builder.bitcast(builder.add(bits, whole(plus)), self.code.type))


def if_less(left: Any, right: Any, then: Any, otherwise: Any) -> Any:
    """`then if left < right else otherwise`, without a branch. NaN is less than nothing."""
    traced = next((x for x in (left, right) if isinstance(x, Value)), None)
    if traced is None:
        return then if left < right else otherwise
    a, b, yes, no = traced.align(left, right, then, otherwise)
    builder = traced.builder
    return Value(builder, builder.select(builder.fcmp_ordered("<", a, b), yes, no))


def sqrt(x: Value) -> Value:
    """The square root."""
    return x.call("sqrt")


def _power_of_two(exponent: Value) -> Value:
    return (exponent + (2.0**52 + 1023)).shift_bits("shl")


def exp(x: Value) -> Value:
    """eˣ for |x| < 700. The C library's would take the lanes one at a time."""
    exponent = (x * (1 / math.log(2))).call("rint")
    rest = x - exponent * 0.6931471803691238 - exponent * 1.9082149292705877e-10  # ln 2, in parts
    return polynomial(rest, [1 / math.factorial(k) for k in range(14)]) * _power_of_two(exponent)


def frexp(x: Value) -> tuple[Value, Value]:
    """The mantissa in [1, 2) and the binary exponent of a positive number."""
    exponent = x.shift_bits("lshr", plus=0x433 << 52) - (2.0**52 + 1023)
    return x * _power_of_two(0 - exponent), exponent


def _lift(builder: Any, code: Any) -> Any:
    if code.type in (_DOUBLE, _VECTOR):
        return Value(builder, code)
    items = [_lift(builder, item) for item in cgutils.unpack_tuple(builder, code, len(code.type))]
    return np.array(items, dtype=object) if isinstance(code.type, ir.ArrayType) else tuple(items)


def _lower(builder: Any, value: Any, wide: bool) -> Any:
    if isinstance(value, tuple | list | np.ndarray):
        items = [_lower(builder, item, wide) for item in value]
        same = all(item.type == items[0].type for item in items)
        return (cgutils.pack_array if same else cgutils.pack_struct)(builder, items)
    code = value.code if isinstance(value, Value) else _DOUBLE(float(value))
    if wide and code.type == _DOUBLE:
        first = builder.insert_element(_VECTOR(None), code, ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), WIDTH)(None))
    return code


def _kind(code_type: Any) -> Any:
    if code_type in (_DOUBLE, _VECTOR):
        return types.float64 if code_type == _DOUBLE else _LANES
    return types.BaseTuple.from_types([_kind(item) for item in code_type.elements])


def _leaves(kind: Any) -> list[Any]:
    if isinstance(kind, types.BaseTuple):
        return [leaf for item in kind for leaf in _leaves(item)]
    return [kind]


def traced(function: Callable[..., Any]) -> Any:
    """Make `function` callable from Numba. If any argument has lanes, so has every result."""

    def define(context: Any, *arguments: Any) -> Any:
        packed = types.StarArgTuple.from_types(arguments)
        wide = _LANES in _leaves(packed)

        def generate(_: Any, builder: Any, __: Any, codes: Any) -> Any:
            items = cgutils.unpack_tuple(builder, codes[0], len(arguments))
            return _lower(builder, function(*(_lift(builder, item) for item in items)), wide)

        # A rehearsal in a module that is thrown away gives the type of the result.
        signature = ir.FunctionType(_DOUBLE, [default_manager[packed].get_value_type()])
        rehearsal = ir.Function(ir.Module(), signature, "rehearsal")
        result = generate(None, ir.IRBuilder(rehearsal.append_basic_block()), None, rehearsal.args)
        return _kind(result.type)(packed), generate

    return intrinsic(define)


def _address(context: Any, builder: Any, signature: Any, codes: Any, kind: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, codes[0]).data
    # Numba may still hand out a typed pointer, which llvmlite's casts take for an opaque one and
    # leave as it is. A choice has the type of its first option, and compiles to nothing.
    pointer = builder.select(cgutils.false_bit, ir.PointerType()(None), data)
    return builder.gep(pointer, [codes[1]], source_etype=context.get_value_type(kind))


@intrinsic
def floats_in(context: Any, value: Any) -> Any:
    """How many floats `store` writes for a value like this one."""
    count = sum(WIDTH if leaf == _LANES else 1 for leaf in _leaves(value))
    return types.intp(value), lambda context, *_: context.get_constant(types.intp, count)


@intrinsic
def store(context: Any, array: Any, index: Any, value: Any) -> Any:
    """Write record `index` of a contiguous float array that holds records like `value`."""

    def generate(context: Any, builder: Any, signature: Any, codes: Any) -> None:
        builder.store(codes[2], _address(context, builder, signature, codes, value), align=8)

    return types.void(array, types.intp, value), generate


@intrinsic
def load(context: Any, array: Any, index: Any, like: Any) -> Any:
    """Read what `store` wrote."""

    def generate(context: Any, builder: Any, signature: Any, codes: Any) -> Any:
        pointer = _address(context, builder, signature, codes, like)
        return builder.load(pointer, align=8, typ=context.get_value_type(like))

    return like(array, types.intp, like), generate


@intrinsic
def gather(context: Any, array: Any, start: Any, stride: Any) -> Any:
    """Lanes of a contiguous array's values, `stride` apart."""

    def generate(context: Any, builder: Any, signature: Any, codes: Any) -> Any:
        lanes, pointer = _VECTOR(None), _address(context, builder, signature, codes, types.float64)
        for lane in range(WIDTH):
            value = builder.load(pointer, typ=_DOUBLE)
            lanes = builder.insert_element(lanes, value, ir.IntType(32)(lane))
            pointer = builder.gep(pointer, [codes[2]], source_etype=_DOUBLE)
        return lanes

    return _LANES(array, types.intp, types.intp), generate


@intrinsic
def zero_lanes(context: Any) -> Any:
    """Lanes of zeros."""
    return _LANES(), lambda *_: _VECTOR(None)
