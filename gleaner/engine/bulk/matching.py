"""What each of a model's clauses covers, by the quickest way that suits them."""

import math
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from gleaner.engine.bulk.columns import Map
from gleaner.engine.bulk.cover import cover_by_parts, is_compound
from gleaner.engine.bulk.first_proofs import EngineWitness
from gleaner.engine.engine import Engine
from gleaner.logic.clauses import Clause
from gleaner.support.stopping import StoppedError
from gleaner.task.coverage import Bits, Matches, Packed

_PIECES = 16


def on_threads(threads: int, stopped: Callable[[], bool] = lambda: False) -> Map:
    """A `map` that gives up once it is told to stop."""

    def each(work: Callable[[Any], Any], items: Iterable[Any]) -> list[Any]:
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

    return each


def match(
    engine: Engine, clauses: Sequence[Clause], among: Bits, each: Map, known: dict[Clause, Packed] | None = None
) -> Matches:
    """`known` has what earlier calls found among the same examples, and gains the rest."""
    known = {} if known is None else known
    missing = [clause for clause in dict.fromkeys(clauses) if clause not in known]
    if any(map(is_compound, missing)):
        known.update(cover_by_parts(engine, missing, among, each))
        missing = [clause for clause in missing if clause not in known]

    def cover_some(start: int) -> None:  # neighbours tend to share parts, which a workspace remembers
        with engine.workspace() as workspace:
            known.update({c: Packed(engine.cover_in(workspace, c, among)) for c in missing[start : start + length]})

    length = min(max(math.ceil(len(missing) / _PIECES), 1), 128)
    list(each(cover_some, range(0, len(missing), length)))
    return Matches((known[clause] for clause in clauses), EngineWitness(engine, clauses))
