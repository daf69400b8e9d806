"""The answers of relations, in one hash table that kernels read. Tables fill it at once, and rules call by call.

It has three kinds of entry. The first number of the key tells them apart.

- A call of a relation, with FREE for each free argument, has the relation's matching rows.
- A *family* is the relations with the same types. Its entry for some values lists the members that hold of them, so
  one lookup decides many conditions.
- A marker says that all the calls of a table with some free places have been added, so a missing one has no answer.
"""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from gleaner.engine.compiled import Array
from gleaner.engine.memo import UNKNOWN, GrowingMemo, alike, appended
from gleaner.learners.programs import work as costs
from gleaner.learners.programs.language import Language, Relation
from gleaner.learners.programs.work import Work
from gleaner.logic.symbols import Ids
from gleaner.logic.terms import leaves, shape_of
from gleaner.task.background import Solver
from gleaner.task.rows import distinct_rows, row_numbers

FREE = -1
_CHARACTERS_PER_UNIT = 20  # so that a huge number or atom counts as a large term


class Family(NamedTuple):
    key: int
    types: tuple[str, ...]
    members: list[int]
    is_listed: bool  # its members are tables, so a missing entry means that none holds


class TooManyRowsError(Exception):
    """A join would have more rows than were allowed."""

    def __init__(self, rows: int) -> None:
        self.rows = rows


