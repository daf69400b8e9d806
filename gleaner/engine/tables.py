"""The tabular predicates that clauses may use, indexed for the ways in which they are called."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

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
    select_rows,
)
from gleaner.engine.joins import Joiner
from gleaner.logic.symbols import Ids
from gleaner.logic.terms import Predicate
from gleaner.support import cache
from gleaner.task.background import Answers, Background, Solver
from gleaner.task.task import Task

Access = tuple[Predicate, tuple[int, ...]]  # a predicate, and its columns that are bound in a call

_LONG_SCAN = 4 * FANOUT_UNIT


@dataclass(frozen=True)
class Tables:
    numbers: dict[Predicate, int]
    relations: Array  # per predicate: its first index, and the one after its last
    indexes: Array
    pool: Array

    def solve(self, predicate: Predicate, calls: Ids, recall: int | None, most: float = math.inf) -> Answers:
        """Answer calls with the pattern of one of the accesses, in source order."""
        bound = {-1, *np.flatnonzero(calls[0] >= 0).tolist()}
        candidates = self.indexes[slice(*self.relations[self.numbers[predicate]])]
        index = min((row for row in candidates if bound >= {row[KEY0], row[KEY1]}), key=lambda row: row[FANOUT])
        size = min(2 * index[FANOUT] // FANOUT_UNIT, 16) * len(calls) + 64
        while True:
            owners, rows = np.empty(size, np.int32), np.empty((size, calls.shape[1]), np.int32)
            found = select_rows(self.pool, index, calls, recall or 1 << 40, owners, rows)
            if found > most:
                return Answers(0, trouble=f"{predicate} has more than {most:,.0f} answers")
            if found < size:
                return Answers(len(calls), owners[:found], rows[:found])
            size = found + 1

    def with_comparisons(self, signs: dict[Predicate, int], values: Array) -> "Tables":
        """With a relation for each comparison, over the terms whose `values` these are."""
        ranks, numeric = np.zeros(len(values) + LANES, np.int32), np.flatnonzero(~np.isnan(values))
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


def _wanted(background: Background, accesses: Iterable[Access]) -> list[Access]:
    return sorted({(predicate, columns[:2]) for predicate, columns in accesses if predicate in background.tabular})


def load_tables(task: Task, solver: Solver, accesses: Iterable[Access]) -> Tables:
    wanted = _wanted(task.background, accesses)
    name = "tables-" + cache.digest(str(Path(task.file).resolve()), wanted)
    key = cache.digest(task.digest, cache.code_digest())
    if task.digest and (entry := cache.load(name)) and entry[0][0] == key:
        (_, predicates, known, added), arrays = entry
        # Rules may have made new terms. The tables are right only if those get the same numbers again.
        if task.symbols.numbers(added).tolist() == list(range(known, known + len(added))):
            return Tables({Predicate(*predicate): number for number, predicate in enumerate(predicates)}, **arrays)
    tables = build_tables(task.background, solver, wanted)
    if task.digest:
        known = task.background.symbols_read
        arrays = {"relations": tables.relations, "indexes": tables.indexes, "pool": tables.pool}
        cache.save(name, [key, list(tables.numbers), known, task.symbols.texts[known:]], arrays)
    return tables


def build_tables(
    background: Background, solver: Solver, accesses: Iterable[Access], others: Tables | None = None
) -> Tables:
    """Tables for the accesses, and those of `others` for every other predicate."""
    stale, accesses = {predicate for predicate, _ in accesses}, _wanted(background, accesses)
    numbers = {predicate: n for predicate, n in others.numbers.items() if predicate not in stale} if others else {}
    relations, indexes, pieces = (
        (list(others.relations), list(others.indexes), [others.pool]) if others else ([], [], [])
    )
    joiner = Joiner(background)
    for predicate in dict.fromkeys(predicate for predicate, _ in accesses):
        table = joiner.table(predicate) if predicate in background.pure else solver.tabulate(predicate)
        if table is None:
            continue
        first = len(indexes)
        wanted = [keys for other, keys in accesses if other == predicate]
        for keys in wanted:  # it grows as we go
            index, more = build_index(table, keys, sum(map(len, pieces)))
            if background.lookup and predicate == background.lookup.table:
                index[HIDES] = 1 + background.lookup.symmetric
            indexes.append(index)
            pieces += more
            if len(keys) < 2 and index[FANOUT] > _LONG_SCAN:  # constants and bound outputs deserve a key too
                longer = [(*keys, column) for column in range(predicate.arity) if column not in keys]
                wanted += [option for option in longer if set(option) not in map(set, wanted)]
        numbers[predicate] = len(relations)
        relations.append((first, len(indexes)))
        del table
    return Tables(
        numbers,
        np.array(relations, np.int64).reshape(-1, 2),
        np.array(indexes, np.int64).reshape(-1, FIELDS),
        np.concatenate([*pieces, np.zeros(LANES, np.int32)]),
    )
