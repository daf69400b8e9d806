"""Runs a learner's jobs, and keeps their cost, trace and checkpoint. A pool decides where they run."""

import math
import time
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Protocol, TextIO, get_type_hints

import msgspec
import numpy as np
import xxhash

from gleaner.engine.bulk.matching import on_threads
from gleaner.engine.compiled import Array
from gleaner.logic.clauses import Clause
from gleaner.search.job import Cost, Job
from gleaner.search.problem import Problem
from gleaner.support import cache
from gleaner.support.checkpoint import Checkpoint
from gleaner.support.stopping import Stop
from gleaner.task.coverage import Matches

_POLL_SECONDS = 0.05  # how soon a stop is noticed, and how often progress is reported
_GRACE_SECONDS = 0.7  # after a stop, running jobs have this long to hand in what they have

Work = Callable[[Job, Any], Any]
Traces = list[list[str]]  # for each search of a job, its CSV rows in pieces of whole lines


@dataclass
class Outcome[Result]:
    """What a job hands in."""

    result: Result
    cost: Cost
    whole: bool  # no stop cut it short
    traces: Traces = field(default_factory=list)


def new_stop_flag() -> Array:
    """An array of one byte, which kernels can read. Setting it to 1 asks the jobs that share it to finish."""
    return np.zeros(1, np.uint8)


def run_job(
    work: Work, problem: Problem, item: object, stop_flag: Array, traced: bool, running: dict[int, Job]
) -> Outcome[Any] | None:
    """Do the work on one item, unless a stop came first. The job is listed in `running` while it runs."""
    if stop_flag[0]:
        return None
    with problem.engine.workspace() as workspace:
        job = Job(problem, workspace, stop_flag, traced)
        running[id(job)] = job
        try:
            result = work(job, item)
            return Outcome(result, job.cost, not job.stopped, job.traces)
        finally:
            del running[id(job)]


class Pool(Protocol):
    """Where jobs run: on `Threads`, or on the `Cluster` of cluster.py."""

    def start(self, work: Work, problem: Problem, items: Sequence[Any], traced: bool) -> list[Future[Any]]:
        """Start `run_job` on each item."""

    def stop(self) -> None:
        """Ask the jobs that were last started to finish now."""

    def scored_so_far(self) -> int:
        """The clauses that the running jobs have scored."""


class Threads:
    """A pool of threads in this process."""

    def __init__(self, count: int) -> None:
        self._executor = ThreadPoolExecutor(count)
        self._stop_flag = new_stop_flag()
        self._running: dict[int, Job] = {}

    def start(self, work: Work, problem: Problem, items: Sequence[Any], traced: bool) -> list[Future[Any]]:
        self._stop_flag = new_stop_flag()
        return [
            self._executor.submit(run_job, work, problem, item, self._stop_flag, traced, self._running)
            for item in items
        ]

    def stop(self) -> None:
        self._stop_flag[0] = 1

    def scored_so_far(self) -> int:
        return sum(job.cost.scored for job in list(self._running.values()))


@dataclass
class Execution:
    """Where and how long to run, and what to record on the way."""

    pool: Pool
    threads: int
    stop: Stop = field(default_factory=Stop)
    checkpoint: Checkpoint | None = None
    trace: TextIO | None = None
    progress: Callable[[int, float], None] = lambda scored, share_done: None
    data_digest: str = ""  # identifies the data in the checkpoint. Without it, nothing is recorded there


