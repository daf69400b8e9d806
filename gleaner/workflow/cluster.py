"""A pool of dask.distributed workers. They run the same jobs as threads do."""

import pickle
import secrets
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, Future
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

from distributed import Client, WorkerPlugin, get_worker
from distributed.client import ClosedClientError

from gleaner.aggregates.offering import offering
from gleaner.engine.compiled import Array
from gleaner.engine.engine import Engine
from gleaner.logic.aggregates import Definition
from gleaner.search.problem import Problem
from gleaner.task.coverage import Bits, pack, unpack
from gleaner.workflow.execution import Outcome, Work, new_stop_flag, run_job

_WATCH_SECONDS = 2  # between two questions to the scheduler about its workers
# What a client raises without its scheduler depends on how far it has come in closing itself.
_SCHEDULER_GONE = (OSError, RuntimeError, AttributeError, CancelledError, ClosedClientError)


class _ProblemSpec(NamedTuple):
    """A problem without its engine, which each worker has already."""

    name: str
    searched: Bits
    tuning: Bits
    random_state: int
    aggregates: list[Definition]


class _Batch(NamedTuple):
    """What the jobs of one call to `start` share."""

    plugin: str
    number: int
    work: Work
    problem: _ProblemSpec
    traced: bool


class _WorkerState(WorkerPlugin):
    """The engine, which is sent once to each worker, also to those that join later."""

    def __init__(self, engine: Engine) -> None:
        self.pickled_engine = pickle.dumps(engine, pickle.HIGHEST_PROTOCOL)

    def setup(self, worker: Any) -> None:
        self.engine: Engine = pickle.loads(self.pickled_engine)
        self.pickled_engine = b""
        self.stop_flags: dict[int, Array] = {}  # by batch
        self.problem: Problem | None = None
        self.lock = threading.Lock()

    def teardown(self, worker: Any) -> None:
        for flag in self.stop_flags.values():
            flag[0] = 1

    def stop_flag(self, batch: int) -> Array:
        return self.stop_flags.setdefault(batch, new_stop_flag())

    def problem_for(self, spec: _ProblemSpec) -> Problem:
        """The last problem is kept, since the next job is likely to need it too."""
        with self.lock:
            if not self.problem or self.problem.name != spec.name:
                size = len(self.engine.task.examples)
                if self.problem and self.problem.task.aggregates == spec.aggregates:
                    engine = self.problem.engine  # its cache may serve again
                else:
                    engine = offering(self.engine, spec.aggregates)
                searched, tuning = unpack(spec.searched, size), unpack(spec.tuning, size)
                problem = Problem.fitted(engine, searched, tuning, spec.random_state)
                self.problem = replace(problem, name=spec.name)
            return self.problem


def _run_on_worker(pickled_item: bytes, pickled_batch: bytes) -> Outcome[Any] | None:
    batch: _Batch = pickle.loads(pickled_batch)
    state = get_worker().plugins[batch.plugin]
    problem = state.problem_for(batch.problem)
    return run_job(batch.work, problem, pickle.loads(pickled_item), state.stop_flag(batch.number), batch.traced, {})


def _stop_on_worker(plugin: str, batch: int, dask_worker: Any) -> None:
    dask_worker.plugins[plugin].stop_flag(batch)[0] = 1


class Cluster:
    """The `Pool` of a Dask scheduler's workers. Close it after use."""

    def __init__(self, address: str, engine: Engine, warn: Callable[[list[str]], None]) -> None:
        self._client = Client(address, set_as_default=False)
        self._plugin = f"gleaner-{secrets.token_hex(8)}"  # several runs may share a cluster
        self._batch = 0
        self._send(engine)
        self._executor = self._client.get_executor(pure=False)
        self._closed = threading.Event()
        self._watcher = threading.Thread(target=self._watch, args=(address, warn), daemon=True)
        self._watcher.start()

    def _watch(self, address: str, warn: Callable[[list[str]], None]) -> None:
        """Say when there is no worker, at the start or later. Jobs wait, since a batch queue may yet send one."""
        had_workers = True
        with suppress(*_SCHEDULER_GONE):  # the jobs report a scheduler that has gone
            while not self._closed.is_set():
                has_workers = bool(self._client.nthreads())
                if had_workers and not has_workers:
                    warn([f"{address} has no worker, so the run waits for one. Start it with: dask worker {address}"])
                had_workers = has_workers
                self._closed.wait(_WATCH_SECONDS)

    def _send(self, engine: Engine) -> None:
        self._engine = engine
        self._client.register_plugin(_WorkerState(engine), name=self._plugin)

    def start(self, work: Work, problem: Problem, items: Sequence[Any], traced: bool) -> list[Future[Any]]:
        self._batch += 1
        if problem.engine.original is not self._engine:  # each supplied split has its own
            self._send(problem.engine.original)
        searched, tuning = pack(problem.searched), pack(problem.tuning)
        spec = _ProblemSpec(problem.name, searched, tuning, problem.random_state, problem.task.aggregates)
        # The arguments are pickled here, because Dask would otherwise search them for tasks of its own.
        batch = pickle.dumps(_Batch(self._plugin, self._batch, work, spec, traced))
        return [self._executor.submit(_run_on_worker, pickle.dumps(item), batch) for item in items]

    def stop(self) -> None:
        with suppress(*_SCHEDULER_GONE):
            self._client.run(_stop_on_worker, self._plugin, self._batch, on_error="ignore")

    def scored_so_far(self) -> int:
        return 0  # a worker reports nothing until its job is done

    def close(self) -> None:
        self._closed.set()
        self._watcher.join()
        with suppress(*_SCHEDULER_GONE):
            self._client.unregister_worker_plugin(self._plugin)
        self._client.close()
