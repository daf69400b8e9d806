"""Runs a learner's jobs, and keeps their cost, trace and checkpoint. A pool says where they run."""

import math
import time
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Generic, Protocol, TextIO, get_type_hints

import msgspec
import numpy as np
import xxhash

from gleaner.engine.bulk.matching import on_threads
from gleaner.engine.compiled import Array
from gleaner.logic.clauses import Clause
from gleaner.search.job import Cost, Item, Job, Result
from gleaner.search.problem import Problem
from gleaner.support import cache
from gleaner.support.checkpoint import Checkpoint
from gleaner.support.stopping import Stop
from gleaner.task.coverage import Matches

_POLL_SECONDS = 0.05
_GRACE_SECONDS = 0.7  # for running jobs to hand in what they have

Work = Callable[[Job, Any], Any]


@dataclass
class Outcome(Generic[Result]):
    result: Result
    cost: Cost
    whole: bool
    traces: list[list[str]] = field(default_factory=list)


def run_job(
    work: Work, problem: Problem, item: object, stop: Array, traced: bool, running: dict[int, Job]
) -> Outcome[Any] | None:
    if stop[0]:
        return None
    with problem.engine.workspace() as workspace:
        job = Job(problem, workspace, stop, traced)
        running[id(job)] = job
        try:
            return Outcome(work(job, item), job.cost, not job.stopped, job.traces)
        finally:
            del running[id(job)]


class Pool(Protocol):
    def start(self, work: Work, problem: Problem, items: Sequence[Any], traced: bool) -> list[Future[Any]]:
        """Start `run_job` on each item."""

    def stop(self) -> None:
        """Ask the jobs that were last started to finish now."""

    def scored_so_far(self) -> int:
        """By the jobs that are running."""


class Threads:
    def __init__(self, count: int) -> None:
        self._executor = ThreadPoolExecutor(count)
        self._flag = np.zeros(1, np.uint8)
        self._running: dict[int, Job] = {}

    def start(self, work: Work, problem: Problem, items: Sequence[Any], traced: bool) -> list[Future[Any]]:
        self._flag = np.zeros(1, np.uint8)
        return [
            self._executor.submit(run_job, work, problem, item, self._flag, traced, self._running) for item in items
        ]

    def stop(self) -> None:
        self._flag[0] = 1

    def scored_so_far(self) -> int:
        return sum(job.cost.scored for job in list(self._running.values()))


@dataclass
class Execution:
    """Where and how long to run. `progress` is told the clauses scored, and the share of the work that is done."""

    pool: Pool
    threads: int
    stop: Stop = field(default_factory=Stop)
    checkpoint: Checkpoint | None = None
    trace: TextIO | None = None
    progress: Callable[[int, float], None] = lambda scored, share: None


@dataclass
class Run:
    """The runner of one model's jobs."""

    execution: Execution
    name: str  # of the method and its options
    planned: float  # clauses, in all
    deadline: float = math.inf
    cost: Cost = field(default_factory=Cost)  # of this run
    resumed: Cost = field(default_factory=Cost)  # of the jobs that the checkpoint had
    partial: bool = False
    last_search_ended: float = 0
    _maps: int = 0
    _searches: int = 0
    _behind: int = 0  # planned clauses of the earlier maps

    @property
    def stopped(self) -> bool:
        return not self.execution.stop.seconds_left or time.monotonic() >= self.deadline

    def cover(self, problem: Problem, clauses: Sequence[Clause]) -> Matches:
        return problem.match(clauses, on_threads(self.threads))

    def gives_up(self) -> bool:
        self.partial |= self.stopped
        return self.partial

    @property
    def threads(self) -> int:
        return self.execution.threads

    def map(
        self, work: Callable[[Job, Item], Result], problem: Problem, items: Sequence[Item], clauses: int
    ) -> list[Result]:
        self._maps += 1
        keys = self._keys(problem, len(items))
        results = self._recall(work, keys)
        waiting = [number for number in range(len(items)) if number not in results]
        if waiting and not self.stopped:
            pool, traced = self.execution.pool, self.execution.trace is not None
            futures = pool.start(work, problem, [items[number] for number in waiting], traced)
            try:
                self._gather(dict(zip(futures, waiting, strict=True)), keys, results, clauses / len(items))
            except BaseException:
                pool.stop()
                raise
        self._behind += clauses
        self.partial |= len(results) < len(items)
        self.last_search_ended = time.monotonic()
        return [results[number] for number in sorted(results)]

    def _gather(self, running: dict[Future[Any], int], keys: list[str], results: dict[int, Any], each: float) -> None:
        execution, give_up = self.execution, math.inf
        unwritten: dict[int, list[list[str]]] = {}
        while running and time.monotonic() < give_up:
            if self.stopped and give_up == math.inf:
                execution.pool.stop()
                give_up = time.monotonic() + _GRACE_SECONDS
            for future in wait(running, _POLL_SECONDS, FIRST_COMPLETED).done:
                number = running.pop(future)
                if outcome := future.result():
                    results[number] = outcome.result
                    self._account(outcome, keys[number])
                    unwritten[number] = outcome.traces
            self._write_traces(unwritten, min(running.values(), default=math.inf))
            lately = execution.pool.scored_so_far()
            execution.progress(
                self.cost.scored + lately, (self._behind + len(results) * each + lately) / max(self.planned, 1)
            )
        self._write_traces(unwritten, math.inf)

    def _write_traces(self, unwritten: dict[int, list[list[str]]], before: float) -> None:
        """Searches are numbered in the order of their jobs, whichever finished first."""
        for number in sorted(job for job in unwritten if job < before):
            for pieces in unwritten.pop(number):
                self._searches += 1
                assert self.execution.trace
                self.execution.trace.writelines(
                    f"{self._searches},{row}\n" for p in pieces for row in p.split("\n")[:-1]
                )

    def _account(self, outcome: Outcome[Any], key: str) -> None:
        self.cost += outcome.cost
        self.partial |= not outcome.whole
        if self.execution.checkpoint and not self.partial and key:
            self.execution.checkpoint.add(key, Outcome(outcome.result, outcome.cost, True))

    def _keys(self, problem: Problem, count: int) -> list[str]:
        task, examples = (
            problem.task,
            xxhash.xxh3_128_hexdigest(problem.positives.tobytes() + problem.negatives.tobytes()),
        )
        code = cache.code_digest()
        whole = cache.digest(task.digest, task.settings, code, self.name, self._maps, examples)
        return [f"{whole}-{number}" if task.digest else "" for number in range(count)]

    def _recall(self, work: Callable[..., Any], keys: list[str]) -> dict[int, Any]:
        saved, results = self.execution.checkpoint.saved if self.execution.checkpoint else {}, {}
        for number, key in enumerate(keys):
            if key in saved:
                kind = get_type_hints(work.func if isinstance(work, partial) else work)["return"]
                outcome = msgspec.json.decode(saved[key], type=Outcome[kind])  # type: ignore[valid-type]
                results[number] = outcome.result
                self.resumed += outcome.cost
        return results