@dataclass
class Run:
    """Runs the jobs of one model. It is the `Runner` that a learner is given, and each call of `map` is a batch."""

    execution: Execution
    name: str  # identifies the method and its options
    planned: float  # the clauses that the model is expected to score in all
    deadline: float = math.inf
    cost: Cost = field(default_factory=Cost)  # of the jobs that ran
    resumed: Cost = field(default_factory=Cost)  # of the jobs that were taken from the checkpoint
    partial: bool = False
    last_search_ended: float = 0
    _batches: int = 0
    _searches_traced: int = 0
    _planned_before: int = 0  # the clauses of the earlier batches

    @property
    def threads(self) -> int:
        return self.execution.threads

    @property
    def stopped(self) -> bool:
        return not self.execution.stop.seconds_left or time.monotonic() >= self.deadline

    def gives_up(self) -> bool:
        if self.stopped:
            self.partial = True
        return self.partial

    def cover(self, problem: Problem, clauses: Sequence[Clause]) -> Matches:
        return problem.match(clauses, on_threads(self.threads))

    def map[Item, Result](
        self, work: Callable[[Job, Item], Result], problem: Problem, items: Sequence[Item], clauses: int
    ) -> list[Result]:
        """Do one job per item. The results are in the order of the items, whichever job finished first."""
        self._batches += 1
        keys = self._checkpoint_keys(problem, len(items))
        results = self._results_in_checkpoint(work, keys)
        waiting = [number for number in range(len(items)) if number not in results]
        if waiting and not self.stopped:
            pool = self.execution.pool
            futures = pool.start(work, problem, [items[number] for number in waiting], self.execution.trace is not None)
            try:
                self._gather(dict(zip(futures, waiting, strict=True)), keys, results, clauses / len(items))
            except BaseException:
                pool.stop()
                raise
        self._planned_before += clauses
        if len(results) < len(items):
            self.partial = True
        self.last_search_ended = time.monotonic()
        return [results[number] for number in sorted(results)]

    def _gather(
        self, running: dict[Future[Any], int], keys: list[str], results: dict[int, Any], clauses_per_job: float
    ) -> None:
        """Wait for the running jobs, and put each one's result in `results` under its number."""
        give_up_at = math.inf
        unwritten: dict[int, Traces] = {}
        while running and time.monotonic() < give_up_at:
            if self.stopped and give_up_at == math.inf:
                self.execution.pool.stop()
                give_up_at = time.monotonic() + _GRACE_SECONDS
            for future in wait(running, _POLL_SECONDS, FIRST_COMPLETED).done:
                number = running.pop(future)
                outcome = future.result()
                if outcome:
                    results[number] = outcome.result
                    unwritten[number] = outcome.traces
                    self._record(outcome, keys[number])
            self._write_traces(unwritten, before_job=min(running.values(), default=math.inf))
            self._report_progress(len(results) * clauses_per_job)
        self._write_traces(unwritten, before_job=math.inf)

    def _report_progress(self, clauses_of_finished_jobs: float) -> None:
        under_way = self.execution.pool.scored_so_far()
        done = self._planned_before + clauses_of_finished_jobs + under_way
        self.execution.progress(self.cost.scored + under_way, done / max(self.planned, 1))

    def _write_traces(self, unwritten: dict[int, Traces], before_job: float) -> None:
        """Searches are numbered in the order of their jobs, so a trace waits until all earlier jobs are done."""
        for number in sorted(job for job in unwritten if job < before_job):
            for pieces in unwritten.pop(number):
                self._searches_traced += 1
                assert self.execution.trace
                rows = (row for piece in pieces for row in piece.split("\n")[:-1])
                self.execution.trace.writelines(f"{self._searches_traced},{row}\n" for row in rows)

    def _record(self, outcome: Outcome[Any], key: str) -> None:
        self.cost += outcome.cost
        if not outcome.whole:
            self.partial = True
        if self.execution.checkpoint and self.execution.data_digest and not self.partial:
            self.execution.checkpoint.add(key, Outcome(outcome.result, outcome.cost, whole=True))

    def _checkpoint_keys(self, problem: Problem, jobs: int) -> list[str]:
        """A key per job, which changes with everything that could change the job's result."""
        task = problem.task
        searched = xxhash.xxh3_128_hexdigest(problem.positives.tobytes() + problem.negatives.tobytes())
        # Co-training makes examples of its own, so in two folds the same positions can hold different examples.
        examples = xxhash.xxh3_128_hexdigest(task.examples.rows.tobytes())
        data = [self.execution.data_digest, task.digest, task.settings, examples, searched]
        batch = cache.digest(data, cache.code_digest(), self.name, self._batches)
        return [f"{batch}-{number}" for number in range(jobs)]

    def _results_in_checkpoint(self, work: Work, keys: list[str]) -> dict[int, Any]:
        """By job number. They are decoded as the type that `work` is annotated to return."""
        saved = self.execution.checkpoint.saved if self.execution.checkpoint else {}
        results = {}
        for number, key in enumerate(keys):
            if key in saved:
                function = work.func if isinstance(work, partial) else work
                result_type = get_type_hints(function)["return"]
                outcome = msgspec.json.decode(saved[key], type=Outcome[result_type])  # type: ignore[valid-type]
                results[number] = outcome.result
                self.resumed += outcome.cost
        return results
