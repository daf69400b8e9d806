"""Watches a worker's time and memory from outside, since one step of Prolog can take any amount of either."""

import time
from functools import cached_property

lazy import psutil

from gleaner.errors import InputError
from gleaner.task.settings import Settings

INTERVAL = 0.05  # seconds between checks. Most replies come sooner, and so cost no check

# The task's own text does not count toward the limit. A clause in Prolog's database, with its indexes and atoms,
# takes up to about this many bytes for each byte of its text.
_BYTES_PER_BYTE_OF_TEXT = 30


class LimitError(InputError):
    """The worker passed a limit, and was killed. The message says which, and the caller names the rule."""


class Watch:
    def __init__(self, pid: int, settings: Settings) -> None:
        self._pid = pid
        self._settings = settings
        self._allowed_bytes = settings.memory_in_bytes
        self._next_check = 0.0
        self._call_started: float | None = None  # on the worker's processor clock, which waiting does not advance

    def allow_for_text(self, size: int) -> None:
        self._allowed_bytes += _BYTES_PER_BYTE_OF_TEXT * size

    def begin_request(self) -> None:
        self._next_check = time.monotonic() + INTERVAL
        self.note_progress()

    def note_progress(self) -> None:
        self._call_started = None

    def check(self) -> None:
        """Raise LimitError if the worker has passed a limit."""
        if time.monotonic() < self._next_check:
            return
        self._next_check = time.monotonic() + INTERVAL
        if self._process.memory_info().rss > self._allowed_bytes:
            raise LimitError(f"it took more than {self._settings.memory:,} MB (--set memory=N raises the limit)")
        times = self._process.cpu_times()
        now = times.user + times.system
        if self._call_started is None:
            self._call_started = now
        elif now - self._call_started > self._settings.seconds:
            raise LimitError(f"it ran for more than {self._settings.seconds:,} s (--set seconds=N raises the limit)")

    @cached_property
    def _process(self) -> psutil.Process:
        return psutil.Process(self._pid)
