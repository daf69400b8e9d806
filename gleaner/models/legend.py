"""What a model keeps of its task: for people to read it, and to tell how new data stands to the old."""

import zlib

import numpy as np
import xxhash
from msgspec import Struct, field
from numpy.typing import NDArray

from gleaner.logic.naming import Signature
from gleaner.logic.symbols import Ids
from gleaner.logic.terms import Predicate
from gleaner.task.rows import Mask
from gleaner.task.task import Headers, Task

_MOST_REMEMBERED = 500  # positives


class Family(Struct):
    """Clauses that cover much the same examples. The first stands for them all."""

    clauses: list[int]
    share: float  # of the influence of the clauses that matter
    against: bool  # they lower the score


class Seen(Struct):
    """Which examples a model learned from, so that a report can tell them from held-out ones."""

    digest: str = ""  # of all the task's examples
    roles: bytes = b""  # compressed, by rising hash: 0 for held out, 1 for tuning and 2 for searched
    positives: list[int] = []  # the hashes of some that were searched

    @classmethod
    def of(cls, task: Task, searched: Mask, tuning: Mask) -> "Seen":
        hashes = _hashes(task.examples.rows, task.symbols.texts)
        order = np.argsort(hashes)
        roles = zlib.compress(np.where(searched, 2, tuning).astype(np.uint8)[order].tobytes(), 1)
        some = np.unique(hashes[searched & task.examples.labels] >> 16)[:_MOST_REMEMBERED]
        return cls(xxhash.xxh3_64_hexdigest(hashes[order].data), roles, some.tolist())

    def roles_in(self, task: Task) -> NDArray[np.uint8] | None:
        """None if the task has some of the positives searched, and is not the one that the model learned from."""
        hashes = _hashes(task.examples.rows, task.symbols.texts)
        order, roles = np.argsort(hashes), np.zeros(len(hashes), np.uint8)
        if xxhash.xxh3_64_hexdigest(hashes[order].data) == self.digest:
            roles[order] = np.frombuffer(zlib.decompress(self.roles), np.uint8)
            return roles
        return None if self._has_any(hashes) or not self.digest else roles

    def overlaps(self, task: Task) -> bool:
        """Whether some of the task's positives were searched."""
        return self._has_any(_hashes(task.examples.rows[task.examples.labels], task.symbols.texts))

    def _has_any(self, hashes: NDArray[np.uint64]) -> bool:
        return bool(np.isin(hashes >> 16, np.array(self.positives, np.uint64)).any())


class Legend(Struct):
    signatures: list[Signature] = []
    headers: Headers = field(default_factory=Headers)
    families: list[Family] = []  # by falling share
    predicates: list[tuple[Predicate, float]] = []  # by falling share of the influence
    reads_target: bool = False  # the clauses depend on the background's own definition of the target
    seen: Seen = field(default_factory=Seen)
    constants_as_typed: bool = False  # a BoostSRL task is read with 2.0 apart from 2, and with no variables

    def check(self, clauses: int) -> None:
        if not all(family.clauses and all(0 <= n < clauses for n in family.clauses) for family in self.families):
            raise ValueError("a family names a clause that is not there")


def _hashes(rows: Ids, texts: list[str]) -> NDArray[np.uint64]:
    """A number per example that depends only on its text."""
    used, codes = np.flatnonzero(np.bincount(rows.ravel())), np.zeros(len(texts), np.uint64)
    codes[used] = np.array([xxhash.xxh3_64_intdigest(texts[value].encode()) for value in used.tolist()], np.uint64)
    hashes = np.zeros(len(rows), np.uint64)
    for column in rows.T:
        hashes = hashes * np.uint64(0x9E3779B97F4A7C15) + codes[column]
    return hashes
