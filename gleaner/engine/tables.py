"""The tabular predicates that clauses may use, indexed for the ways in which they are called."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gleaner.engine.compiled import LANES, Array
from gleaner.engine.index import (
    COMPARES,
    FANOUT,
    FANOUT_UNIT,
    FIELDS,
    HIDES,
    KEY0,
    KEY1,
    KEYS,
    STARTS,
    build_index,
    pool_of,
)
from gleaner.engine.joins import Joiner
from gleaner.engine.selection import select
from gleaner.logic.symbols import Ids
from gleaner.logic.terms import Predicate
from gleaner.support import cache
from gleaner.task.background import Answers, Background, Solver
from gleaner.task.task import Task

_LONG_SCAN = 4 * FANOUT_UNIT  # Past this many rows for a key, indexes with one more key are worth their memory.


class Access(NamedTuple):
    """A way in which a predicate is called."""

    predicate: Predicate
    bound: tuple[int, ...]  # The columns that have values in the call.

    @property
    def keys(self) -> tuple[int, ...]:
        """The columns to index. An index has at most two keys, and any other bound column is checked row by row."""
        return self.bound[:2]


@dataclass(frozen=True)
class Tables:
    """The indexes of some predicates, in the form that kernels read. See `index`."""

    numbers: dict[Predicate, int]  # Each predicate's row of `relations`.
    relations: Array  # Each row has a predicate's first index, and the one after its last.
    indexes: Array
    pool: Array

    def solve(self, predicate: Predicate, calls: Ids, per_call: int | None, in_all: float = math.inf) -> Answers:
        """The first `per_call` answers of each call, in source order. The calls must fit one of the accesses."""
        found = select(self.pool, self._best_index(predicate, calls[0]), calls, per_call, in_all)
        if found is None:
            return Answers(0, trouble=f"{predicate} has more than {in_all:,.0f} answers")
        return Answers(len(calls), *found)

    def _best_index(self, predicate: Predicate, call: Ids) -> Array:
        first, end = self.relations[self.numbers[predicate]]
        usable_keys = {-1, *np.flatnonzero(call >= 0).tolist()}  # -1 is a key that the index does not have.
        usable = [index for index in self.indexes[first:end] if {index[KEY0], index[KEY1]} <= usable_keys]
        return min(usable, key=lambda index: index[FANOUT])

    def with_comparisons(self, signs: dict[Predicate, int], values: Array) -> Tables:
        """These tables and a relation for each comparison. `values` has each term as a float, or NaN."""
        numeric = np.flatnonzero(~np.isnan(values))
        ranks = np.zeros(len(values) + LANES, np.int32)
        ranks[numeric] = np.unique(values[numeric], return_inverse=True)[1] + 1
        indexes = np.zeros((len(signs), FIELDS), np.int64)
        indexes[:, [KEYS, KEY0, KEY1, STARTS]] = 2, 0, 1, len(self.pool)
        indexes[:, COMPARES] = list(signs.values())
        firsts = len(self.indexes) + np.arange(len(signs))
        return Tables(
            self.numbers | {predicate: len(self.relations) + number for number, predicate in enumerate(signs)},
            np.concatenate([self.relations, np.column_stack([firsts, firsts + 1])]),
            np.concatenate([self.indexes, indexes]),
            np.concatenate([self.pool, ranks]),
        )


def load_tables(task: Task, solver: Solver, accesses: Iterable[Access]) -> Tables:
    """The tables for the accesses, from the cache on disk if they are there."""
    wanted = _indexes_for(task.background, accesses)
    if not task.digest or task.aggregates:  # It was not read from files, or its tables serve only one model.
        return build_tables(task.background, solver, wanted)
    name = "tables-" + cache.digest(str(Path(task.file).resolve()), [tuple(access) for access in wanted])
    version = cache.digest(task.digest, cache.code_digest())
    tables = _read_cached(task, name, version)
    if tables is None:
        tables = build_tables(task.background, solver, wanted)
        _write_cached(task, name, version, tables)
    return tables


def _read_cached(task: Task, name: str, version: str) -> Tables | None:
    entry = cache.load(name)
    if entry is None:
        return None
    header, arrays = entry
    if header[0] != version:
        return None
    _, predicates, first_new, new_terms = header
    # Rules may have made new terms. The tables are right only if those get the same numbers again.
    if task.symbols.numbers(new_terms).tolist() != list(range(first_new, first_new + len(new_terms))):
        return None
    return Tables({Predicate(*predicate): number for number, predicate in enumerate(predicates)}, **arrays)


def _write_cached(task: Task, name: str, version: str, tables: Tables) -> None:
    first_new = task.background.symbols_read
    header = [version, list(tables.numbers), first_new, task.symbols.texts[first_new:]]
    cache.save(name, header, {"relations": tables.relations, "indexes": tables.indexes, "pool": tables.pool})


def build_tables(
    background: Background,
    solver: Solver,
    accesses: Sequence[tuple[Predicate, tuple[int, ...]]],
    others: Tables | None = None,
) -> Tables:
    """New tables for the accesses, together with the tables of `others` for every other predicate."""
    builder = _Builder(background)
    if others:
        builder.start_from(others, without={predicate for predicate, _ in accesses})
    wanted = _indexes_for(background, [Access(*access) for access in accesses])
    joiner = Joiner(background)
    for predicate, own in groupby(wanted, key=lambda access: access.predicate):
        table = joiner.table(predicate) if predicate in background.pure else solver.tabulate(predicate)
        if table is not None:
            builder.add(predicate, table, [access.keys for access in own])
        del table  # Free it before the next one is made.
    return builder.finish()


def _indexes_for(background: Background, accesses: Iterable[Access]) -> list[Access]:
    """One access for each index that is needed, in a fixed order."""
    tabular = [access for access in accesses if access.predicate in background.tabular]
    return sorted({Access(access.predicate, access.keys) for access in tabular})


class _Builder:
    """Collects indexes, and joins their pieces into one pool at the end."""

    def __init__(self, background: Background) -> None:
        self._lookup = background.lookup
        self._numbers: dict[Predicate, int] = {}
        self._relations: list[tuple[int, int]] = []
        self._indexes: list[Array] = []
        self._pieces: list[Array] = []

    def start_from(self, tables: Tables, without: set[Predicate]) -> None:
        self._numbers = {predicate: number for predicate, number in tables.numbers.items() if predicate not in without}
        self._relations = list(tables.relations)
        self._indexes = list(tables.indexes)
        self._pieces = [tables.pool]

    def add(self, predicate: Predicate, table: Ids, key_sets: list[tuple[int, ...]]) -> None:
        first = len(self._indexes)
        for keys in key_sets:  # The list grows as we go.
            index = self._add_index(predicate, table, keys)
            if len(keys) < 2 and index[FANOUT] > _LONG_SCAN:
                # A constant or an output that is already bound can then serve as a key too.
                longer = [(*keys, column) for column in range(predicate.arity) if column not in keys]
                key_sets.extend([option for option in longer if set(option) not in map(set, key_sets)])
        self._numbers[predicate] = len(self._relations)
        self._relations.append((first, len(self._indexes)))

    def _add_index(self, predicate: Predicate, table: Ids, keys: tuple[int, ...]) -> Array:
        index, pieces = build_index(table, keys, base=sum(map(len, self._pieces)))
        if self._lookup and predicate == self._lookup.table:
            index[HIDES] = len(self._lookup.visibility.hidden_orders(predicate.arity))
        self._indexes.append(index)
        self._pieces += pieces
        return index

    def finish(self) -> Tables:
        relations = np.array(self._relations, np.int64).reshape(-1, 2)
        indexes = np.array(self._indexes, np.int64).reshape(-1, FIELDS)
        return Tables(self._numbers, relations, indexes, pool_of(self._pieces))
