"""Aleph's lazy evaluation: a predicate computes its constants from all the values that reach it, as a fit would."""

import numpy as np

from gleaner.errors import InputError
from gleaner.logic.clauses import Clause
from gleaner.logic.modes import CONSTANT, Mode
from gleaner.logic.symbols import Ids
from gleaner.logic.terms import Compound, Leaf, conjunction, fill, leaves, shape_of
from gleaner.search.problem import Problem
from gleaner.task.background import OPEN
from gleaner.task.coverage import Bits, members


class LazyEvaluator:
    """Each input of a lazy literal gets the term `[Positives,Negatives]`: its values in the proofs of each."""

    def __init__(self, problem: Problem, positives: Bits) -> None:
        self._problem = problem
        self._task = task = problem.task
        self._modes = {mode.shape: mode for mode in task.body_modes if mode.predicate in task.bias.lazy}
        self._sides = [positives, problem.negatives]

    def outline(self, clause: Clause) -> Clause:
        """The clause with one blank for all the constants that are to be computed."""
        body = (_with_constants(goal, self._modes.get(shape_of(goal)), None) for goal in clause.body)
        return Clause(clause.head, tuple(body))

    def evaluated(self, clause: Clause) -> Clause | None:
        """The clause with the constants of its lazy literals computed, from left to right. None if one call fails."""
        body = list(clause.body)
        for position in range(len(body)):
            mode = self._modes.get(shape_of(body[position]))
            if mode is None:
                continue
            answer = self._call(mode, Clause(clause.head, tuple(body[:position])), body[position])
            if answer is None:
                return None
            body[position] = _with_constants(body[position], mode, answer)
        return Clause(clause.head, tuple(body))

    def _call(self, mode: Mode, before: Clause, literal: Compound) -> list[str] | None:
        task = self._task
        sides = [self._bindings(before, side) for side in self._sides]
        if mode.predicate in task.bias.positive_only:
            sides[1] = []
        if not sides[0]:
            return None
        call = ~np.arange(len(mode.places), dtype=np.int32)
        arguments = list(leaves(literal))
        for place in mode.inputs:
            argument = arguments[place]
            lists = (",".join(bindings.get(argument, str(argument)) for bindings in side) for side in sides)
            call[place] = task.symbols.number("[[{}],[{}]]".format(*lists))
        answers = self._problem.engine.solver.solve(mode.shape, call[None], recall=1)
        if answers.trouble:
            raise InputError(answers.trouble)
        if not len(answers.rows):
            return None
        texts = [task.symbols.texts[value] for value in answers.rows[0]]
        return None if any(texts[place] == OPEN for place in mode.positions(CONSTANT)) else texts

    def _bindings(self, clause: Clause, among: Bits) -> list[dict[Leaf, str]]:
        """The values of the clause's variables in each of its proofs of these examples."""
        task, engine = self._task, self._problem.engine
        examples = task.examples.rows[members(among & engine.heads_matching(clause.head), len(task.examples))]
        names = list(leaves(clause.head))
        rows: Ids = examples
        if clause.body and len(examples):
            goal = conjunction(clause.body)
            own = list(leaves(goal))
            calls = np.empty((len(examples), len(own)), np.int32)
            for place, leaf in enumerate(own):
                if isinstance(leaf, str):
                    calls[:, place] = task.symbols.number(leaf)
                else:
                    calls[:, place] = examples[:, names.index(leaf)] if leaf in names else ~own.index(leaf)
            answers = engine.solver.solve(shape_of(goal), calls)
            if answers.trouble:
                raise InputError(answers.trouble)
            names += own
            rows = np.hstack([examples[answers.calls], answers.rows.reshape(-1, len(own))])
        return [dict(zip(names, values, strict=True)) for values in zip(*task.symbols.columns(rows), strict=True)]


def _with_constants(literal: Compound, mode: Mode | None, answer: list[str] | None) -> Compound:
    if mode is None:
        return literal
    values = list(leaves(literal))
    for place in mode.positions(CONSTANT):
        values[place] = answer[place] if answer else "_"
    return fill(mode.shape, values)
