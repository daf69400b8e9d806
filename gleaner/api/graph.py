"""A whole knowledge graph that is loaded, and how the public functions turn to their versions for one."""

import functools
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, cast
from unicodedata import normalize

from gleaner.api.runtime import Warn, all_cores, as_warnings
from gleaner.errors import InputError, suggestion
from gleaner.explaining.graph_clauses import short_name
from gleaner.models.graph_model import LONGEST_CHAIN, GraphModel
from gleaner.support.wording import counted
from gleaner.task.graph import KnowledgeGraph
lazy from gleaner.explaining.graph_reasons import Reasons
lazy from gleaner.links.reasoner import Reasoner


class Names:
    """Finds a name as the files spell it, from that spelling, or else from its label or the end of its address."""

    def __init__(self, names: Iterable[str], labels: dict[str, str]) -> None:
        self._numbers = {name: number for number, name in enumerate(names)}
        self._labels = labels

    @functools.cached_property
    def _by_alias(self) -> dict[str, list[str]]:
        by_alias: dict[str, list[str]] = {}
        for name in self._numbers:
            without_prefix = name if name.startswith(("<", '"')) else name.partition(":")[2]
            for alias in {name.strip("<>"), short_name(name), without_prefix, self._labels.get(name)}:
                if alias:
                    by_alias.setdefault(normalize("NFC", alias), []).append(name)
        return by_alias

    def __contains__(self, typed: str) -> bool:
        return typed in self._numbers or normalize("NFC", typed) in self._by_alias

    def find(self, typed: str) -> int | None:
        if typed in self._numbers:
            return self._numbers[typed]
        names = list(dict.fromkeys(self._by_alias.get(normalize("NFC", typed), [])))
        if len(names) > 1:
            raise InputError(f"{typed} may be {names[0]} or {names[1]}. Write the one that you mean.")
        return self._numbers[names[0]] if names else None

    def relation(self, typed: str) -> int:
        number = self.find(typed)
        if number is None:
            raise InputError(f"the model has no relation {typed}.{suggestion(typed, self._numbers)}")
        return number


class Applied:
    """A model and a graph, indexed for each other."""

    def __init__(self, model: GraphModel, links: KnowledgeGraph) -> None:
        self.model = model
        self.reasoner = Reasoner(model, links)
        self.reasons = Reasons(self.reasoner)
        self.entities = Names(links.entities, links.labels)
        self.relations = Names(model.relations, model.labels)


@dataclass(eq=False, repr=False)
class Graph:
    """A whole knowledge graph, as `load_task` returns it if no target is named.

    Examples
    --------
    >>> gleaner.load_task(gleaner.copy_example("islands"))
    9 relations between 321 entities, with 1,105 known links, 42 for tuning and 49 for testing.
    """

    links: KnowledgeGraph
    jobs: int = field(default_factory=all_cores)
    warn: Warn = as_warnings
    longest_chain: int = LONGEST_CHAIN
    _applied: Applied | None = None

    def __repr__(self) -> str:
        links = self.links
        names = (
            f"{counted(len(links.relations), 'relation')} between {counted(len(links.entities), 'entity', 'entities')}"
        )
        held_out = f"{len(links.tuning):,} for tuning and {len(links.test):,} for testing"
        return f"{names}, with {counted(len(links.known), 'known link')}, {held_out}."

    @property
    def file(self) -> str:
        return self.links.file

    def applied(self, model: GraphModel) -> Applied:
        """The indexes for the last model are kept, so that a further query costs only its own joins."""
        if self._applied is None or self._applied.model is not model:
            self._check_relations(model)
            self._applied = Applied(model, self.links)
        return self._applied

    def _check_relations(self, model: GraphModel) -> None:
        absent = [name for name in model.relations if name not in self.links.relation_numbers]
        if len(absent) == len(model.relations):
            raise InputError(f"{self.links.file}: it has none of the model's relations, such as {absent[0]}.")
        if absent:
            count = counted(len(absent), "relation")
            self.warn([f"{self.links.file}: it lacks {count} of the model's, such as {absent[0]}."])


def or_for_graphs[Function: Callable[..., Any]](
    version: Callable[[], Callable[..., Any]],
) -> Callable[[Function], Function]:
    """A call that is given a whole graph, or a model of one, goes to another function, which `version` imports."""

    def decorate(function: Function) -> Function:
        @functools.wraps(function)
        def choose(*arguments: Any, **keywords: Any) -> Any:
            if not any(isinstance(given, Graph | GraphModel) for given in (*arguments, *keywords.values())):
                return function(*arguments, **keywords)
            return version()(*arguments, **keywords)

        return cast(Function, choose)

    return decorate


def require_both(model: object, data: object) -> None:
    if not isinstance(model, GraphModel):
        raise InputError("the model is one of a single relation. Load the graph with `model`, or with its target.")
    if not isinstance(data, Graph):
        raise InputError("the model is one of a whole graph. Load the graph without a target.")


def refuse_others(options: dict[str, Any]) -> None:
    """Raise an error if any of these options was given, since they need a task with a target."""
    for name, value in options.items():
        if value is not None and value is not False and not (isinstance(value, tuple | list) and not value):
            flag = name.replace("_", "-")
            raise InputError(f"--{flag} is not for a whole graph. Leave it out, or learn one relation with --target.")
