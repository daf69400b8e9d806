"""What a run takes of its process: cores, memory, and a way to warn."""

import gc
import os
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

CACHE_MEGABYTES = 768

Warn = Callable[[Iterable[object]], None]


class GleanerWarning(UserWarning):
    """Something in a task or a model that its author should know."""


def as_warnings(messages: Iterable[object]) -> None:
    for message in messages:
        warnings.warn_explicit(str(message), GleanerWarning, "gleaner", 0)  # the message has its own place


def all_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def tuned_interpreter() -> Iterator[None]:
    interval, thresholds = sys.getswitchinterval(), gc.get_threshold()
    sys.setswitchinterval(2e-4)  # a thread that is back from a kernel should not wait 5 ms for its next call
    gc.set_threshold(100_000)  # or the collector would walk millions of symbols again and again
    try:
        yield
    finally:
        sys.setswitchinterval(interval)
        gc.set_threshold(*thresholds)
