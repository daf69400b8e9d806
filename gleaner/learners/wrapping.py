"""What the wrappers share. A wrapper, such as `bagging`, is a method that builds on other methods, its bases."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Self

from gleaner.errors import InputError
from gleaner.learners.common_options import Options, option
from gleaner.task.settings import Settings
lazy from gleaner.learners.fit import Fit
lazy from gleaner.search.job import Runner
lazy from gleaner.search.problem import Problem

# Learns a model by the method of the given name. A wrapper is handed this, so it need not import the table of methods.
LearnBase = Callable[[str, "Problem", Options, "Runner"], "Fit"]

BASES = ("gleaner", "aleph", "aleph-ensemble", "weighted", "rankboost", "boost", "forest")  # what --base may name
BASE_HELP = "The method whose models this method builds on. For stack, give it once for each method to combine."


@dataclass(frozen=True)
class WrapperOptions(Options):
    base: tuple[str, ...] = option(("gleaner",), BASE_HELP, choices=BASES)
    inner: dict[str, Options] = field(default_factory=dict)  # each base's options, which `choices.py` fills in

    def settled(self, positives: int) -> Self:
        return replace(self, inner={base: self.inner[base].settled(positives) for base in self.base})

    def for_one_fit(self, base_options: Options, fits: int) -> Options:
        """A base's options for one of so many fits, which share the wrapper's budget equally."""
        budget = None if self.budget is None else max(self.budget // fits, 1)
        return replace(base_options, tune=self.tune, budget=budget, max_clauses=None, random_state=self.random_state)


@dataclass(frozen=True)
class OneBaseOptions(WrapperOptions):
    def __post_init__(self) -> None:
        super().__post_init__()
        if len(self.base) != 1:
            raise InputError("only the method stack takes more than one --base.")

    @property
    def base_method(self) -> str:
        return self.base[0]

    @property
    def fits(self) -> int:
        """The most models that the wrapper learns on the way to its own."""
        raise NotImplementedError

    def base_options(self, fits: int) -> Options:
        return self.for_one_fit(self.inner[self.base_method], fits)

    def planned_clauses(self, settings: Settings, positives: int) -> float:
        return self.fits * self.base_options(self.fits).planned_clauses(settings, positives)
