"""The options of the methods `rankboost`, `boost` and `forest`."""

from dataclasses import dataclass

from gleaner.learners.common_options import CLAUSES_HELP, SEEDS_HELP, Options, option
from gleaner.task.settings import Settings

_PLANNED_CLAUSES_PER_POSITIVE = 10  # a rough guess at where early stopping ends


@dataclass(frozen=True)
class RankBoostOptions(Options):
    seeds: int = option(200, SEEDS_HELP, most=100_000)
    clauses: int = option(2000, CLAUSES_HELP, most=10**9)

    def planned_clauses(self, settings: Settings, positives: int) -> float:
        return self.seeds * self.clauses


@dataclass(frozen=True)
class BoostOptions(Options):
    seeds: int = option(4000, SEEDS_HELP, most=100_000)
    rounds: int = option(
        2000, "The most rounds of boosting, each of which adds a tree. Early stopping may end it sooner.", most=10**6
    )
    shrinkage: float = option(
        0.1, "The learning rate. A lower rate takes smaller steps, and needs more rounds.", least=0.001, most=1
    )
    leaves: int = option(
        48, "The most leaves of a tree. Each leaf after the first adds a clause to the model.", least=2, most=1024
    )

    def planned_clauses(self, settings: Settings, positives: int) -> float:
        return min(self.rounds * self.leaves, _PLANNED_CLAUSES_PER_POSITIVE * positives)


@dataclass(frozen=True)
class FixedRoundsOptions(BoostOptions):
    """All the `rounds` are run, since early stopping has chosen them already."""


@dataclass(frozen=True)
class ForestOptions(Options):
    seeds: int = option(4000, SEEDS_HELP, most=100_000)
    trees: int = option(100, "How many trees the random forest has.", most=10_000)

    def planned_clauses(self, settings: Settings, positives: int) -> float:
        return positives
