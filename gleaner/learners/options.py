"""The methods and their options. This file imports no learner, so that the command line starts at once."""

import math
from dataclasses import dataclass, field, fields
from typing import Any

from gleaner.errors import InputError


def option(default: Any, text: str, *, least: float = 1, most: float = math.inf, choices: tuple[str, ...] = ()) -> Any:
    return field(default=default, metadata={"help": text, "least": least, "most": most, "choices": choices})


@dataclass(frozen=True)
class Options:
    """What every method takes."""

    tune: float | None = option(
        None, "Share of the examples set aside to estimate recall and precision.", least=0, most=0.9
    )
    random_state: int = option(0, "Seed of all random choices.", least=0)

    @property
    def planned_clauses(self) -> int:
        """The most clauses that one model scores."""
        raise NotImplementedError

    def __post_init__(self) -> None:
        for known in fields(self):
            value, limits = getattr(self, known.name), known.metadata
            if limits["choices"] and value not in limits["choices"]:
                raise InputError(f"{flag(known.name)} is {value}, and must be one of {', '.join(limits['choices'])}.")
            if type(value) in (int, float) and not limits["least"] <= value <= limits["most"]:
                allowed = f"at least {limits['least']}" + (
                    f" and at most {limits['most']}" * (limits["most"] < math.inf)
                )
                raise InputError(f"{flag(known.name)} is {value}, and must be {allowed}.")


@dataclass(frozen=True)
class GleanerOptions(Options):
    seeds: int = option(100, "Positive examples to search from.", most=100_000)
    clauses: int = option(25_000, "Clauses to score per seed.", most=10**9)
    bins: int = option(20, "Ranges of recall, each with a theory of its own.", most=1000)
    combine: str = option("all", "Try every L of every bin, or one L per bin.", choices=("all", "per-bin"))
    min_positives: int = option(6, "Keep no clause that covers fewer positives, or a tenth of all if that is less.")
    break_ties: bool = option(True, "Rank examples of equal precision by how many clauses they match.")

    @property
    def planned_clauses(self) -> int:
        return self.seeds * self.clauses


# A method's learner is the function `learn` in the module of its name.
METHODS: dict[str, type[Options]] = {
    "gleaner": GleanerOptions,
}


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def options_for(methods: list[str], given: dict[str, Any]) -> dict[str, Options]:
    """Each method's options. Every given option must belong to at least one of the methods."""
    names = {method: {known.name for known in fields(kind)} for method, kind in METHODS.items()}
    for name in given:
        owners = [method for method in METHODS if name in names[method]]
        if not set(owners) & set(methods):
            raise InputError(
                f"{flag(name)} is not an option of {' or '.join(methods)}. It belongs to {', '.join(owners)}."
            )
    return {method: METHODS[method](**{n: v for n, v in given.items() if n in names[method]}) for method in methods}
