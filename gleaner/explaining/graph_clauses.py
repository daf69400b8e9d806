"""Writes the clauses of a whole graph's model, and the links that prove them."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from gleaner.formats.constants import constant_text
from gleaner.logic.atoms import atom
from gleaner.models.graph_model import ANY, WEIGHT_UNIT, GraphModel, Trait

_ENDS = "XY"  # the variables of the subject and the object
_BETWEEN = "ABCD"
_ADDRESS = re.compile(r"<.*[/#](?P<last>[^/#]+)>")


class GraphClause(NamedTuple):
    clause: str
    weight: float
    positives: int  # about how many of the known links it matches


def short_name(name: str) -> str:
    """The last part of an address in angle brackets. Any other name is short already."""
    found = _ADDRESS.fullmatch(name)
    return found["last"] if found else name


class Writer:
    """Its clauses are for people: they have labels for names, and leave unsaid that a chain's entities differ."""

    def __init__(self, model: GraphModel, labels: Mapping[str, str] | None = None) -> None:
        self.model = model
        self.labels = labels or model.labels

    def entity(self, name: str) -> str:
        return constant_text(self.labels.get(name) or short_name(name))

    @cached_property
    def relation_atoms(self) -> list[str]:
        """Relations that would look alike keep their full names."""
        names = self.model.relations
        shown = [self.labels.get(name) or short_name(name) for name in names]
        uses = Counter(shown)
        return [atom(short if uses[short] == 1 else name) for short, name in zip(shown, names, strict=True)]

    def link(self, relation: int, subject: str, end: str) -> str:
        return f"{self.relation_atoms[relation]}({subject},{end})"

    def head(self, relation: int, subject: str, end: str) -> str:
        return self.link(relation, subject, end)

    def _distinct(self, variables: Sequence[str]) -> list[str]:
        return []

    def _comparison(self, operator: str, bound: float) -> list[str]:
        return [f"A {operator} {_number_text(bound)}"]

    def step(self, step: int, start: str, end: str) -> str:
        return self.link(step // 2, end, start) if step % 2 else self.link(step // 2, start, end)

    def path(self, steps: Sequence[int], stops: Sequence[str]) -> list[str]:
        return [self.step(step, stops[place], stops[place + 1]) for place, step in enumerate(steps)]

    def chain(self, relation: int, steps: Sequence[int], level: int) -> tuple[str, str]:
        """The head and the body."""
        if not steps:
            return self.head(relation, "X", "X"), "true"
        variables = ["X", *_BETWEEN[: len(steps) - 1], "Y"]
        goals = [*self.path(steps, variables), *self._distinct(variables)]
        return self.head(relation, *_ENDS), _at_least(goals, 1 << level)

    def with_trait(self, relation: int, side: int, trait: Trait, constant: int) -> tuple[str, str]:
        """The head and the body."""
        ends = list(_ENDS)
        if constant != ANY:
            ends[1 - side] = self.entity(self.model.entities[constant])
        return self.head(relation, *ends), self._trait(trait, _ENDS[side])

    def _trait(self, trait: Trait, holder: str) -> str:
        if trait.constant != ANY:
            return self.step(trait.step, holder, self.entity(self.model.entities[trait.constant]))
        if trait.low is not None:
            return ", ".join([self.step(trait.step, holder, "A"), *self._comparison(">=", trait.low)])
        if trait.high is not None:
            return ", ".join([self.step(trait.step, holder, "A"), *self._comparison("=<", trait.high)])
        return _at_least([self.step(trait.step, holder, "_")], trait.count)

    def text(self, head: str, body: str, weight: int) -> str:
        return f"{head} :- {body}."

    def chain_clause(self, relation: int, number: int, level: int) -> GraphClause:
        chain = self.model.by_relation[relation].chains[number]
        weight = chain.weights[level]
        text = self.text(*self.chain(relation, chain.steps, level), weight)
        return GraphClause(text, weight / WEIGHT_UNIT, chain.positives[level])

    def trait_clause(self, relation: int, number: int) -> GraphClause:
        own = self.model.by_relation[relation].with_traits
        parts = self.with_trait(
            relation, own.sides[number], self.model.traits[own.traits[number]], own.constants[number]
        )
        return GraphClause(
            self.text(*parts, own.weights[number]), own.weights[number] / WEIGHT_UNIT, own.positives[number]
        )

    def clauses(self, relation: int) -> Iterator[GraphClause]:
        own = self.model.by_relation[relation]
        for number, chain in enumerate(own.chains):
            yield from (
                self.chain_clause(relation, number, level) for level, weight in enumerate(chain.weights) if weight
            )
        yield from (self.trait_clause(relation, number) for number in range(len(own.with_traits.weights)))


class ExactWriter(Writer):
    """Its clauses mean in Prolog just what they mean to Gleaner, and spell names as the graph's files do."""

    def entity(self, name: str) -> str:
        return constant_text(name)

    @cached_property
    def relation_atoms(self) -> list[str]:
        return list(map(atom, self.model.relations))

    def _distinct(self, variables: Sequence[str]) -> list[str]:
        return [f"is_set([{','.join(variables)}])"]

    def _comparison(self, operator: str, bound: float) -> list[str]:
        return ["atom_string(A,S)", "number_string(N,S)", f"N {operator} {_number_text(bound)}"]  # 4.50 is an atom


def _at_least(goals: list[str], count: int) -> str:
    body = ", ".join(goals)
    if count == 1:
        return body
    return f"call_nth(({body}),{count})" if len(goals) > 1 else f"call_nth({body},{count})"


def _number_text(number: float) -> str:
    text = repr(float(number))
    return f"{number:.17e}" if "e" in text else text.removesuffix(".0")
