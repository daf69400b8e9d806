"""The methods and their options. This file imports no learner, so that the command line starts at once."""

import math
from dataclasses import Field, dataclass, field, fields, replace
from typing import Any, Self, get_args

from gleaner.errors import InputError
from gleaner.task.settings import ImplementedEvaluation, ImplementedSearch, Settings

_SEEDS = "Positive examples to search from."
_CLAUSES = "Clauses to score per seed."
LEAST_POSITIVES_TO_SELECT = 200


def option(default: Any, text: str, *, least: float = 1, most: float = math.inf, choices: tuple[str, ...] = ()) -> Any:
    return field(default=default, metadata={"help": text, "least": least, "most": most, "choices": choices})


@dataclass(frozen=True)
class Options:
    """What every method takes."""

    tune: float | None = option(
        None,
        "Share of the examples set aside to estimate recall and precision. By default 0.2, or inner folds if small.",
        least=0,
        most=0.9,
    )
    random_state: int = option(0, "Seed of all random choices.", least=0)
    budget: int | None = option(None, "The most clauses to score per model, in all.")
    max_clauses: int | None = option(None, "Keep the best weighted sum of at most this many clauses.", most=100_000)

    def planned_clauses(self, settings: Settings, positives: int) -> float:
        """The most clauses that one model scores, if it has no budget."""
        raise NotImplementedError

    def settled(self, positives: int) -> Self:
        """With the choices made that depend on the task's size, so that all the fits of one model make the same."""
        return self

    def shares(self, jobs: int, each: float) -> list[int]:
        """The clauses that each of several jobs may score. Those that the budget leaves none are dropped."""
        total = int(min(jobs * each, self.budget or math.inf, 1 << 60))
        return [total // jobs + (job < total % jobs) for job in range(min(jobs, total))]

    def __post_init__(self) -> None:
        for known in offered(type(self)):
            value, limits = getattr(self, known.name), known.metadata
            if limits["choices"] and not set(value if isinstance(value, tuple) else [value]) <= set(limits["choices"]):
                raise InputError(f"{flag(known.name)} is {value}, and must be one of {', '.join(limits['choices'])}.")
            if type(value) in (int, float) and not limits["least"] <= value <= limits["most"]:
                allowed = f"at least {limits['least']}" + (
                    f" and at most {limits['most']}" * (limits["most"] < math.inf)
                )
                raise InputError(f"{flag(known.name)} is {value}, and must be {allowed}.")


@dataclass(frozen=True)
class GleanerOptions(Options):
    seeds: int = option(300, _SEEDS, most=100_000)
    clauses: int = option(8000, _CLAUSES, most=10**9)
    bins: int = option(10, "Ranges of recall or of precision, each with a theory of its own.", most=1000)
    combine: str = option(
        "auto",
        f"Select one theory from the bins' clauses, try every L of every bin, or one L per bin. "
        f"auto selects from {LEAST_POSITIVES_TO_SELECT} positives on, and is otherwise all.",
        choices=("auto", "select", "all", "per-bin"),
    )
    min_positives: int = option(6, "Keep no clause that covers fewer positives, or a tenth of all if that is less.")
    agreement: float | None = option(
        None,
        "Multiply scores by this power of the share of clauses that match. By default it grows with the skew.",
        least=0,
    )
    bin_by: str = option("both", "What the bins divide.", choices=("recall", "precision", "both"))
    save_per_jump: bool = option(False, "Keep the best clause per bin for every jump, not only for every seed.")
    negative_seeds: bool = option(False, "Also search breadth-first for clauses that fail on sampled negatives.")
    heuristic: str = option(
        "precise",
        "What guides the search: recall times a power of precision, or times precision, or the gain in AURPC.",
        choices=("precise", "precision-recall", "aurpc"),
    )

    def planned_clauses(self, settings: Settings, positives: int) -> float:
        return self.seeds * self.clauses

    def settled(self, positives: int) -> Self:
        chosen = "select" if positives >= LEAST_POSITIVES_TO_SELECT else "all"
        return replace(self, combine=chosen) if self.combine == "auto" else self


TRIES_PER_CLAUSE = 4  # seeds, after which a theory of limited size gives up
ALEPH_DEFAULTS = Settings(search="bf", evalfn="coverage", nodes=5000, noise=0, minpos=1, minacc=0)
SLIDES_DEFAULTS = Settings(search="heuristic", evalfn="laplace", nodes=35_000, noise=math.inf, minpos=2, minacc=0.75)
_THEORY_SIZE = "The most clauses in a theory."


def _implemented(settings: Settings) -> Settings:
    """Refuse a value that is legal in Aleph and that our theories cannot follow."""
    for name, kind in (("search", ImplementedSearch), ("evalfn", ImplementedEvaluation)):
        if (value := getattr(settings, name)) not in get_args(kind):
            raise InputError(
                f"the setting {name} is {value}, which Gleaner does not implement. Pass --set {name}=NAME with one of "
                f"{', '.join(get_args(kind))}, or use a method that does not read {name}, such as gleaner or boost."
            )
    return settings


@dataclass(frozen=True)
class AlephOptions(Options):
    theory_size: int | None = option(None, _THEORY_SIZE)
    cover_share: float = option(1.0, "Stop once a theory covers this share of the positives.", least=0, most=1)

    def search_settings(self, settings: Settings) -> Settings:
        return _implemented(settings.filled_from(ALEPH_DEFAULTS))

    def tries(self, positives: int) -> int:
        return positives

    def planned_clauses(self, settings: Settings, positives: int) -> float:
        return (self.theory_size or positives) * min(self.search_settings(settings).nodes or 0, 1e9)


@dataclass(frozen=True)
class SlidesOptions(AlephOptions):
    """Theories of a fixed size, searched as in the slides unless the task says otherwise."""

    def search_settings(self, settings: Settings) -> Settings:
        return _implemented(settings.filled_from(SLIDES_DEFAULTS))

    def tries(self, positives: int) -> int:
        return TRIES_PER_CLAUSE * (self.theory_size or positives)


@dataclass(frozen=True)
class EnsembleOptions(SlidesOptions):
    theory_size: int | None = option(5, _THEORY_SIZE)
    theories: int = option(25, "Theories that vote.", most=100_000)

    def planned_clauses(self, settings: Settings, positives: int) -> float:
        return self.theories * super().planned_clauses(settings, positives)


WEIGHTINGS = ("count", "ordered-precision", "ordered-fpr", "average", "precision", "recall", "f1", "diversity")


@dataclass(frozen=True)
class WeightedOptions(SlidesOptions):
    theory_size: int | None = option(100, _THEORY_SIZE)
    weighting: str = option("precision", "How the matching clauses make a score.", choices=WEIGHTINGS)


@dataclass(frozen=True)
class RankBoostOptions(Options):
    seeds: int = option(200, _SEEDS, most=100_000)
    clauses: int = option(2000, _CLAUSES, most=10**9)

    def planned_clauses(self, settings: Settings, positives: int) -> float:
        return self.seeds * self.clauses


@dataclass(frozen=True)
class BoostOptions(Options):
    seeds: int = option(4000, _SEEDS, most=100_000)
    rounds: int = option(2000, "The most trees to grow. Tuning examples or inner folds stop it earlier.", most=10**6)
    shrinkage: float = option(0.1, "The share of each step that is taken.", least=0.001, most=1)
    leaves: int = option(48, "The most leaves of a tree. Each leaf after the first is a clause.", least=2, most=1024)

    def planned_clauses(self, settings: Settings, positives: int) -> float:
        return min(self.rounds * self.leaves, 10 * positives)


@dataclass(frozen=True)
class ForestOptions(Options):
    seeds: int = option(4000, _SEEDS, most=100_000)
    trees: int = option(100, "Trees in the forest.", most=10_000)

    def planned_clauses(self, settings: Settings, positives: int) -> float:
        return positives


BASES = ("gleaner", "aleph", "aleph-ensemble", "weighted", "rankboost", "boost", "forest")


@dataclass(frozen=True)
class WrapperOptions(Options):
    """A method around others. `inner` has their options, by method."""

    base: tuple[str, ...] = option(("gleaner",), "A method to build on.", choices=BASES)
    inner: dict[str, Options] = field(default_factory=dict)

    def settled(self, positives: int) -> Self:
        inner = {method: (self.inner.get(method) or METHODS[method]()).settled(positives) for method in self.base}
        return replace(self, inner=inner)

    def of_base(self, method: str, fits: int) -> Options:
        """A base's options, for one of so many fits in all."""
        inner = self.inner.get(method) or METHODS[method]()
        budget = self.budget and max(self.budget // fits, 1)
        return replace(inner, tune=self.tune, budget=budget, max_clauses=None, random_state=self.random_state)


@dataclass(frozen=True)
class OneBaseOptions(WrapperOptions):
    def __post_init__(self) -> None:
        super().__post_init__()
        if len(self.base) != 1:
            raise InputError("only --method stack takes more than one --base.")

    @property
    def fits(self) -> int:
        """The most times that the base is fitted."""
        raise NotImplementedError

    def planned_clauses(self, settings: Settings, positives: int) -> float:
        return self.fits * self.of_base(self.base[0], self.fits).planned_clauses(settings, positives)


@dataclass(frozen=True)
class MembersOptions(OneBaseOptions):
    members: int = option(5, "Models to average.", least=2, most=1000)

    @property
    def fits(self) -> int:
        return self.members


@dataclass(frozen=True)
class CotrainOptions(OneBaseOptions):
    view: tuple[str, ...] = option((), "Predicates, with commas between them. Give it twice, or not at all.")
    exchanges: int = option(3, "The most rounds in which the views label examples for each other.", most=100)

    def __post_init__(self) -> None:
        super().__post_init__()
        if len(self.view) not in (0, 2):
            raise InputError("co-training has two views. Give --view twice, or not at all.")

    @property
    def fits(self) -> int:
        return 6 * self.exchanges + 2 + (0 if self.base == ("boost",) else self.exchanges + 3)

    def settled(self, positives: int) -> Self:
        # With few positives, a fit to the guesses has many more than one without, and chooses for itself.
        return self if positives < LEAST_POSITIVES_TO_SELECT else super().settled(positives)


@dataclass(frozen=True)
class EmOptions(OneBaseOptions):
    @property
    def fits(self) -> int:
        return 2


@dataclass(frozen=True)
class StackOptions(WrapperOptions):
    base: tuple[str, ...] = option(("gleaner", "boost", "forest"), "A method to build on.", choices=BASES)
    auxiliary: str = option(
        "all", "What the stack sees beside the scores.", choices=("all", "instance", "provenance", "none")
    )

    def planned_clauses(self, settings: Settings, positives: int) -> float:
        return 4 * sum(self.of_base(base, 1).planned_clauses(settings, positives) for base in self.base)


# A method's learner is the function `learn` in the module of its name.
METHODS: dict[str, type[Options]] = {
    "gleaner": GleanerOptions,
    "aleph": AlephOptions,
    "aleph-ensemble": EnsembleOptions,
    "weighted": WeightedOptions,
    "rankboost": RankBoostOptions,
    "boost": BoostOptions,
    "forest": ForestOptions,
    "bagging": MembersOptions,
    "committee": MembersOptions,
    "stack": StackOptions,
    "cotrain": CotrainOptions,
    "em": EmOptions,
}


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def offered(kind: type[Options]) -> list[Field[Any]]:
    """The options that users set."""
    return [known for known in fields(kind) if known.metadata]
