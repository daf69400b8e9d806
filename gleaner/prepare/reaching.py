"""Following a task's modes outwards from its examples, through tables of facts and through rules."""

import math
from collections import defaultdict
from collections.abc import Callable
from contextlib import closing

import numpy as np

from gleaner.logic.modes import FIXED, OUTPUT, Mode
from gleaner.logic.symbols import Ids
from gleaner.logic.terms import Predicate
from gleaner.prolog.session import Session
from gleaner.task.background import OPEN
from gleaner.task.rows import rows_in
from gleaner.task.task import Task

_MOST_COMBINATIONS = 200_000  # of the values of several inputs. A mode with more is too slow to follow
_CALLS_PER_REQUEST = 20_000  # Prolog holds a whole request in memory, as one term
_SPARSE = 50  # symbols per value

Reached = dict[str, Ids]  # per type, its distinct values
TableOf = Callable[[Mode, Reached], Ids | None]


def reached_values(task: Task, rows: Ids, table_of: TableOf) -> Reached:
    """The values within `i` steps of some examples. `table_of` has a mode's answers for the values reached so far."""
    reached: Reached = defaultdict(lambda: np.zeros(0, np.int32))
    head = [(place.type, column) for place, column in zip(task.head_modes[0].places, rows.T, strict=True)]
    grown = _add(reached, head)
    modes = [mode for mode in task.body_modes if mode.positions(OUTPUT)]
    for _ in range(task.settings.i):
        found = []
        for mode in modes:
            has_new_calls = not mode.inputs or any(mode.places[position].type in grown for position in mode.inputs)
            if has_new_calls and (table := table_of(mode, reached)) is not None:
                found += _outputs(mode, table, reached)
        grown = _add(reached, found)
        if not grown:
            break
    return reached


def _outputs(mode: Mode, table: Ids, reached: Reached) -> list[tuple[str, Ids]]:
    """The type and the values of each output, in the rows whose inputs have all been reached."""
    kept = np.ones(len(table), np.bool_)
    for position in mode.inputs:
        kept &= np.isin(table[:, position], reached[mode.places[position].type], kind="table")
    return [(mode.places[position].type, table[:, position][kept]) for position in mode.positions(OUTPUT)]


def _add(reached: Reached, found: list[tuple[str, Ids]]) -> set[str]:
    """Returns the types that have new values."""
    grown = set()
    for type_name, values in found:
        known = reached[type_name]
        reached[type_name] = _distinct(np.concatenate([known, values]))
        if len(reached[type_name]) > len(known):
            grown.add(type_name)
    return grown


def _distinct(values: Ids) -> Ids:
    """In ascending order. Marking them is quicker than sorting them, unless they are far apart."""
    if len(values) * _SPARSE <= values.max(initial=0):
        return np.unique(values)
    seen = np.zeros(values.max() + 1, np.bool_)
    seen[values] = True
    return np.flatnonzero(seen).astype(np.int32)


def listed_table(task: Task, mode: Mode) -> Ids | None:
    """The facts that answer a mode, with a column per place."""
    return task.background.facts.get(mode.predicate) if mode.shape.is_flat else None


def needs_prolog(task: Task, mode: Mode) -> bool:
    return listed_table(task, mode) is None or mode.predicate in task.background.rules


def answers_near_examples(task: Task, modes: list[Mode]) -> dict[Mode, Ids]:
    """What Prolog answers for some modes: the whole table if there is one, or else for the inputs that come up."""
    with closing(Session(task.background, task.settings)) as session:
        prolog = _ModeAnswers(task, session)
        whole = {mode: prolog.whole_table(mode) for mode in modes}
        if any(table is None for table in whole.values()):
            reached_values(task, task.examples.rows, prolog.table_for)
        return {mode: prolog.answered(mode) if table is None else table for mode, table in whole.items()}


class _ModeAnswers:
    """Asks Prolog about modes, and about nothing twice."""

    def __init__(self, task: Task, session: Session) -> None:
        self._task = task
        self._session = session
        self._tables: dict[Predicate, Ids | None] = {}
        self._asked: dict[Mode, Ids] = {}
        self._answers: dict[Mode, list[Ids]] = defaultdict(list)

    def whole_table(self, mode: Mode) -> Ids | None:
        if not needs_prolog(self._task, mode):
            return listed_table(self._task, mode)
        if not mode.shape.is_flat or mode.predicate not in self._task.background.tabular:
            return None
        if mode.predicate not in self._tables:
            self._tables[mode.predicate] = self._session.tabulate(mode.predicate)
        return self._tables[mode.predicate]

    def table_for(self, mode: Mode, reached: Reached) -> Ids:
        if (table := self.whole_table(mode)) is not None:
            return table
        inputs = [reached[mode.places[position].type] for position in mode.inputs]
        if len(inputs) < 2 or math.prod(map(len, inputs)) <= _MOST_COMBINATIONS:
            self._ask(mode, self._calls(mode, inputs))
        return self.answered(mode)

    def answered(self, mode: Mode) -> Ids:
        """The ground answers so far."""
        rows = np.concatenate([np.zeros((0, len(mode.places)), np.int32), *self._answers[mode]])
        return rows[(rows != self._task.symbols.number(OPEN)).all(axis=1)]

    def _calls(self, mode: Mode, inputs: list[Ids]) -> Ids:
        """A call for each combination of the inputs. A free place holds a negative number."""
        calls = np.empty((math.prod(map(len, inputs)), len(mode.places)), np.int32)
        for position, place in enumerate(mode.places):
            calls[:, position] = self._task.symbols.number(place.type) if place.role == FIXED else -1 - position
        for position, values in zip(mode.inputs, np.meshgrid(*inputs), strict=True):
            calls[:, position] = values.ravel()
        return calls

    def _ask(self, mode: Mode, calls: Ids) -> None:
        earlier = self._asked.get(mode, calls[:0])
        self._asked[mode] = calls
        calls = calls[~rows_in(np.maximum(calls, 0), np.maximum(earlier, 0))]
        # A proof may use any answer, so the mode's limit applies only to a rule whose answers do not end.
        for first_answers in dict.fromkeys([None, mode.recall]):
            while len(calls):
                answers = self._session.solve(mode.shape, calls[:_CALLS_PER_REQUEST], first_answers)
                self._answers[mode].append(answers.rows)
                calls = calls[answers.answered :]
                if answers.trouble:  # the search reports a rule that goes wrong, if it comes to it
                    break