class Lookups:
    def __init__(self, language: Language, solver: Solver, work: Work) -> None:
        self._relations = language.relations
        self._width = language.width
        self._solver = solver
        self._symbols = solver.background.symbols
        self._work = work
        self.memo = GrowingMemo(language.width)
        self._listed: set[tuple[int, tuple[int, ...]]] = set()
        self._most_answers: dict[tuple[int, tuple[int, ...]], int] = {}
        self._sizes = np.zeros(0, np.int32)
        self._measured = 0
        self.families = self._families(language)
        for family in self.families:
            if family.is_listed:
                self._add_members(family, None, [self._relations[member].rows for member in family.members])

    def _families(self, language: Language) -> list[Family]:
        members = defaultdict(list)
        for number in language.in_bodies:
            relation = self._relations[number]
            members[relation.types, relation.rows is not None].append(number)
        return [
            Family(key, types, own, is_table)
            for key, ((types, is_table), own) in enumerate(members.items(), len(self._relations))
        ]

    def join(self, relation: int, calls: Ids, most: int) -> tuple[Ids, Ids]:
        """For each answer, the number of its call and its values. The calls are free in the same places."""
        keys = self._keys(relation, calls)
        is_table = self._relations[relation].rows is not None
        if is_table and len(calls):
            self._list(relation, _bound_places(calls[0]))
        spans = self.memo.spans(keys)
        if not is_table and (spans[:, 1] == UNKNOWN).any():
            self.answer(keys[spans[:, 1] == UNKNOWN])
            spans = self.memo.spans(keys)
        np.maximum(spans, 0, out=spans)
        rows = int(spans[:, 1].sum())
        self._work.done += costs.PER_JOIN + costs.PER_LOOKUP * len(calls)
        if rows > most:
            raise TooManyRowsError(rows)
        self._work.done += costs.PER_JOINED_ROW * rows
        return self.memo.rows(spans, calls.shape[1])

    def is_function(self, relation: int, bound: tuple[int, ...]) -> bool:
        """Whether calls that are bound in these places have come up, and none has had two answers."""
        return self._most_answers.get((relation, bound)) == 1

    def sizes(self) -> Array:
        """For each term, about how many subterms it has."""
        texts = self._symbols.texts[self._measured :]
        if texts:
            more = [max(text.count(",") + text.count("("), len(text) // _CHARACTERS_PER_UNIT) for text in texts]
            self._sizes = appended(self._sizes, self._measured, np.array(more, np.int32))
            self._measured += len(texts)
        return self._sizes[: self._measured]

    def answer(self, questions: Array) -> None:
        """Add the entries that a kernel or a join has missed."""
        for batch in alike(self.memo.unknown(questions)):
            key = int(batch[0, 0])
            if key >= len(self._relations):
                family = self.families[key - len(self._relations)]
                tuples = batch[:, 1 : len(family.types) + 1]
                self._add_members(family, tuples, [self._ask(member, tuples)[1] for member in family.members])
                continue
            relation = self._relations[key]
            calls = batch[:, 1 : relation.arity + 1]
            if relation.rows is not None:
                self._list(key, _bound_places(calls[0]))
            else:
                owners, rows = self._ask(key, calls)
                self._add_calls(key, calls, np.bincount(owners, minlength=len(calls)), rows)

    def _list(self, relation: int, bound: tuple[int, ...]) -> None:
        """Add all the calls of a table that are bound in these places, and their marker."""
        if (relation, bound) in self._listed:
            return
        self._listed.add((relation, bound))
        rows = self._relations[relation].rows
        assert rows is not None
        calls = np.full_like(rows, FREE)
        calls[:, bound] = rows[:, bound]
        order, firsts, counts = _groups(rows[:, bound])
        self._add_calls(relation, calls[firsts], counts, rows[order])
        self.memo.add(self._keys(~relation, np.minimum(calls[:1], 0)), np.zeros(1, np.int64), rows[:0])

    def _add_calls(self, relation: int, calls: Ids, counts: Array, rows: Ids) -> None:
        self.memo.add(self._keys(relation, calls), counts, rows)
        pattern = relation, _bound_places(calls[0])
        self._most_answers[pattern] = max(self._most_answers.get(pattern, 1), int(counts.max()))

    def _add_members(self, family: Family, asked: Ids | None, holding: list[Ids | None]) -> None:
        """`holding` has the tuples of which each member holds. Those that were asked about get an entry in any case."""
        tables = [rows for rows in holding if rows is not None]
        tuples = np.concatenate(tables)
        members = np.repeat(np.arange(len(tables), dtype=np.int32), list(map(len, tables)))
        order, firsts, counts = _groups(tuples)
        self.memo.add(self._keys(family.key, tuples[firsts]), counts, members[order, None])
        if asked is not None:
            failing = self.memo.unknown(self._keys(family.key, asked))
            self.memo.add(failing, np.zeros(len(failing), np.int64), members[:0, None])

    def _ask(self, number: int, calls: Ids) -> tuple[Ids, Ids]:
        """Prolog's distinct answers, with their calls. A call that goes wrong, or leaves a value open, has none."""
        relation = self._relations[number]
        whole, places = self._with_constants(relation, calls)
        answers = self._solver.try_calls(shape_of(relation.template), whole)
        self._work.done += costs.PER_REQUEST + costs.PER_QUESTION * len(calls)
        found = np.column_stack([answers.calls, answers.rows[:, places]])
        if answers.open:
            found = found[~np.isin(answers.calls, list(answers.open))]
        if (found[1:, 0] == found[:-1, 0]).any():
            found = distinct_rows(found)
        return found[:, 0], found[:, 1:]

    def _with_constants(self, relation: Relation, calls: Ids) -> tuple[Ids, list[int]]:
        """The calls with a value for every leaf of the template, and the places of the relation's own arguments."""
        template = list(leaves(relation.template))
        whole = np.empty((len(calls), len(template)), np.int32)
        for place, leaf in enumerate(template):
            if isinstance(leaf, str):
                whole[:, place] = self._symbols.number(leaf)
            else:
                whole[:, place] = ~place if calls[0, leaf] == FREE else calls[:, leaf]
        return whole, [place for place, leaf in enumerate(template) if isinstance(leaf, int)]

    def _keys(self, first: int, calls: Ids) -> Ids:
        keys = np.zeros((len(calls), self._width + 1), np.int32)
        keys[:, 0] = first
        keys[:, 1 : calls.shape[1] + 1] = calls
        return keys


def _bound_places(call: Ids) -> tuple[int, ...]:
    return tuple(place for place, value in enumerate(call.tolist()) if value != FREE)


def _groups(rows: Ids) -> tuple[Array, Array, Array]:
    """An order that brings equal rows together, and the first row and the size of each group in that order."""
    numbers = row_numbers(rows)
    _, firsts, counts = np.unique(numbers, return_index=True, return_counts=True)
    return np.argsort(numbers, kind="stable"), firsts, counts
