"""Modes for predicates that are declared without directions. A rule or a built-in is tried on the task's own values."""

import itertools
import math
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import closing
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gleaner.logic.modes import ANY_TYPE, INPUT, OUTPUT, Mode, Place
from gleaner.logic.symbols import Ids, Symbols
from gleaner.prepare.mode_inference import DEEPEST, with_types
from gleaner.prolog.session import Session
from gleaner.task.task import Task

# More values and calls would catch rarer errors, and make loading a task slower.
_VALUES_PER_COLUMN = 8
_CALLS_PER_TRIAL = 200
# A direction that needs more than this for one call is taken not to end.
_TRIAL_INFERENCES = 1_000_000
_TRIAL_ANSWERS = 10_000


class _Success(NamedTuple):
    """A mode that raised no error and left no output open."""

    mode: Mode
    has_answers: bool


def with_directions(task: Task, undirected: list[Mode], untyped: bool) -> tuple[list[Mode], list[Mode]]:
    """The task's head modes and body modes, with directions for the `undirected` ones.

    Without types, a predicate of numbers or of lists may raise on other values. Then these get types of their own.
    """
    limits = replace(task.settings, inferences=_TRIAL_INFERENCES, answers=_TRIAL_ANSWERS)
    with closing(Session(task.background, limits)) as session:
        trials = _Trials(task, session, undirected, by_kind=False)
        if untyped and trials.failed:
            by_kind = _Trials(task, session, undirected, by_kind=True)
            if by_kind.is_consistent and len(by_kind.failed) < len(trials.failed):
                trials = by_kind
    return trials.heads, trials.bodies


class _Trials:
    """Finds the modes that work. `by_kind` types each argument by the kind of its values: number, list or any other."""

    def __init__(self, task: Task, session: Session, undirected: list[Mode], by_kind: bool) -> None:
        self._task = task
        self._session = session
        self._undirected = undirected
        self._by_kind = by_kind
        self._samples: dict[str, dict[int, None]] = defaultdict(dict)  # some values of each type, in a fixed order
        self.is_consistent = True  # no argument holds values of several kinds
        self.heads = [self._sample_and_type(mode, task.examples.rows) for mode in task.head_modes]
        working = self._working_modes()
        self.failed = [mode for mode in task.body_modes if not working[mode]]
        # A predicate that works in no way stays as declared, so that the user sees its error.
        self.bodies = [found for mode in task.body_modes for found in working[mode] or [mode]]

    def _working_modes(self) -> dict[Mode, list[Mode]]:
        """For each declared body mode, those that take its place."""
        background = self._task.background
        working: dict[Mode, list[Mode]] = {}
        computed = []
        for mode in self._task.body_modes:
            if mode.predicate in background.facts and mode.predicate not in background.rules:
                typed = self._sample_and_type(mode, background.facts[mode.predicate])
                working[mode] = _with_each_input(typed) if mode in self._undirected else [typed]
            else:
                computed.append(mode)
        for _ in range(DEEPEST):  # the outputs of one round are inputs of the next
            working |= {mode: self._working_directions(mode) for mode in computed}
        return working

    def _working_directions(self, mode: Mode) -> list[Mode]:
        """The directions that neither raise nor leave an output open. If none has an answer, it is a test."""
        if mode not in self._undirected or len(mode.places) < 2:
            successes = self._try([mode])
        else:
            is_table = mode.predicate in self._task.background.tabular
            successes = self._try(_with_each_input(mode) if is_table else _with_each_output(mode))
            if not any(success.has_answers for success in successes):
                successes += self._try([mode])
        return [success.mode for success in successes]

    def _try(self, modes: list[Mode]) -> list[_Success]:
        successes = []
        for mode in [typed for given in modes for typed in self._typings(given)]:
            rows = self._answers(mode)
            if rows is None:
                continue
            if self._by_kind and mode.positions(OUTPUT) and not len(rows):
                continue  # only an answer shows the kind of an output
            successes.append(_Success(self._sample_and_type(mode, rows), len(rows) > 0))
        return successes

    def _typings(self, mode: Mode) -> Iterator[Mode]:
        """The mode with each choice of kinds for its inputs."""
        if not self._by_kind:
            yield mode
            return
        choices = [sorted(self._samples) if place.role == INPUT else [place.type] for place in mode.places]
        for types in itertools.product(*choices):
            yield with_types(mode, list(types))

    def _answers(self, mode: Mode) -> Ids | None:
        """What a sample of calls gives, or None if one of them raises, does not end or leaves an output open."""
        calls = self._sample_calls(mode)
        if not len(calls):
            return calls
        # Endless open answers show in the first one, and asking for all of them would fill the memory.
        for first_answers in (1, None):
            answers = self._session.solve(mode.shape, calls, first_answers)
            if answers.trouble or answers.open:
                return None
        return answers.rows

    def _sample_calls(self, mode: Mode) -> Ids:
        pools = [list(self._samples.get(mode.places[place].type, ())) for place in mode.inputs]
        if math.prod(map(len, pools)) <= _CALLS_PER_TRIAL:
            inputs = np.array(list(itertools.product(*pools)), np.int32)
        else:
            random = np.random.default_rng(0)
            inputs = np.column_stack([random.choice(pool, _CALLS_PER_TRIAL) for pool in pools])
        all_free = ~np.arange(len(mode.places), dtype=np.int32)
        calls = np.tile(all_free, (len(inputs), 1))
        if len(calls):
            calls[:, mode.inputs] = inputs
        return calls

    def _sample_and_type(self, mode: Mode, rows: Ids) -> Mode:
        """Add some values of the rows to the samples, and return the mode with the types of those values."""
        if not len(rows):
            return mode
        types = []
        for place, column in zip(mode.places, rows.T, strict=True):
            values = list(dict.fromkeys(column.tolist()))
            type_name = self._kind_of(values) if self._by_kind else place.type
            step = math.ceil(len(values) / _VALUES_PER_COLUMN)
            self._samples[type_name] |= dict.fromkeys(values[::step])
            types.append(type_name)
        return with_types(mode, types)

    def _kind_of(self, values: list[int]) -> str:
        kinds = {_kind(value, self._task.symbols) for value in values}
        if len(kinds) > 1:
            self.is_consistent = False
        return min(kinds)


def _kind(value: int, symbols: Symbols) -> str:
    text = symbols.texts[value]
    if text.startswith("["):
        return "list"
    if text.removeprefix("-")[:1].isdigit():
        return "number"
    return ANY_TYPE


def _with_each_input(mode: Mode) -> list[Mode]:
    """The modes of a table: each argument in turn is the only input."""
    return [_with_inputs(mode, [place]) for place in range(len(mode.places))] or [mode]


def _with_each_output(mode: Mode) -> list[Mode]:
    """The modes of a function: each argument in turn, from the last, is the only output."""
    places = range(len(mode.places))
    return [_with_inputs(mode, set(places) - {output}) for output in reversed(places)]


def _with_inputs(mode: Mode, inputs: Collection[int]) -> Mode:
    places = (Place(INPUT if number in inputs else OUTPUT, place.type) for number, place in enumerate(mode.places))
    return replace(mode, places=tuple(places))
