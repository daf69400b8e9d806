"""The answers of one goal at a time, in Prolog's order, with the facts behind each.

Facts and rules that only join facts are looked up here, which spares SWI-Prolog from loading them. It answers the rest.
"""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from gleaner.explaining.tracing import Evidence, Tracer, ask
from gleaner.logic.symbols import Ids
from gleaner.logic.terms import EQUAL, Compound, Leaf, Predicate, fill, leaves, map_leaves, shape_of, variables, write
from gleaner.prolog.session import Session

Bindings = dict[Leaf, str]
Values = tuple[str, ...]

_FEW_ROWS = 64


class UnansweredError(Exception):
    """A call raised, passed a limit or left its answer open. Only Prolog can prove the goals around it."""


class Step(NamedTuple):
    """A goal as it was called, and the leaves of one of its answers."""

    call: Compound
    values: Values
    below: "tuple[Step, ...] | None" = None  # the proof of a rule that only joins

    @property
    def text(self) -> str:
        return write(fill(shape_of(self.call), self.values))


def bind(goal: Compound, bindings: Bindings) -> Compound:
    return map_leaves(goal, lambda leaf: bindings.get(leaf, leaf))


def unify(pattern: Sequence[Leaf], values: Values, bindings: Bindings) -> Bindings | None:
    bindings = dict(bindings)
    for leaf, value in zip(pattern, values, strict=True):
        if (bindings.setdefault(leaf, value) if isinstance(leaf, int) else leaf) != value:
            return None
    return bindings


class Answerer:
    def __init__(self, session: Session) -> None:
        self.background, self.tracer = session.background, Tracer(session)
        self._index, self._rows, self._texts = cache(self._sort), cache(self._find_rows), cache(self._row_texts)
        self._joined, self._asked, self._traced = cache(self._join), cache(self._ask), cache(self._trace)

    def answers(self, goal: Compound, bindings: Bindings) -> Iterator[tuple[Step, Bindings]]:
        flat = goal.is_flat
        pattern = [bindings.get(leaf, leaf) for leaf in (goal.args if flat else leaves(goal))]  # type: ignore[arg-type]
        call = Compound(goal.name, tuple(pattern)) if flat else bind(goal, bindings)
        predicate, pure = call.predicate, flat and call.predicate in self.background.pure
        if pure and predicate not in self.background.rules:
            for values in self._candidates(predicate, pattern):
                if (more := unify(pattern, values, bindings)) is not None:
                    yield Step(call, values), more
        else:
            for step in (self._joined if pure else self._asked)(_renumbered(call)):
                if (more := unify(pattern, step.values, bindings)) is not None:
                    yield step, more

    def evidence(self, steps: Sequence[Step]) -> Evidence:
        found = []
        for step in steps:
            if step.below is not None:
                found.append(self.evidence(step.below))
            elif step.call.predicate in self.background.pure and step.call.is_flat:
                found.append(Evidence((step.text,)))
            elif step.call.name != EQUAL and not self.background.compares(step.call.predicate):
                found.append(self._traced(step))
        return Evidence(*(tuple(dict.fromkeys(text for one in found for text in one[side])) for side in (0, 1)))

    def _trace(self, step: Step) -> Evidence:
        free = {leaf: value for leaf, value in zip(leaves(step.call), step.values, strict=True) if leaf != value}
        return self.tracer.evidence([step.call, *(Compound("==", pair) for pair in free.items())])

    def _ask(self, call: Compound) -> list[Step]:
        if call.predicate == (EQUAL, 2) and not variables(call):
            return [Step(call, tuple(map(write, call.args)))] * (call.args[0] == call.args[1])
        answers, texts = ask(self.tracer.session, call), self.background.symbols.texts
        if answers.trouble or answers.open:
            raise UnansweredError
        return [Step(call, tuple(texts[value] for value in row)) for row in answers.rows.tolist()]

    def _join(self, call: Compound) -> list[Step]:
        """The predicate's facts and rules take their turns as in its source."""
        predicate, pattern = call.predicate, list(leaves(call))
        rules, found = self.background.rules[predicate], list[tuple[float, Step]]()
        if predicate in self.background.facts:
            column = self._column(predicate, pattern)
            numbers = self._rows(predicate, *column).tolist()
            found += zip(numbers, (Step(call, values) for values in self._texts(predicate, *column)), strict=True)
        for rule in rules:
            assert rule.clause
            head = list(leaves(rule.clause.head))
            given = [(leaf, value) for leaf, value in zip(head, pattern, strict=True) if isinstance(value, str)]
            start = unify([leaf for leaf, _ in given], tuple(value for _, value in given), {})
            proofs: list[tuple[tuple[Step, ...], Bindings]] = [] if start is None else [((), start)]
            for goal in rule.clause.body:
                proofs = [((*steps, s), more) for steps, known in proofs for s, more in self.answers(goal, known)]
            for steps, known in proofs:
                values = tuple(known.get(leaf) or str(leaf) for leaf in head)
                found.append((rule.facts_before - 0.5, Step(call, values, steps)))
        return [step for _, step in sorted(found, key=lambda placed: placed[0])]

    def _candidates(self, predicate: Predicate, pattern: Sequence[Leaf]) -> list[Values]:
        return self._texts(predicate, *self._column(predicate, pattern))

    def _column(self, predicate: Predicate, pattern: Sequence[Leaf]) -> tuple[int, str | None]:
        """A bound argument that leaves few rows."""
        best: tuple[int, str | None] = (0, None)
        for column, value in enumerate(pattern):
            if isinstance(value, str):
                if (size := len(self._rows(predicate, column, value))) <= _FEW_ROWS:
                    return column, value
                if size < len(self._rows(predicate, *best)):
                    best = column, value
        return best

    def _row_texts(self, predicate: Predicate, column: int, value: str | None) -> list[Values]:
        rows, texts = self._rows(predicate, column, value), self.background.symbols.texts
        return [tuple(texts[cell] for cell in row) for row in self.background.facts[predicate][rows].tolist()]

    def _find_rows(self, predicate: Predicate, column: int, value: str | None) -> Ids:
        if value is None:
            return np.arange(len(self.background.facts[predicate]), dtype=np.int32)
        (keys, rows), number = self._index(predicate, column), self.background.symbols.number(value)
        return rows[slice(*keys.searchsorted(np.array([number, number + 1], keys.dtype)))]

    def _sort(self, predicate: Predicate, column: int) -> tuple[Ids, Ids]:
        keys = self.background.facts[predicate][:, column]
        rows = np.argsort(keys, kind="stable").astype(np.int32)
        return keys[rows], rows


def _renumbered(call: Compound) -> Compound:
    numbers: dict[Leaf, int] = {}
    return map_leaves(call, lambda leaf: numbers.setdefault(leaf, len(numbers)) if isinstance(leaf, int) else leaf)
