"""The options of the methods `bagging`, `committee` and `stack`."""

from dataclasses import dataclass

from gleaner.learners.common_options import option
from gleaner.learners.wrapping import BASE_HELP, BASES, OneBaseOptions, WrapperOptions
from gleaner.task.settings import Settings

_MOST_FITS_PER_STACKED_BASE = 4  # one on all the examples, and one for each of three inner folds


@dataclass(frozen=True)
class MembersOptions(OneBaseOptions):
    members: int = option(5, "How many models of the base method to learn and average.", least=2, most=1000)

    @property
    def fits(self) -> int:
        return self.members


@dataclass(frozen=True)
class StackOptions(WrapperOptions):
    base: tuple[str, ...] = option(("gleaner", "boost", "forest"), BASE_HELP, choices=BASES)
    auxiliary: str = option(
        "all",
        "Which features the stack uses beside the scores that it combines. instance features describe the example. "
        "provenance features say whether the combined systems rely on the same evidence.",
        choices=("all", "instance", "provenance", "none"),
    )

    def planned_clauses(self, settings: Settings, positives: int) -> float:
        one_fit_of_each = sum(self.inner[base].planned_clauses(settings, positives) for base in self.base)
        return _MOST_FITS_PER_STACKED_BASE * one_fit_of_each
