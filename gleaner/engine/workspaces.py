"""The working memory and the caches that threads borrow while they prove clauses on one set of examples."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from gleaner.engine.layout import Sample, Scratch, new_sample, new_scratch
from gleaner.logic.symbols import Ids
from gleaner.task.settings import MAX_CLAUSE_LENGTH


@dataclass
class Workspace:
    """What one thread needs to prove clauses."""

    scratch: Scratch
    sample: Sample
    cached_for: object  # The identity of the background for which the cached results hold.
    probe: tuple[str, Sample] | None = None  # Some of the examples, after the name of the problem that chose them.
    handed_on: Any = None  # The arrays that one search leaves for the next to reuse.


class WorkspacePool:
    """Lends each thread a workspace, and keeps it for the next borrower."""

    def __init__(self, heads: Ids, width: int, most_literals: int, cache_bytes: int) -> None:
        """Literals have up to `width` arguments, and a bottom clause has up to `most_literals` of them."""
        self._heads = heads
        self._width = width
        self._most_literals = most_literals
        self._cache_bytes = cache_bytes
        self._idle: list[Workspace] = []
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy in another process starts empty."""
        return WorkspacePool, (self._heads, self._width, self._most_literals, self._cache_bytes)

    @contextmanager
    def borrow(self, identity: object) -> Iterator[Workspace]:
        """A workspace whose cache holds for the background with this identity. After an error, it is not reused."""
        with self._lock:
            workspace = self._idle.pop() if self._idle else None
        if workspace is None:
            workspace = self._with_empty_cache(self._new_scratch(), identity)
        elif workspace.cached_for is not identity:
            workspace = self._with_empty_cache(workspace.scratch, identity)
        yield workspace
        with self._lock:
            self._idle.append(workspace)

    def _new_scratch(self) -> Scratch:
        most_variables = self._heads.shape[1] + self._width * max(self._most_literals, MAX_CLAUSE_LENGTH)
        return new_scratch(self._heads, self._width, most_variables)

    def _with_empty_cache(self, scratch: Scratch, identity: object) -> Workspace:
        # The last quarter of the memory is left for the cache of the search's probe.
        return Workspace(scratch, new_sample(self._heads, self._cache_bytes * 3 // 4), identity)
