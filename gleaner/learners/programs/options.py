"""The options of the method `program`."""

import math
from dataclasses import dataclass, replace
from typing import Self

from gleaner.learners.common_options import Options, option
from gleaner.task.settings import Settings


@dataclass(frozen=True)
class ProgramOptions(Options):
    labels: str = option(
        "auto",
        "With clean, the program must fit every example. With noisy, it has the fewest literals plus errors. "
        "With auto, the search finds out which suits the data.",
        choices=("auto", "clean", "noisy"),
    )
    patience: float = option(
        4.0,
        "How long to go on without finding a better program, in units of work that take about a second. "
        "With inf, only a proof or --time-limit ends the search.",
        least=0,
    )

    def settled(self, positives: int) -> Self:
        """A program has one operating point, so no examples are set aside unless the user asks for that."""
        return replace(self, tune=self.tune or 0.0)

    def planned_clauses(self, settings: Settings, positives: int) -> float:
        """It has no plan. The search ends with a proof, or when its patience runs out."""
        return math.inf
