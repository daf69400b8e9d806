"""Runs programs in the interpreter, and fetches from Prolog the answers that they turn out to need."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gleaner.engine.compiled import Array
from gleaner.engine.memo import appended
from gleaner.learners.programs import interpreter
from gleaner.learners.programs import work as costs
from gleaner.learners.programs.interpreter import ASKED, BRANCHES, PASSED, PENDING, STEPS, USES, Code, Limits
from gleaner.learners.programs.language import TARGET, Literal
from gleaner.learners.programs.skeletons import Skeleton
from gleaner.learners.programs.tools import Tools
from gleaner.support.stopping import StoppedError

_LEAST_DEPTH = 128  # of recursion. It is greater if the examples have large terms
_MOST_DEPTH = 2000
_STEPS_PER_LEVEL = 12  # of depth, for one example in the first round
_MOST_PENDING = 256  # programs wait for the same request. More would share its cost, and run again more often
_SLACK = 2  # by which a term may be larger than those of the example


class Proofs(NamedTuple):
    """The branches of one program on some examples. The arrays are valid until the next run."""

    uses: Array
    branches: Array
    statuses: Array  # of each example


class Runner:
    def __init__(self, tools: Tools) -> None:
        self._tools = tools
        language, task = tools.language, tools.problem.task
        arity = task.examples.rows.shape[1]
        self._machine = interpreter.new_machine(
            language.most_variables + arity, language.width, language.most_literals + arity
        )
        self._code = Code(np.zeros((1, 4), np.int32), np.zeros((1, interpreter.VARIABLES + language.width), np.int32))
        self._clauses = self._literals = 0
        self._add(TARGET, [[0, TARGET, arity, *range(arity)]], early=0)

        sizes = tools.lookups.sizes()
        self.example_sizes = sizes[task.examples.rows].sum(axis=1)
        tables = [relation.rows for relation in language.relations if relation.rows is not None]
        largest_fact = max((sizes[rows].max() for rows in tables), default=0)
        self._examples = np.column_stack([task.examples.rows, self.example_sizes + largest_fact + _SLACK]).astype(
            np.int32
        )
        self.depth = int(np.clip(2 * self.example_sizes[tools.problem.searched].max(), _LEAST_DEPTH, _MOST_DEPTH))

    def compile(self, skeleton: Skeleton, conditions: Sequence[Literal] = ()) -> int:
        """The number by which programs name this clause."""
        relations = self._tools.language.relations
        body = [*skeleton.head.constants, *skeleton.body(conditions)]
        calls = [position for position, step in enumerate(skeleton.steps) if relations[step.relation].is_call]
        rows = [[relation, relations[relation].defines, len(args), *args] for relation, args in body]
        return self._add(skeleton.head.defines, rows, early=skeleton.known[calls[0] if calls else -1])

    def _add(self, defines: int, body: list[list[int]], early: int) -> int:
        width = self._code.literals.shape[1]
        rows = np.array([row + [0] * (width - len(row)) for row in body], np.int32).reshape(-1, width)
        clause = np.array([[defines, self._literals, self._literals + len(body), early]], np.int32)
        clauses, literals = self._code
        self._code = Code(appended(clauses, self._clauses, clause), appended(literals, self._literals, rows))
        self._clauses += 1
        self._literals += len(body)
        return self._clauses - 1

    def screen(self, programs: Array, examples: Array, misses: int) -> Array:
        """A mask of the programs that prove all but so many of the examples."""
        states = np.zeros(len(programs), np.int64)
        misses_left = np.full(len(programs), misses)
        rows = self._examples[examples]
        while (states >= 0).any():
            interpreter.screen(*self._context(scale=1, branches=0), programs, rows, states, misses_left, _MOST_PENDING)
            self._answer_questions()
        return states == PASSED

    def proofs(self, program: Array, examples: Array, scale: int, most_questions: float) -> Proofs | None:
        """None if they would take more than so many new answers from Prolog. `scale` multiplies the other limits."""
        rows = self._examples[examples]
        statuses = np.full(len(examples), PENDING, np.int64)
        asked = 0
        while (statuses & PENDING).any():
            interpreter.record_branches(*self._context(scale, scale * self.depth), program, rows, statuses)
            asked += self._answer_questions()
            if asked > most_questions:
                return None
        if asked:  # Only the last examples to finish are on record.
            return self.proofs(program, examples, scale, most_questions)
        machine = self._machine
        return Proofs(machine.uses[: machine.counters[USES]], machine.branches[: machine.counters[BRANCHES]], statuses)

    def _context(self, scale: int, branches: int) -> tuple[interpreter.Machine, interpreter.Memo, Code, Array, Limits]:
        lookups = self._tools.lookups
        limits = Limits(self.depth, scale * _STEPS_PER_LEVEL * self.depth, branches)
        return self._machine, lookups.memo.snapshot, self._code, lookups.sizes(), limits

    def _answer_questions(self) -> int:
        """Returns their number."""
        counters, work = self._machine.counters, self._tools.work
        work.done += costs.PER_JOIN + costs.PER_STEP * int(counters[STEPS])
        questions = self._machine.questions[: counters[ASKED]]
        counters[STEPS] = counters[ASKED] = 0
        if len(questions):
            if work.is_stopped():
                raise StoppedError
            self._tools.lookups.answer(questions)
        return len(questions)
