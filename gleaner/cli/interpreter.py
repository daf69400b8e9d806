"""Settings of the Python interpreter that suit a search. They affect the whole process, so only commands use them."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager

_SWITCH_SECONDS = 2e-4  # by default, a thread that returns from a kernel may wait 5 ms to make its next call
_ALLOCATIONS_PER_COLLECTION = 100_000  # by default, the collector would walk millions of symbols again and again


@contextmanager
def tuned_interpreter() -> Iterator[None]:
    interval, thresholds = sys.getswitchinterval(), gc.get_threshold()
    sys.setswitchinterval(_SWITCH_SECONDS)
    gc.set_threshold(_ALLOCATIONS_PER_COLLECTION)
    try:
        yield
    finally:
        sys.setswitchinterval(interval)
        gc.set_threshold(*thresholds)
