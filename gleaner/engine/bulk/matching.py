"""What each of a model's clauses covers, by the quickest way that suits them."""

import math
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from gleaner.engine.bulk.columns import Map
from gleaner.engine.bulk.cover import cover_by_parts, looks_built_from_parts
from gleaner.engine.bulk.first_proofs import EngineWitness
from gleaner.engine.engine import Engine
from gleaner.logic.clauses import Clause
from gleaner.support.stopping import StoppedError
from gleaner.task.coverage import Bits, Matches, Packed

# Clauses are handed to threads in batches. Longer batches reuse more cached parts, and shorter ones spread more evenly.
_BATCHES = 16
_LONGEST_BATCH = 128


def on_threads(threads: int, stopped: Callable[[], bool] = lambda: False) -> Map:
    """A `map` that works on so many threads, and raises StoppedError once `stopped` returns True."""

    def map_work(work: Callable[[Any], Any], items: Iterable[Any]) -> list[Any]:
        def unless_stopped(item: Any) -> Any:
            if stopped():
                raise StoppedError
            return work(item)

        if threads == 1:
            return list(map(unless_stopped, items))
        executor = ThreadPoolExecutor(threads)
        try:
            return list(executor.map(unless_stopped, items))
        finally:
            executor.shutdown(wait=False, cancel_futures=True)

    return map_work


def match(
    engine: Engine, clauses: Sequence[Clause], among: Bits, map_work: Map, known: dict[Clause, Packed] | None = None
) -> Matches:
    """What each clause covers. `known` has what earlier calls found among the same examples, and gains the rest."""
    if known is None:
        known = {}
    missing = [clause for clause in dict.fromkeys(clauses) if clause not in known]
    if any(map(looks_built_from_parts, missing)):
        known.update(cover_by_parts(engine, missing, among, map_work))
        missing = [clause for clause in missing if clause not in known]
    _cover_one_by_one(engine, missing, among, map_work, known)
    return Matches((known[clause] for clause in clauses), EngineWitness(engine, clauses))


def _cover_one_by_one(
    engine: Engine, clauses: list[Clause], among: Bits, map_work: Map, known: dict[Clause, Packed]
) -> None:
    def cover_batch(batch: list[Clause]) -> None:
        with engine.workspace() as workspace:  # Neighbouring clauses tend to share parts, which a workspace remembers.
            for clause in batch:
                known[clause] = Packed(engine.cover_in(workspace, clause, among))

    length = min(max(math.ceil(len(clauses) / _BATCHES), 1), _LONGEST_BATCH)
    list(map_work(cover_batch, [clauses[start : start + length] for start in range(0, len(clauses), length)]))
