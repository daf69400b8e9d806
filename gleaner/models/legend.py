"""The legend: what a model keeps of its task, so that people can read it and new data can be compared with the old."""

import zlib

import numpy as np
import xxhash
from msgspec import Struct, field
from numpy.typing import NDArray

from gleaner.logic.naming import Signature
from gleaner.logic.symbols import Ids
from gleaner.logic.terms import Predicate
from gleaner.tables.schema import Schema
from gleaner.task.rows import Mask
from gleaner.task.task import Task

Hashes = NDArray[np.uint64]

# The role that an example had in learning. Model files hold these numbers.
HELD_OUT, TUNING, SEARCHED = 0, 1, 2

_MOST_REMEMBERED = 500  # More positives would recognise a smaller overlap, and make the model file larger.
_DROPPED_BITS = 16  # A remembered hash has 48 bits, which any reader of JSON holds exactly.
_HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)  # 2 ** 64 over the golden ratio, as in Fibonacci hashing.


class Family(Struct):
    """Clauses that cover much the same examples. The first stands for them all."""

    clauses: list[int]
    share: float  # Its share of the influence of the clauses that matter.
    against: bool  # Whether its clauses lower the score.


class Giveaway(Struct):
    """A column that all but decides the label, and so may have been filled in after the label was known."""

    table: str
    column: str  # as its header spells it
    test: str  # such as "is at least 3"
    label: bool  # of the examples that pass the test
    errors: int  # the examples for which that is wrong
    examples: int
    ignore: str  # what `--ignore` takes to leave it out
    label_words: str = ""  # for a quantity or a class: what `label` stands for, such as "above 5"
    aggregate: str = ""  # the name of the aggregate of the column that passes the test, if its cell does not

    @property
    def message(self) -> str:
        column = self.column if self.column.isprintable() else repr(self.column)
        exceptions = f"all but {self.errors:,} of the" if self.errors else "all"
        label = self.label_words or ("positive" if self.label else "negative")
        return (
            f"the column {column} of {self.table} may give the target away: for {exceptions} {self.examples:,} "
            f"examples, the label is {label} just when {self.aggregate or 'it'} {self.test}. "
            f"Unless it is known before the label is, leave it out with --ignore {self.ignore}."
        )


class Seen(Struct):
    """Which examples a model learned from, so that a report can tell them from held-out ones."""

    digest: str = ""  # This identifies the set of all the task's examples.
    roles: bytes = b""  # One byte per example, in the order of their hashes, and compressed.
    positives: list[int] = []  # The shortened hashes of some positives that were searched.

    @classmethod
    def of(cls, task: Task, searched: Mask, tuning: Mask) -> Seen:
        hashes = _hashes(task.examples.rows, task.symbols.texts)
        order = np.argsort(hashes)
        roles = np.full(len(hashes), HELD_OUT, np.uint8)
        roles[tuning] = TUNING
        roles[searched] = SEARCHED
        positives = np.unique(hashes[searched & task.examples.labels] >> _DROPPED_BITS)
        return cls(
            digest=_digest(hashes[order]),
            roles=zlib.compress(roles[order].tobytes(), level=1),
            positives=positives[:_MOST_REMEMBERED].tolist(),
        )

    def roles_in(self, task: Task) -> NDArray[np.uint8] | None:
        """The role that each of the task's examples had in learning, or None if that cannot be told.

        It cannot be told if the task has some of the positives searched, and yet is not the model's own task.
        """
        hashes = _hashes(task.examples.rows, task.symbols.texts)
        order = np.argsort(hashes)
        roles = np.full(len(hashes), HELD_OUT, np.uint8)
        if _digest(hashes[order]) == self.digest:
            roles[order] = np.frombuffer(zlib.decompress(self.roles), np.uint8)
        elif not self.digest or self._remembers_any(hashes):
            return None
        return roles

    def overlaps(self, task: Task) -> bool:
        """Whether some of the task's positives were searched."""
        return self._remembers_any(_hashes(task.examples.rows[task.examples.labels], task.symbols.texts))

    def _remembers_any(self, hashes: Hashes) -> bool:
        return bool(np.isin(hashes >> _DROPPED_BITS, np.array(self.positives, np.uint64)).any())


class Legend(Struct):
    signatures: list[Signature] = []  # The types of the predicates' arguments, from which variables get their names.
    schema: Schema | None = None  # What the tables that it learned from mean. New tables are read by it.
    families: list[Family] = []  # The greatest share is first.
    predicates: list[tuple[Predicate, float]] = []  # Each has its share of the influence, and the greatest is first.
    reads_target: bool = False  # Whether the clauses depend on the background's own definition of the target.
    seen: Seen = field(default_factory=Seen)
    constants_as_typed: bool = False  # Whether a BoostSRL task is read with 2.0 apart from 2, and with no variables.
    giveaways: list[Giveaway] = []  # The columns that all but decided the label in the tables that it learned from.

    def check(self, clause_count: int) -> None:
        for family in self.families:
            if not family.clauses or not all(0 <= clause < clause_count for clause in family.clauses):
                raise ValueError("a family names a clause that is not there")


def _hashes(rows: Ids, texts: list[str]) -> Hashes:
    """A number for each example. It depends only on the example's text, and not on how the task numbers symbols."""
    used = np.flatnonzero(np.bincount(rows.ravel()))
    codes = np.zeros(len(texts), np.uint64)
    codes[used] = np.array([xxhash.xxh3_64_intdigest(texts[symbol].encode()) for symbol in used.tolist()], np.uint64)
    hashes = np.zeros(len(rows), np.uint64)
    for column in rows.T:
        hashes = hashes * _HASH_MULTIPLIER + codes[column]
    return hashes


def _digest(sorted_hashes: Hashes) -> str:
    return xxhash.xxh3_64_hexdigest(sorted_hashes.data)
