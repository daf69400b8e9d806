"""The options of the methods `aleph`, `aleph-ensemble` and `weighted`."""

import math
from dataclasses import dataclass
from typing import get_args

from gleaner.errors import InputError
from gleaner.learners.common_options import Options, option
from gleaner.task.settings import ImplementedEvaluation, ImplementedSearch, Settings

# Aleph's own defaults, and the settings of Goadrich's slides on ensembles. The task's own settings come first.
_ALEPH_DEFAULTS = Settings(search="bf", evalfn="coverage", nodes=5000, noise=0, minpos=1, minacc=0)
_SLIDES_DEFAULTS = Settings(search="heuristic", evalfn="laplace", nodes=35_000, noise=math.inf, minpos=2, minacc=0.75)
_SEEDS_PER_CLAUSE = 4  # then a theory of limited size gives up, so that a hopeless task does not search every positive
_MOST_PLANNED_NODES = 1e9  # `nodes` may be infinite, and progress needs a finite plan

_THEORY_SIZE_HELP = "The most clauses in a theory. A theory calls an example positive if any of its clauses matches."
WEIGHTINGS = ("count", "ordered-precision", "ordered-fpr", "average", "precision", "recall", "f1", "diversity")


@dataclass(frozen=True)
class AlephOptions(Options):
    theory_size: int | None = option(None, _THEORY_SIZE_HELP)
    cover_share: float = option(
        1.0, "Stop adding clauses once a theory covers this share of the positives.", least=0, most=1
    )

    def search_settings(self, settings: Settings) -> Settings:
        """The task's settings, with this method's defaults for those that it leaves open."""
        return _checked(settings.filled_from(_ALEPH_DEFAULTS))

    def most_seeds(self, positives: int) -> int:
        """How many seeds one theory may search from."""
        return positives

    def planned_clauses(self, settings: Settings, positives: int) -> float:
        per_seed = min(self.search_settings(settings).nodes or 0, _MOST_PLANNED_NODES)
        return (self.theory_size or positives) * per_seed


@dataclass(frozen=True)
class SlidesOptions(AlephOptions):
    """Theories of a limited size, which are searched as in the slides unless the task says otherwise."""

    def search_settings(self, settings: Settings) -> Settings:
        return _checked(settings.filled_from(_SLIDES_DEFAULTS))

    def most_seeds(self, positives: int) -> int:
        return _SEEDS_PER_CLAUSE * (self.theory_size or positives)


@dataclass(frozen=True)
class EnsembleOptions(SlidesOptions):
    theory_size: int | None = option(5, _THEORY_SIZE_HELP)
    theories: int = option(25, "How many theories to learn. An example's score is how many cover it.", most=100_000)

    def planned_clauses(self, settings: Settings, positives: int) -> float:
        return self.theories * super().planned_clauses(settings, positives)


@dataclass(frozen=True)
class WeightedOptions(SlidesOptions):
    theory_size: int | None = option(100, _THEORY_SIZE_HELP)
    weighting: str = option(
        "precision",
        "How the clauses that match an example make its score. For instance, precision adds up their precisions.",
        choices=WEIGHTINGS,
    )


def _checked(settings: Settings) -> Settings:
    """Refuse a value that is legal in Aleph, but that the covering algorithm here does not implement."""
    for name, kind in (("search", ImplementedSearch), ("evalfn", ImplementedEvaluation)):
        value = getattr(settings, name)
        implemented = get_args(kind)
        if value not in implemented:
            raise InputError(
                f"the setting {name} is {value}, which Gleaner does not implement. Pass --set {name}=NAME with one of "
                f"{', '.join(implemented)}, or use a method that does not read {name}, such as gleaner or boost."
            )
    return settings
