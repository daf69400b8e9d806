"""Stopping early: at a time limit, or when the user asks."""

import math
import time
from dataclasses import dataclass


class StoppedError(Exception):
    """The work was stopped before there was anything to keep."""


@dataclass
class Stop:
    """When to stop. The work asks it from time to time, and hands in what it has when no time is left."""

    deadline: float = math.inf  # on the monotonic clock
    interrupted: bool = False

    @classmethod
    def after(cls, seconds: float | None) -> Stop:
        return cls() if seconds is None else cls(time.monotonic() + seconds)

    @property
    def seconds_left(self) -> float:
        if self.interrupted:
            return 0
        return max(self.deadline - time.monotonic(), 0)
