"""Signals that end a command by raising an exception.

A compiled module turns an exception that is raised while it is imported into an ImportError, with a traceback. So a
signal that arrives during an import is put off until the import is done.
"""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

lazy from gleaner.support.stopping import Stop

INTERRUPTED = 130  # the exit status after Ctrl-C
_RETRY_SECONDS = 0.02  # too short for anyone to notice
_SHORTEST_TIMER, _LONGEST_TIMER = 1e-3, 1e8  # a timer of 0 seconds is switched off, and an infinite one is refused


def interrupt(number: int, frame: FrameType | None) -> None:
    """The handler of Ctrl-C."""
    if not _is_importing(frame):
        raise KeyboardInterrupt
    threading.Timer(_RETRY_SECONDS, signal.pthread_kill, (threading.get_ident(), number)).start()


@contextmanager
def stopping_on_interrupt(stop: Stop) -> Iterator[None]:
    """Within the block, Ctrl-C asks the work to hand in what it has."""

    def ask_to_stop(*_: object) -> None:
        stop.interrupted = True
        signal.signal(signal.SIGINT, interrupt)  # a second Ctrl-C does not wait

    earlier_handler = signal.signal(signal.SIGINT, ask_to_stop)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, earlier_handler)


@contextmanager
def raising_after(seconds: float, error: type[Exception]) -> Iterator[None]:
    """End the block with an error if it takes longer than this."""

    def give_up(number: int, frame: FrameType | None) -> None:
        if not _is_importing(frame):
            signal.setitimer(signal.ITIMER_REAL, 0)
            raise error

    earlier_handler = signal.signal(signal.SIGALRM, give_up)
    try:
        signal.setitimer(signal.ITIMER_REAL, min(max(seconds, _SHORTEST_TIMER), _LONGEST_TIMER), _RETRY_SECONDS)
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, earlier_handler)


def _is_importing(frame: FrameType | None) -> bool:
    while frame is not None:
        if frame.f_code.co_filename.startswith("<frozen importlib"):
            return True
        frame = frame.f_back
    return False
