"""One worker for all the variants of a background. It starts on first use, and gets only the predicates it needs."""

import os
import threading
import weakref
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain

from gleaner.logic.terms import Predicate
from gleaner.prolog.worker import Worker
from gleaner.task.background import COST, REFINE, Background
from gleaner.task.settings import Settings


class SharedWorker:
    """Threads, and backgrounds that differ in some of their predicates, take turns with the worker."""

    def __init__(self, background: Background) -> None:
        self._worker: Worker | None = None
        self._lock = threading.Lock()
        self._background = background  # the variant that the worker holds now
        self._sent: set[Predicate] = set()
        self._prepared_goals: set[str] = set()  # all that these can reach has been sent
        _ALL_SHARED_WORKERS.add(self)

    @contextmanager
    def borrow(self, background: Background, settings: Settings, goals: str) -> Iterator[Worker]:
        """The worker, for this thread alone, with the predicates that the text of some goals can reach."""
        with self._lock:
            worker = self._worker
            if worker is None or not worker.kill.alive:
                worker = self._start(background, settings)
            try:
                if background is not self._background:
                    self._switch_to(background, worker)
                if goals and goals not in self._prepared_goals:
                    self._send_predicates(goals, worker)
                yield worker
            except BaseException:
                worker.kill()  # it may be in the middle of a reply
                raise

    def kill(self) -> None:
        if self._worker:
            self._worker.kill()

    def leave_to_parent(self) -> None:
        """Forget the worker without killing it."""
        if self._worker:
            self._worker.kill.detach()
        self._worker = None
        self._lock = threading.Lock()

    def _start(self, background: Background, settings: Settings) -> Worker:
        worker = self._worker = Worker(background.trusted, settings)
        self._background = background
        self._sent = set()
        self._prepared_goals = set()
        worker.tell(f"own([{indicators(background.predicates)}])")
        for declaration in background.declarations:
            worker.tell(f"declare({declaration})")
        has_hooks = background.constrains or not background.predicates.isdisjoint([COST, REFINE])
        if has_hooks or "aleph_" in background.text_of_rules:
            worker.tell(f"offer_helpers([{_setting_pairs(settings)}])")
        return worker

    def _switch_to(self, background: Background, worker: Worker) -> None:
        """Have the worker forget the predicates that differ. Variants share the very objects of the others."""
        before = self._background
        stale = {
            predicate
            for predicate in background.predicates | before.predicates
            if background.facts.get(predicate) is not before.facts.get(predicate)
            or background.rules.get(predicate) is not before.rules.get(predicate)
        }
        if stale:
            worker.tell(f"forget([{indicators(stale)}])")
            self._sent -= stale
            self._prepared_goals = set()
        self._background = background

    def _send_predicates(self, goals: str, worker: Worker) -> None:
        for predicate in sorted(self._background.needed_by(goals) - self._sent):
            clauses = chain(self._background.source(predicate), ["end_of_file.\n"])
            worker.tell(f"add_clauses({indicators([predicate])})", clauses)
            self._sent.add(predicate)
        self._prepared_goals.add(goals)


_ALL_SHARED_WORKERS: weakref.WeakSet[SharedWorker] = weakref.WeakSet()


def _leave_workers_to_parent() -> None:
    """A forked process starts workers of its own, since two processes on one pipe would take each other's replies."""
    for shared in _ALL_SHARED_WORKERS:
        shared.leave_to_parent()


os.register_at_fork(after_in_child=_leave_workers_to_parent)


def indicators(predicates: Iterable[Predicate]) -> str:
    """The predicates as the items of a Prolog list. The brackets allow for a name that is an operator."""
    return ",".join(f"({name})/{arity}" for name, arity in sorted(predicates))


def _setting_pairs(settings: Settings) -> str:
    """The settings that have a value, for Aleph's setting/2, which has whole numbers where we may have floats."""
    pairs = []
    for name, value in vars(settings).items():
        if isinstance(value, float):
            pairs.append(f"{name}-{value:.15g}")
        elif value is not None:
            pairs.append(f"{name}-{str(value).lower()}")
    return ",".join(pairs)
