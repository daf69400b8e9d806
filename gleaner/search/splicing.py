"""Lets a long kernel be written as named steps, at no cost when it runs."""

import numba

from gleaner.engine.compiled import Function


def spliced(function: Function) -> Function:
    """A step of a kernel. Numba pastes its source into the caller, and never compiles it by itself.

    A call would copy every array of the tuples that it passes, and an `inlined` function is compiled once by itself
    and again in each caller. So this suits a step that has one caller, or that is only a line or two.
    """
    return numba.njit(inline="always")(function)
