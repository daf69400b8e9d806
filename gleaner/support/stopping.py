"""Stopping early: at a time limit, or when the user asks."""

import math
import time
from dataclasses import dataclass


class StoppedError(Exception):
    """The work was stopped before there was anything to keep."""


@dataclass
class Stop:
    deadline: float = math.inf  # on the monotonic clock
    interrupted: bool = False

    @classmethod
    def after(cls, seconds: float | None) -> "Stop":
        return cls() if seconds is None else cls(time.monotonic() + seconds)

    @property
    def seconds_left(self) -> float:
        return 0 if self.interrupted else max(self.deadline - time.monotonic(), 0)
