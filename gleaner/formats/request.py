"""What a reader is asked for."""

from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

from gleaner.errors import InputError, suggestion
from gleaner.logic.atoms import bare
from gleaner.logic.terms import Compound, Predicate
from gleaner.tables.schema import Schema
from gleaner.task.settings import Settings

_MOST_TARGETS_LISTED = 30  # a graph may have thousands of relations


@dataclass(frozen=True)
class TableOptions:
    """What the user says about a task that is made of tables."""

    examples: str | None = None  # the file of a table that lies outside the database
    label: str | None = None  # a column, or a condition on some
    ignore: tuple[str, ...] = ()  # each is TABLE or TABLE.COLUMN
    schema: str | None = None  # the file that stands in for schema.toml
    time: str | None = None  # the column with the examples' date, or "none"
    only_asked_about: bool = False  # the examples are to be scored, whatever labels and split they have


@dataclass(frozen=True)
class Request:
    target: str | None = None  # as the user named it
    trusted: bool = False
    limits: Settings = field(default_factory=Settings)
    tables: TableOptions = field(default_factory=TableOptions)
    examples_frame: object = None  # a table of examples in memory, in place of a file

    # If the task is read for a model, these describe the task that the model learned from.
    shape: Compound | None = None  # of its target
    schema: Schema | None = None
    called: tuple[Predicate, ...] = ()  # by its clauses
    named: tuple[str, ...] = ()  # the words in its clauses
    constants_as_typed: bool = False  # BoostSRL's files were read with 2.0 apart from 2, and with no variables

    def choose_target(self, offered: Collection[Predicate], likely: Collection[Predicate], file: object) -> Predicate:
        """The target that was named, or else the model's, or else the only likely one."""
        if self.target:
            chosen = _named(self.target, offered)
        elif self.shape and self.shape.predicate in offered:
            chosen = [self.shape.predicate]
        else:
            chosen = list(likely or offered)
        if len(chosen) != 1:
            hint = suggestion(self.target or "", (bare(predicate.name) for predicate in offered))
            raise InputError(f"{file}: choose the target with --target. The task offers {_listed(offered)}.{hint}")
        if not chosen[0].arity:
            aleph = " Gleaner does not learn constraints (induce_constraints)." if chosen[0].name == "false" else ""
            raise InputError(f"{file}: the target {chosen[0]} has no arguments, so there is nothing to learn.{aleph}")
        return chosen[0]

    def check_size(self, path: Path) -> None:
        if path.stat().st_size > self.limits.megabytes * 1_000_000:
            raise InputError(
                f"{path}: the file is larger than the limit of {self.limits.megabytes:,} MB. "
                "Raise it with --set megabytes=N."
            )


def _named(name: str, offered: Collection[Predicate]) -> list[Predicate]:
    """The predicates that a name may mean. Its case counts only if some predicate has it exactly."""
    exact = [predicate for predicate in offered if name in _spellings(predicate)]
    return exact or [predicate for predicate in offered if name.lower() in map(str.lower, _spellings(predicate))]


def _spellings(predicate: Predicate) -> tuple[str, ...]:
    unquoted = bare(predicate.name)
    return predicate.name, str(predicate), unquoted, f"{unquoted}/{predicate.arity}"


def _listed(predicates: Collection[Predicate]) -> str:
    if not predicates:
        return "none"
    names = [f"{bare(name)}/{arity}" for name, arity in sorted(predicates)]
    text = ", ".join(names[:_MOST_TARGETS_LISTED])
    if len(names) > _MOST_TARGETS_LISTED:
        text += f" and {len(names) - _MOST_TARGETS_LISTED:,} more"
    return text
