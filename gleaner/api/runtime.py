"""What a run takes from its process: cores, memory, and a way to warn."""

import os
import warnings
from collections.abc import Callable, Iterable

from gleaner.api.messages import for_python
from gleaner.errors import InputError

CACHE_MEGABYTES = 768  # a larger cache saves proofs on a large task, at the cost of memory

Warn = Callable[[Iterable[object]], None]


class GleanerWarning(UserWarning):
    """Something in a task or a model that its author should know."""


def as_warnings(messages: Iterable[object]) -> None:
    """Issue each message as a Python warning. A message names its own place, so no line of Python is blamed."""
    for message in messages:
        warnings.warn_explicit(for_python(str(message)), GleanerWarning, "gleaner", 0)


def all_cores() -> int:
    """The number of cores that this process may use."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def check_top(top: int | None) -> None:
    if top is not None and top < 1:
        raise InputError(f"--top is {top}, and must be at least 1.")
