"""How an option is declared and checked, and the options that every method takes.

Each family of methods declares its own options in a file beside its learners. Those files import no learner, and so
neither Numba nor SciPy, which lets `--help` start at once.
"""

import math
from dataclasses import Field, dataclass, field, fields
from typing import Any, Self

from gleaner.errors import InputError
from gleaner.task.settings import Settings

_UNLIMITED_CLAUSES = 1 << 60  # the kernels count in 64 bits, so they cannot be given infinity

# Several methods have these options, and `--help` shows one text for each.
SEEDS_HELP = "How many positive examples to search from. Each of them is called a seed."
CLAUSES_HELP = "How many candidate clauses to score for each seed."


def option(default: Any, text: str, *, least: float = 1, most: float = math.inf, choices: tuple[str, ...] = ()) -> Any:
    """A field that users can set, with its help text. `least` and `most` bound a number, and `choices` a name."""
    return field(default=default, metadata={"help": text, "least": least, "most": most, "choices": choices})


def flag(name: str) -> str:
    """An option's name on the command line: `--max-clauses` for `max_clauses`."""
    return "--" + name.replace("_", "-")


def offered(kind: type[Options]) -> list[Field[Any]]:
    """The fields that were declared with `option`."""
    return [declared for declared in fields(kind) if declared.metadata]


@dataclass(frozen=True)
class Options:
    """The options of every method. A model saves its options under the names of these fields."""

    tune: float | None = option(
        None,
        "The share of the training examples to set aside for estimating recall and precision. By default it is 0.2, "
        "and a small task is cross-validated instead.",
        least=0,
        most=0.9,
    )
    random_state: int = option(
        0, "The number that fixes all random choices. The same number gives the same model.", least=0
    )
    budget: int | None = option(None, "The most candidate clauses to score in all while learning one model.")
    max_clauses: int | None = option(
        None,
        "Shorten the model to a weighted sum of at most this many clauses, so that it is easy to read.",
        most=100_000,
    )

    def __post_init__(self) -> None:
        for declared in offered(type(self)):
            value = getattr(self, declared.name)
            _check_choice(declared, value)
            _check_range(declared, value)

    def planned_clauses(self, settings: Settings, positives: int) -> float:
        """The most clauses that one model scores if it has no budget. Progress is measured against it."""
        raise NotImplementedError

    def settled(self, positives: int) -> Self:
        """These options, with the choices made that depend on the task's size.

        They are made once, so that the fits on inner folds, which have fewer positives, choose as the whole does.
        """
        return self

    def split_budget(self, jobs: int, most_per_job: float) -> list[int]:
        """How many clauses each job may score. The list is shorter than `jobs` if the budget leaves some with none."""
        total = int(min(jobs * most_per_job, self.budget or math.inf, _UNLIMITED_CLAUSES))
        per_job, remainder = divmod(total, jobs)
        return [per_job + 1 if job < remainder else per_job for job in range(min(jobs, total))]

    def budget_allows(self, fits: int) -> bool:
        """Whether each of so many fits can score at least one clause."""
        return self.budget is None or self.budget >= fits


def _check_choice(declared: Field[Any], value: Any) -> None:
    choices = declared.metadata["choices"]
    if not choices:
        return
    names = value if isinstance(value, tuple) else (value,)
    for name in names:
        if name not in choices:
            raise InputError(f"{flag(declared.name)} is {name}, and must be one of {', '.join(choices)}.")


def _check_range(declared: Field[Any], value: Any) -> None:
    least = declared.metadata["least"]
    most = declared.metadata["most"]
    is_number = type(value) in (int, float)  # `isinstance` would take a bool for a number
    if not is_number or least <= value <= most:
        return
    allowed = f"at least {least}"
    if most < math.inf:
        allowed += f" and at most {most}"
    raise InputError(f"{flag(declared.name)} is {value}, and must be {allowed}.")
