"""The sets of rows that aggregates may range over, in a task that has modes and no schema.

A mode such as `modeb(*, atom(+drug, -atom, #element, -charge))` leads from an argument of the head to several facts.
Those facts are the rows, and their other arguments are the cells. So is whatever a mode such as
`modeb(1, weight(+atom, -weight))` says of a row's arguments.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import count

import numpy as np

from gleaner.errors import Diagnostic, InputError
from gleaner.logic.aggregates import Cell, CellKind, History, Offer, RowSet
from gleaner.logic.atoms import bare
from gleaner.logic.modes import CONSTANT, FIXED, INPUT, Mode
from gleaner.logic.terms import Compound
from gleaner.prepare.fitters import with_thresholds
from gleaner.prepare.modes import with_comparisons
from gleaner.task.background import COMPARISONS
from gleaner.task.task import Task


def with_offers_from_modes(task: Task) -> Task:
    """The task with the offers of its modes, if its setting `aggregates` asks for them. Tables have their own."""
    if task.schema:
        return task
    if not task.settings.aggregates:
        return replace(task, history=History())
    background = with_comparisons(task.background)
    if own := [predicate for predicate in COMPARISONS if not background.compares(predicate)]:
        raise InputError(
            f"{task.file}: aggregates are compared by Gleaner's own {own[0]}, and the task defines another. "
            "Give the task's a new name, or leave out the setting aggregates."
        )
    offers = list(_OfferFinder(task).offers())
    if not offers:
        message = "there is nothing to aggregate: no mode leads from an argument of the head to several plain facts."
        return replace(task, diagnostics=[*task.diagnostics, Diagnostic(task.file, 0, message)])
    return with_thresholds(replace(task, background=background, history=History(offers=offers)))


class _OfferFinder:
    def __init__(self, task: Task) -> None:
        self._task, self._facts = task, task.background.facts
        self._fresh = count(task.target.arity)
        # Several modes may declare one predicate with the same input, and differ in which places are constants.
        self._modes = {(mode.predicate, mode.inputs): mode for mode in task.body_modes if self._reads_facts(mode)}
        self._constant_places = {
            (mode.predicate, place) for mode in task.body_modes for place in mode.positions(CONSTANT)
        }

    def _reads_facts(self, mode: Mode) -> bool:
        """The facts of the target and of fitters tell of other examples' labels, so they are left out."""
        task, predicate = self._task, mode.predicate
        if predicate == task.target or any(predicate in fitter.predicates for fitter in task.fitted):
            return False
        is_plain = mode.shape.is_flat and len(mode.inputs) == 1 and not mode.positions(FIXED)
        return is_plain and len(self._facts.get(predicate, ())) > 0 and predicate not in task.background.rules

    def offers(self) -> Iterator[Offer]:
        head = self._task.head_modes[0]
        if not head.shape.is_flat:
            return
        types = [place.type for place in head.places]
        for variable, kind in enumerate(types):
            name = bare(kind) if types.count(kind) == 1 else f"{bare(kind)}_{variable + 1}"
            ours = Cell(bare(head.shape.name), name, "identifier", (), variable)
            yield from (self._offer(mode, ours) for mode in self._modes_from(kind) if not self._has_one_answer(mode))

    def _modes_from(self, kind: str) -> list[Mode]:
        return [mode for mode in self._modes.values() if mode.places[mode.inputs[0]].type == kind]

    def _has_one_answer(self, mode: Mode) -> bool:
        inputs = self._facts[mode.predicate][:, mode.inputs[0]]
        return len(np.unique(inputs)) == len(inputs)

    def _offer(self, mode: Mode, ours: Cell) -> Offer:
        variables = [next(self._fresh) for _ in mode.places]
        theirs = self._cell(mode, mode.inputs[0], variables, ())
        cells = []
        for place in self._other_places(mode):
            cells.append(cell := self._cell(mode, place, variables, ()))
            if cell.kind != "number":
                cells += self._cells_of_thing(mode.places[place].type, cell.variable)
        rows = RowSet(bare(mode.shape.name), Compound(mode.shape.name, tuple(variables)), ours, theirs)
        return Offer(rows, tuple(cells))

    def _cells_of_thing(self, kind: str, thing: int) -> Iterator[Cell]:
        for mode in filter(self._has_one_answer, self._modes_from(kind)):
            variables = [thing if place.role == INPUT else next(self._fresh) for place in mode.places]
            literal = Compound(mode.shape.name, tuple(variables))
            yield from (self._cell(mode, place, variables, (literal,)) for place in self._other_places(mode))

    def _other_places(self, mode: Mode) -> list[int]:
        return [place for place in range(len(mode.places)) if place not in mode.inputs]

    def _cell(self, mode: Mode, place: int, variables: list[int], literals: tuple[Compound, ...]) -> Cell:
        """A predicate that gives just one value of a thing is named as that value is."""
        predicate = bare(mode.shape.name)
        column = predicate if literals and len(mode.places) == 2 else bare(mode.places[place].type)
        return Cell(predicate, column, self._kind(mode, place), literals, variables[place])

    def _kind(self, mode: Mode, place: int) -> CellKind:
        kind = mode.places[place].type
        is_a_thing = bool(self._modes_from(kind)) or any(own.type == kind for own in self._task.head_modes[0].places)
        values = self._task.symbols.values()[self._facts[mode.predicate][:, place]]
        if np.isfinite(values).all() and not is_a_thing:
            return "number"
        return "category" if (mode.predicate, place) in self._constant_places else "identifier"
