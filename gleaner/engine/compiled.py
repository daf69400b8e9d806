"""How kernels are compiled, and the few machine instructions that they need.

Kernels release the interpreter's lock and allocate nothing: their callers hand them scratch arrays. That lets us
turn reference counting off, which would otherwise cost more than the work in a kernel that passes arrays on.

The kernels share a few idioms:

- Arithmetic stands in for a branch wherever the processor could not predict the branch. The usual case is the
  *branch-free append*: `result[count] = item` and then `count += keep`, so that an unwanted item is overwritten.
- A small set, of literals or of slots, is the bits of one integer. `members >> item & 1` tests for an item.
- `unsigned(place) < unsigned(size)` tests `0 <= place < size` in one comparison.
- A field that holds one of two kinds of number stores the second kind as `~number`, which is negative.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
import numpy as np
import platformdirs
from llvmlite import ir
from numba.extending import intrinsic
from numpy.typing import NDArray

from gleaner.support.cache import code_digest

Array = NDArray[Any]

_OPTIONS = {"nogil": True, "_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


def _folder(module: str = "") -> Path:
    """Numba notices a change only in a function's own file, so each version of the kernels gets its own folder."""
    version = code_digest("engine", "links/kernels" if module.startswith("gleaner.links") else "search")
    if numba.config.BOUNDSCHECK:
        version += "-checked"
    return Path(numba.config.CACHE_DIR or platformdirs.user_cache_path("gleaner") / "kernels") / version


def is_compiled() -> bool:
    """Whether the cache holds the search's main kernel, which takes the longest to compile."""
    return any(_folder().glob("*/walk.advance*.nbc"))


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """A compiled function that Python calls."""
    # Numba reads this setting as it decorates a function. Other users of Numba get their own folder back.
    previous_folder = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = str(_folder(function.__module__))
    try:
        return numba.njit(cache=True, **_OPTIONS)(function)
    finally:
        numba.config.CACHE_DIR = previous_folder


def inner[Function: Callable[..., Any]](function: Function) -> Function:
    """A compiled function that only kernels call."""
    return numba.njit(no_cpython_wrapper=True, **_OPTIONS)(function)


def inlined[Function: Callable[..., Any]](function: Function) -> Function:
    """A small inner function of a hot loop."""
    return numba.njit(no_cpython_wrapper=True, forceinline=True, **_OPTIONS)(function)


def spliced[Function: Callable[..., Any]](function: Function) -> Function:
    """A step of a kernel. Numba pastes its source into the caller, and never compiles it by itself.

    A call would copy every array of the tuples that it passes, and an `inlined` function is compiled once by itself
    and again in each caller. So this suits a step that has one caller, or that is only a line or two.
    """
    return numba.njit(inline="always")(function)


unsigned: Any = np.uint64  # An unsigned index spares Numba's test for a negative one.
# Numba compiles a function once more for each bare constant that it is called with. These casts prevent that.
signed: Any = np.int64
boolean: Any = np.bool_


@intrinsic
def trailing_zeros(_: Any, word: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.cttz(args[0], context.get_constant(numba.boolean, False))

    return numba.int64(numba.uint64), emit


@intrinsic
def highest_bit(_: Any, word: Any) -> Any:
    """The place of the highest bit that is set, in a number above 0."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        zeros = builder.ctlz(args[0], context.get_constant(numba.boolean, False))
        return builder.sub(context.get_constant(numba.int64, 63), zeros)

    return numba.int64(numba.int64), emit


@intrinsic
def bit_count(_: Any, word: Any) -> Any:
    return numba.int64(numba.uint64), lambda context, builder, signature, args: builder.ctpop(args[0])


LANES = 16  # `among` compares this many values at once, so the arrays that it reads are padded by as many.


@intrinsic
def among(_: Any, values: Any, start: Any, count: Any, wanted: Any) -> Any:
    """Whether `values[start:start + min(count, LANES)]` has the wanted one. It reads LANES values in any case."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        lanes = ir.VectorType(ir.IntType(32), LANES)

        def spread(value: Any) -> Any:
            first = builder.insert_element(lanes(None), value, ir.IntType(32)(0))
            return builder.shuffle_vector(first, first, lanes([0] * LANES))

        address = builder.gep(context.make_array(signature.args[0])(context, builder, args[0]).data, [args[1]])
        loaded = builder.load(builder.bitcast(address, lanes.as_pointer()), align=4, typ=lanes)
        inside = builder.icmp_signed("<", lanes(list(range(LANES))), spread(args[2]))
        equal = builder.and_(builder.icmp_signed("==", loaded, spread(args[3])), inside)
        return builder.icmp_unsigned("!=", builder.bitcast(equal, ir.IntType(LANES)), ir.IntType(LANES)(0))

    return numba.boolean(values, numba.int64, numba.int32, numba.int32), emit


@inlined
def mix(value: int) -> int:
    """Scramble 64 bits, for hashing and for random numbers."""
    bits = unsigned(value)
    bits = (bits ^ (bits >> unsigned(32))) * unsigned(0xD6E8FEB86659FD93)
    bits = (bits ^ (bits >> unsigned(32))) * unsigned(0xD6E8FEB86659FD93)
    return signed(bits ^ (bits >> unsigned(32)))


@inlined
def copy(source: Array, target: Array) -> None:
    """Copy the source to the start of the target. Numba's assignment to a slice may allocate, so it cannot be used."""
    for place in range(len(source)):
        target[place] = source[place]
