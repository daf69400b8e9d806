"""Modes for predicates that are declared without directions. A rule or a built-in is tried on the task's own values."""

import itertools
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from gleaner.logic.modes import ANY_TYPE, INPUT, OUTPUT, Mode, Place
from gleaner.logic.symbols import Ids, Symbols
from gleaner.prepare.mode_inference import DEEPEST
from gleaner.prolog.session import Session
from gleaner.task.task import Task

_VALUES_PER_COLUMN = 8
_MOST_CALLS = 200  # per trial of a mode
_TRIAL_INFERENCES, _TRIAL_ANSWERS = 1_000_000, 10_000  # per call. A direction that needs more is taken not to end


def _entered_by_any(mode: Mode) -> list[Mode]:
    """The modes of a table: each argument in turn is the only input."""
    places = range(len(mode.places))
    return [_with_inputs(mode, [place]) for place in places] or [mode]


def with_directions(task: Task, undirected: list[Mode], untyped: bool) -> tuple[list[Mode], list[Mode]]:
    """The task's head modes and body modes, with directions for the `undirected` ones.

    Without types, a predicate of numbers or of lists may raise on other values. Then these get types of their own.
    """
    limits = replace(task.settings, inferences=_TRIAL_INFERENCES, answers=_TRIAL_ANSWERS)
    session = Session(task.background, limits)
    try:
        trials = _Trials(task, session, undirected, by_kind=False)
        if untyped and trials.failed:
            by_kind = _Trials(task, session, undirected, by_kind=True)
            if by_kind.is_consistent and len(by_kind.failed) < len(trials.failed):
                trials = by_kind
    finally:
        session.close()
    return trials.heads, trials.bodies


class _Trials:
    """Finds the modes that work. `by_kind` types each argument by the kind of its values: number, list or any other."""

    def __init__(self, task: Task, session: Session, undirected: list[Mode], by_kind: bool) -> None:
        self.task, self.session, self.undirected, self.by_kind = task, session, undirected, by_kind
        self.values: dict[str, dict[int, None]] = defaultdict(dict)  # a sample per type, in a fixed order
        self.is_consistent = True  # no argument holds values of several kinds
        self.heads = [self._learn_from(mode, task.examples.rows) for mode in task.head_modes]
        background = task.background
        found: dict[Mode, list[Mode]] = {}
        for mode in task.body_modes:
            if mode.predicate in background.facts and mode.predicate not in background.rules:
                typed = self._learn_from(mode, background.facts[mode.predicate])
                found[mode] = _entered_by_any(typed) if mode in undirected else [typed]
        computed = [mode for mode in task.body_modes if mode not in found]
        for _ in range(DEEPEST):  # the outputs of one round are inputs of the next
            found |= {mode: self._working(mode) for mode in computed}
        self.failed = [mode for mode in computed if not found[mode]]
        # A predicate that works in no way stays as declared, so that the user sees its error.
        self.bodies = [working for mode in task.body_modes for working in found[mode] or [mode]]

    def _working(self, mode: Mode) -> list[Mode]:
        """The directions that neither raise nor leave an output open. If none has an answer, it is a test."""
        places = range(len(mode.places))
        if mode not in self.undirected or len(places) < 2:
            return [working for working, _ in self._try_all([mode])]
        if mode.predicate in self.task.background.tabular:
            directions = _entered_by_any(mode)
        else:
            directions = [_with_inputs(mode, set(places) - {output}) for output in reversed(places)]
        results = list(self._try_all(directions))
        if not any(answered for _, answered in results):
            results += self._try_all([mode])
        return [working for working, _ in results]

    def _try_all(self, modes: list[Mode]) -> Iterator[tuple[Mode, bool]]:
        """The modes that work, each with whether it gave an answer."""
        for mode in [typed for given in modes for typed in self._typings(given)]:
            rows = self._answers(mode)
            if rows is None:
                continue
            if self.by_kind and mode.positions(OUTPUT) and not len(rows):
                continue  # only an answer shows the kind of an output
            yield self._learn_from(mode, rows), bool(len(rows))

    def _typings(self, mode: Mode) -> Iterator[Mode]:
        if not self.by_kind:
            yield mode
            return
        choices = [sorted(self.values) if place.role == INPUT else [place.type] for place in mode.places]
        for types in itertools.product(*choices):
            yield _with_types(mode, types)

    def _answers(self, mode: Mode) -> Ids | None:
        """What a sample of calls gives, or None if one of them raises, does not end or leaves an output open."""
        pools = [list(self.values.get(mode.places[place].type, ())) for place in mode.inputs]
        if math.prod(map(len, pools)) <= _MOST_CALLS:
            inputs = np.array(list(itertools.product(*pools)), np.int32)
        else:
            random = np.random.default_rng(0)
            inputs = np.column_stack([random.choice(pool, _MOST_CALLS) for pool in pools])
        calls = np.tile(~np.arange(len(mode.places), dtype=np.int32), (len(inputs), 1))
        if not len(calls):
            return calls
        calls[:, mode.inputs] = inputs
        for recall in (1, None):  # endless open answers show in the first, and all of them would fill the memory
            answers = self.session.solve(mode.shape, calls, recall)
            if answers.trouble or answers.open:
                return None
        return answers.rows

    def _learn_from(self, mode: Mode, rows: Ids) -> Mode:
        """Add some values of the rows to the samples, and return the mode with the types of those values."""
        if not len(rows):
            return mode
        types = []
        for place, column in zip(mode.places, rows.T, strict=True):
            values = list(dict.fromkeys(column.tolist()))
            kinds = {_kind(value, self.task.symbols) for value in values} if self.by_kind else {place.type}
            self.is_consistent &= len(kinds) == 1
            types.append(min(kinds))
            self.values[types[-1]] |= dict.fromkeys(values[:: math.ceil(len(values) / _VALUES_PER_COLUMN)])
        return _with_types(mode, types)


def _kind(value: int, symbols: Symbols) -> str:
    text = symbols.texts[value]
    if text.startswith("["):
        return "list"
    return "number" if text.removeprefix("-")[:1].isdigit() else ANY_TYPE


def _with_inputs(mode: Mode, inputs: Iterable[int]) -> Mode:
    given = set(inputs)
    places = (Place(INPUT if number in given else OUTPUT, place.type) for number, place in enumerate(mode.places))
    return replace(mode, places=tuple(places))


def _with_types(mode: Mode, types: Iterable[str]) -> Mode:
    return replace(mode, places=tuple(Place(place.role, kind) for place, kind in zip(mode.places, types, strict=True)))
