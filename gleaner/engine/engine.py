"""The fast prover: which of a task's examples a clause covers."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from typing import Protocol

import numpy as np

from gleaner.engine.answers import answer
from gleaner.engine.calls import CallPatterns, split_negations
from gleaner.engine.compiled import Array
from gleaner.engine.cover import cover_clause
from gleaner.engine.encoding import EncodingCache, encode
from gleaner.engine.indexed_background import IndexedBackground
from gleaner.engine.joins import matching
from gleaner.engine.layout import CAPPED, DONE, PENDING, Database, Sample, Scratch, new_sample
from gleaner.engine.tables import Tables
from gleaner.engine.workspaces import Workspace, WorkspacePool
from gleaner.logic.clauses import Clause
from gleaner.logic.symbols import Ids, Symbols
from gleaner.logic.terms import Compound, leaves, shape_of, variables
from gleaner.task.background import Answers, Facts, Solver, TooManyAnswersError
from gleaner.task.coverage import Bits, Prover, pack
from gleaner.task.examples import Examples
from gleaner.task.rows import Mask
from gleaner.task.task import Task

DEFAULT_CACHE_BYTES = 512 << 20  # More memory saves repeated proofs on large tasks. It changes no result.
_NO_STEP_LIMIT = 1 << 62


class Reference(Prover, Protocol):
    """The plain prover, which decides whatever the kernels cannot."""

    def over(self, task: Task) -> Reference:
        """A prover for the same task with other facts."""


class Engine:
    """Proves clauses on a task's examples. What it cannot tabulate goes to the reference prover.

    All that is built from the background is in `indexed`, which engines for other examples share.
    """

    def __init__(
        self,
        task: Task,
        solver: Solver,
        reference: Reference,
        clauses: Iterable[Clause] = (),
        cache_bytes: int = DEFAULT_CACHE_BYTES,
        answer_bytes: int = DEFAULT_CACHE_BYTES,
        *,
        encodings: EncodingCache | None = None,
        indexed: IndexedBackground | None = None,
        original: Engine | None = None,
    ) -> None:
        """Prepare for every clause that the modes allow, and for the given clauses.

        Each thread caches `cache_bytes`, and the answers of rules, which all threads share, may take `answer_bytes`.
        Engines that are given the same `encodings` encode each clause only once between them.

        The last two arguments are for the methods that derive one engine from another. `indexed` is used in place of
        building the tables, and `original` is an engine with the same examples, before any facts were fitted.
        """
        self.task = task
        self.solver = solver
        self.reference = reference
        self.cache_bytes = cache_bytes
        self.indexed = indexed or IndexedBackground.load(task, solver, CallPatterns(task, clauses), answer_bytes)
        self.everything = pack(np.ones(len(task.examples), np.bool_))
        self._encoded = encodings.for_relations(self.relations) if encodings else None
        self._original = original
        self._workspaces: WorkspacePool
        if original:
            self._workspaces = original._workspaces
        else:
            self._workspaces = WorkspacePool(task.examples.rows, self.width, task.settings.literals, cache_bytes)

    @property
    def original(self) -> Engine:
        """The engine before any facts were fitted."""
        return self._original or self

    @property
    def facts(self) -> Facts:
        """The facts that `with_facts` gave it."""
        return self.indexed.fitted_facts

    @property
    def symbols(self) -> Symbols:
        return self.task.symbols

    @property
    def tables(self) -> Tables:
        return self.indexed.tables

    @property
    def relations(self) -> dict[Compound, int]:
        """For each shape that it is prepared for, the RELATION field of its literals."""
        return self.indexed.relations

    @property
    def width(self) -> int:
        """The most arguments that a literal may have."""
        return self.indexed.patterns.width

    def for_task(self, task: Task, more_clauses: Iterable[Clause] = ()) -> Engine:
        """An engine like this one, with tables of its own, for a variant of its task."""
        solver = self.solver.over(task.background)
        clauses = list(dict.fromkeys([*self.indexed.patterns.clauses, *more_clauses]))
        return Engine(task, solver, self.reference.over(task), clauses, self.cache_bytes, self.indexed.answer_bytes)

    def with_program(self, clauses: Sequence[Clause]) -> Engine:
        """An engine in which these clauses may call each other. It keeps the facts that were fitted."""
        task = self.task.with_program(clauses)
        if task is self.task:
            return self
        engine = self.for_task(task, clauses)
        engine.indexed.fitted_facts = self.facts
        return engine

    def with_examples(self, examples: Examples) -> Engine:
        """An engine with the same tables, for other examples. Their terms must have been numbered before the tables."""
        task = replace(self.task, examples=examples)
        return Engine(task, self.solver, self.reference.over(task), cache_bytes=self.cache_bytes, indexed=self.indexed)

    def fitted_on(self, searched: Mask) -> Engine:
        """An engine with the facts that the task's fitters make of these examples."""
        return self.with_facts(self.original.task.fit(searched))

    def with_facts(self, facts: Facts) -> Engine:
        """An engine with these facts, in place of any that an earlier call gave."""
        if _are_equal(facts, self.facts):
            return self
        original = self.original
        task = original.task.with_facts(facts)
        solver = original.solver.over(task.background)
        reference = original.reference.over(task)
        indexed = original.indexed.with_facts(facts, task.background, solver)
        return Engine(task, solver, reference, cache_bytes=self.cache_bytes, indexed=indexed, original=original)

    def answer(self, shape: Compound, calls: Ids) -> tuple[Ids, Ids]:
        """All the answers of many calls, for a bulk join. See `answers.answer`."""
        return answer(self, shape, calls)

    def solve(self, shape: Compound, calls: Ids, per_call: int | None = None) -> Answers:
        """The answers of many calls, from the quickest source that has them. Only the first `per_call` are needed."""
        if self.indexed.has_table(shape):
            return self.tables.solve(shape.predicate, calls, per_call)
        # The memo holds all the answers of a call, and a rule that is asked for only a few may have endless ones.
        is_ground = calls.min(initial=0) >= 0
        if self.indexed.has_rule(shape) and (per_call is None or is_ground):
            known = self.indexed.answers_of_rule(shape, calls)
            if known is not None:
                return Answers(len(calls), *known)
        return self.solver.solve(shape, calls, per_call)

    def workspace(self) -> AbstractContextManager[Workspace]:
        """Borrow working memory for one thread. Its cache lives on, for the next seed or fold."""
        return self._workspaces.borrow(self.indexed.identity)

    def run(self, scratch: Scratch, attempt: Callable[[Database], int], capped: bool = True) -> int:
        """Call a kernel until it has no more questions for Prolog, and return its status."""
        step_limit = self.task.settings.steps if capped else _NO_STEP_LIMIT
        while True:
            status = attempt(self.indexed.database(step_limit))
            questions = scratch.questions[1 : scratch.asked[0]]
            scratch.asked[0] = 1
            if status != PENDING:
                return status
            self.indexed.rule_answers.answer(questions)

    def encode(self, clause: Clause) -> Array | None:
        """The body as rows for the kernels, or None if only Prolog can prove it."""
        if self._encoded is None:
            return encode(self.indexed, clause)
        literals = self._encoded.get(clause)
        if literals is None:
            literals = self._encoded[clause] = encode(self.indexed, clause)
        return literals

    def heads_matching(self, head: Compound) -> Bits:
        """The examples that agree with the head's constants and repeated variables."""
        if len(set(variables(head))) == len(list(leaves(head))):
            return self.everything
        return pack(matching(head, self.task.examples.rows, self.symbols.number))

    def cover(self, clause: Clause, among: Bits | None = None) -> Bits:
        """The examples, or those among the given ones, for which the clause holds. No step limit applies."""
        with self.workspace() as workspace:
            return self.cover_in(workspace, clause, among)

    def cover_in(self, workspace: Workspace, clause: Clause, among: Bits | None = None) -> Bits:
        """The same as `cover`, for a thread that already has a workspace."""
        if among is None:
            among = self.everything
        try:
            covered = self._try_cover(workspace, clause, among)
        except TooManyAnswersError:  # The reference prover stores no answers, so it can still succeed.
            covered = None
        if covered is None:
            return self.reference.cover(clause, among)
        return covered

    def _try_cover(self, workspace: Workspace, clause: Clause, among: Bits) -> Bits | None:
        """Prove the body and then take away what its negations cover. None means that the kernels cannot decide."""
        if shape_of(clause.head) != self.task.examples.shape:
            return None
        body, negations = split_negations(clause)
        covered = self._prove(workspace, Clause(clause.head, body), among & self.heads_matching(clause.head))
        if covered is None:
            return None
        for goals in negations:
            excluded = self._try_cover(workspace, Clause(clause.head, goals), covered)
            if excluded is None:
                return None
            covered = covered & ~excluded
        return covered

    def _prove(self, workspace: Workspace, clause: Clause, covered: Bits) -> Bits | None:
        """Narrow `covered`, in place, to the examples where a body without negations holds."""
        literals = self.encode(clause)
        if literals is None:
            return None
        scratch = workspace.scratch
        body = np.arange(len(literals), dtype=np.int32)

        def prove_with(sample: Sample, capped: bool) -> int:
            return self.run(
                scratch, lambda db: cover_clause(db, scratch, sample, literals, body, covered, True), capped
            )

        status = prove_with(workspace.sample, capped=True)
        if status == CAPPED:
            # Searches share the workspace's cache, and must not find there what was proved past the step limit.
            status = prove_with(new_sample(workspace.sample.heads, cache_bytes=0), capped=False)
        return covered if status == DONE else None


def _are_equal(facts: Facts, others: Facts) -> bool:
    if facts.keys() != others.keys():
        return False
    return all(np.array_equal(rows, others[predicate]) for predicate, rows in facts.items())
