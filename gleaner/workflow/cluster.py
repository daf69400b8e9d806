"""A pool of dask.distributed workers. They run the same jobs as threads do."""

import pickle
import secrets
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, Future
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
from distributed import Client, WorkerPlugin, get_worker

from gleaner.engine.compiled import Array
from gleaner.engine.engine import Engine
from gleaner.search.problem import Problem
from gleaner.task.coverage import Bits, pack, unpack
from gleaner.workflow.execution import Outcome, Work, run_job

_WATCH_SECONDS = 2
# What a client raises without its scheduler depends on how far it has come in closing itself.
_SCHEDULER_GONE = (OSError, RuntimeError, AttributeError, CancelledError)

Split = tuple[str, Bits, Bits, int]  # a problem without its engine


class _Resident(WorkerPlugin):
    """The engine, sent once to each worker, also to those that join later."""

    def __init__(self, engine: Engine) -> None:
        self.packed = pickle.dumps(engine, pickle.HIGHEST_PROTOCOL)

    def setup(self, worker: Any) -> None:
        self.engine: Engine = pickle.loads(self.packed)
        self.packed = b""
        self.flags: dict[int, Array] = {}
        self.problem: Problem | None = None
        self.lock = threading.Lock()

    def teardown(self, worker: Any) -> None:
        for flag in self.flags.values():
            flag[0] = 1

    def flag(self, batch: int) -> Array:
        return self.flags.setdefault(batch, np.zeros(1, np.uint8))

    def problem_for(self, split: Split) -> Problem:
        name, searched, tuning, random_state = split
        with self.lock:
            if not self.problem or self.problem.name != name:
                size = len(self.engine.task.examples)
                engine = self.problem.engine if self.problem else self.engine  # its cache may serve again
                fitted = Problem.fitted(engine, unpack(searched, size), unpack(tuning, size), random_state)
                self.problem = replace(fitted, name=name)
            return self.problem


def _run(item: object, plugin: str, batch: int, work: Work, split: Split, traced: bool) -> Outcome[Any] | None:
    resident = get_worker().plugins[plugin]
    return run_job(work, resident.problem_for(split), item, resident.flag(batch), traced, {})


def _stop(plugin: str, batch: int, dask_worker: Any) -> None:
    dask_worker.plugins[plugin].flag(batch)[0] = 1


class Cluster:
    def __init__(self, address: str, engine: Engine, warn: Callable[[list[str]], None]) -> None:
        self._client = Client(address, set_as_default=False)
        self._plugin, self._batch = f"gleaner-{secrets.token_hex(8)}", 0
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
        self._client.register_plugin(_Resident(engine), name=self._plugin)

    def start(self, work: Work, problem: Problem, items: Sequence[Any], traced: bool) -> list[Future[Any]]:
        self._batch += 1
        if problem.engine.original is not self._engine:  # each supplied split has its own
            self._send(problem.engine.original)
        split = problem.name, pack(problem.searched), pack(problem.tuning), problem.random_state
        shared = pickle.dumps((self._plugin, self._batch, work, split, traced))  # or Dask would look inside them
        return [self._executor.submit(_run_pickled, pickle.dumps(item), shared) for item in items]

    def stop(self) -> None:
        with suppress(*_SCHEDULER_GONE):
            self._client.run(_stop, self._plugin, self._batch, on_error="ignore")

    def scored_so_far(self) -> int:
        return 0

    def close(self) -> None:
        self._closed.set()
        self._watcher.join()
        with suppress(*_SCHEDULER_GONE):
            self._client.unregister_worker_plugin(self._plugin)
        self._client.close()


def _run_pickled(item: bytes, shared: bytes) -> Outcome[Any] | None:
    return _run(pickle.loads(item), *pickle.loads(shared))
