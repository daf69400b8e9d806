"""A whole knowledge graph, in which every relation is a target."""

import re
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from gleaner.errors import Diagnostic
from gleaner.logic.symbols import Ids

SUBJECT, RELATION, OBJECT = range(3)  # the columns of a table of links
NUMBER = re.compile(r"-?\d{1,300}(\.\d+)?([eE][-+]?\d{1,2})?", re.ASCII)  # Python and Prolog read these alike


def no_links() -> Ids:
    return np.zeros((0, 3), np.int32)


@dataclass(frozen=True, eq=False)
class KnowledgeGraph:
    """Names are spelt as in the files. Those of the known links come first, so held-out links change no number."""

    file: str  # or its folder, for messages
    entities: list[str]
    relations: list[str]
    known: Ids  # the only links that clauses see
    tuning: Ids = field(default_factory=no_links)
    test: Ids = field(default_factory=no_links)
    labels: dict[str, str] = field(default_factory=dict)  # names for people, by the entity's or relation's own name
    files: list[str] = field(default_factory=list)
    diagnostics: list[Diagnostic] = field(default_factory=list)

    @cached_property
    def entity_numbers(self) -> dict[str, int]:
        return {name: number for number, name in enumerate(self.entities)}

    @cached_property
    def relation_numbers(self) -> dict[str, int]:
        return {name: number for number, name in enumerate(self.relations)}

    @cached_property
    def values(self) -> NDArray[np.float64]:
        """The number that each entity is, or NaN."""
        return np.array([float(name) if NUMBER.fullmatch(name) else np.nan for name in self.entities])

    @property
    def all_links(self) -> Ids:
        return np.concatenate([self.known, self.tuning, self.test])

    def without_test(self) -> KnowledgeGraph:
        """The graph as it would be read without its test links."""
        return self._with_only(self.tuning)

    def only_known(self) -> KnowledgeGraph:
        return self._with_only(no_links())

    def _with_only(self, tuning: Ids) -> KnowledgeGraph:
        links = np.concatenate([self.known, tuning])
        entities = self.entities[: links[:, [SUBJECT, OBJECT]].max(initial=-1) + 1]
        relations = self.relations[: links[:, RELATION].max(initial=-1) + 1]
        return replace(self, entities=entities, relations=relations, tuning=tuning, test=no_links())
