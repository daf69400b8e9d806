"""The fast prover."""

import itertools
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, Protocol

import numpy as np

from gleaner.engine.calls import calls_in, split_negations, uncounted
from gleaner.engine.compiled import Array
from gleaner.engine.cover import cover_clause
from gleaner.engine.joins import matching
from gleaner.engine.layout import (
    ARGS,
    CAPPED,
    DONE,
    PENDING,
    Database,
    Sample,
    Scratch,
    new_sample,
    new_scratch,
)
from gleaner.engine.rule_answers import RuleAnswers
from gleaner.engine.tables import Access, Tables, build_tables, load_tables
from gleaner.logic.clauses import Clause
from gleaner.logic.modes import OUTPUT
from gleaner.logic.symbols import Ids
from gleaner.logic.terms import (
    AND,
    Compound,
    Leaf,
    Predicate,
    leaves,
    shape_of,
    variables,
)
from gleaner.task.background import Answers, Facts, Solver, TooManyAnswersError
from gleaner.task.coverage import Bits, Prover, pack
from gleaner.task.rows import Mask
from gleaner.task.settings import MAX_CLAUSE_LENGTH, MAX_PLACES
from gleaner.task.task import Examples, Task

DEFAULT_CACHE_BYTES = 512 << 20
_CONTROL = {"!", ";", "->", "*->", AND, "'|'"}


class Reference(Prover, Protocol):
    def over(self, task: Task) -> "Reference":
        """A prover for the same task with other facts."""


@dataclass
class Workspace:
    scratch: Scratch
    sample: Sample
    owner: object  # stands for the engine whose results it has cached
    probe: tuple[str, Sample] | None = None  # some of the examples, and the name of the problem that chose them
    handed_on: Any = None  # from one search to the next


class Engine:
    """Proves clauses on a task's examples. What it cannot tabulate goes to the reference prover."""

    def __init__(
        self,
        task: Task,
        solver: Solver,
        reference: Reference,
        clauses: Iterable[Clause] = (),
        cache_bytes: int = DEFAULT_CACHE_BYTES,
        answer_bytes: int = DEFAULT_CACHE_BYTES,
    ) -> None:
        """It is ready for what the modes allow, and for the given clauses.

        Each thread caches `cache_bytes`, and the answers of rules, which all threads share, may take `answer_bytes`.
        """
        self.answer_bytes = answer_bytes
        self.task, self.solver, self.reference, self.cache_bytes = task, solver, reference, cache_bytes
        self.facts: Facts = {}  # those that `with_facts` gave it
        self._original: Engine | None = None
        self.everything = pack(np.ones(len(task.examples), np.bool_))
        self._clauses = list(dict.fromkeys(Clause(c.head, run) for c in clauses for run in c.runs()))
        calls = [(mode.shape, mode.inputs) for mode in task.body_modes]
        self._binding = {mode.shape for mode in task.body_modes if mode.positions(OUTPUT)}
        for literal, bound in itertools.chain.from_iterable(self._calls(uncounted(c)) for c in self._clauses):
            values, shape = list(leaves(literal)), shape_of(literal)
            task.symbols.numbers(leaf for leaf in values if isinstance(leaf, str))  # so that they get ranks
            if len(bound) < len(values):
                self._binding.add(shape)
            if not any(shape == other and set(inputs) <= set(bound) for other, inputs in calls):
                calls.append((shape, bound))
        self._accesses: list[Access] = [(shape.predicate, inputs) for shape, inputs in calls if shape.is_flat]
        self._shapes = [s for s in dict.fromkeys(shape for shape, _ in calls) if len(variables(s)) <= MAX_PLACES]
        self.width = max((len(variables(shape)) for shape in self._shapes), default=1)
        self._use(load_tables(task, solver, self._accesses))
        self._start_afresh()

    def _use(self, tables: Tables) -> None:
        background = self.task.background
        built = tables.numbers.keys() & background.tabular
        tabled = {shape for shape in self._shapes if shape.is_flat and shape.predicate in built}
        signs = {s: sign for s in self._shapes if s.is_flat and (sign := background.compares(s.predicate))}
        self._ranked = 0  # the terms that kernels can compare. A rule might make others, and then Prolog compares
        if signs and self._binding <= tabled and not np.isinf(values := background.symbols.values()).any():
            tables = tables.with_comparisons({shape.predicate: sign for shape, sign in signs.items()}, values)
            tabled, self._ranked = tabled | set(signs), len(values)
        self.tables = tables
        self._rule_shapes = [shape for shape in self._shapes if shape not in tabled]
        self.relations = {shape: tables.numbers[shape.predicate] for shape in tabled}
        self.relations |= {shape: ~number for number, shape in enumerate(self._rule_shapes)}

    def _start_afresh(self) -> None:
        self._rules = RuleAnswers(self.solver, self._rule_shapes, self.width, self.answer_bytes)
        self._idle: list[Workspace] = []
        self._lock = threading.Lock()
        self._token = object()

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in ("_rules", "_idle", "_lock")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._start_afresh()

    @property
    def original(self) -> "Engine":
        """The engine before any facts were fitted."""
        return self._original or self

    def for_task(self, task: Task) -> "Engine":
        """A new engine like this one, for a variant of its task."""
        solver, reference = self.solver.over(task.background), self.reference.over(task)
        return Engine(task, solver, reference, self._clauses, self.cache_bytes, self.answer_bytes)

    def with_examples(self, examples: Examples) -> "Engine":
        """The same tables, for other examples. Their terms must be older than this engine."""
        engine, task = object.__new__(Engine), replace(self.task, examples=examples)
        vars(engine).update(vars(self), task=task, reference=self.reference.over(task), _original=None, _idle=[])
        engine.everything = pack(np.ones(len(examples), np.bool_))
        return engine

    def fitted_on(self, searched: Mask) -> "Engine":
        """The engine with the facts that the task's fitters make of these examples."""
        return self.with_facts(self.original.task.fit(searched))

    def with_facts(self, facts: Facts) -> "Engine":
        """An engine with these facts in place of any that an earlier call gave. It shares what they leave as it is."""
        if facts.keys() == self.facts.keys() and all(np.array_equal(facts[p], self.facts[p]) for p in facts):
            return self
        original, engine = self.original, object.__new__(Engine)
        task = original.task.with_facts(facts)
        vars(engine).update(vars(original), task=task, facts=facts, _original=original, _token=object())
        engine.solver, engine.reference = original.solver.over(task.background), original.reference.over(task)
        stale = {p for p in {shape.predicate for shape in self._shapes} if task.background.depends(p, facts)}
        accesses = [access for access in self._accesses if access[0] in stale]
        engine._use(build_tables(task.background, engine.solver, accesses, original.tables))
        if engine._rule_shapes != original._rule_shapes or any(
            shape.predicate in stale or shape.predicate not in task.background.predicates
            for shape in engine._rule_shapes
        ):
            engine._rules = RuleAnswers(engine.solver, engine._rule_shapes, self.width, self.answer_bytes)
        return engine

    def has_index(self, predicate: Predicate, bound: Iterable[int]) -> bool:
        return any(predicate == own and set(bound) >= set(columns[:2]) for own, columns in self._accesses)

    def recall(self, shape: Compound, calls: Ids) -> tuple[Ids, Ids] | None:
        """Each answer's call and its values, for a rule. Prolog is asked only what it was not asked before."""
        return self._rules.solve(~self.relations[shape], calls)

    def solve(self, shape: Compound, calls: Ids, recall: int | None = None) -> Answers:
        if self.relations.get(shape, -1) >= 0 and not self.task.background.compares(shape.predicate):
            return self.tables.solve(shape.predicate, calls, recall)
        # The memo holds all the answers of a call, and a rule with a recall may have endless ones.
        if self.relations.get(shape, 0) < 0 and (recall is None or calls.min(initial=0) >= 0):
            if known := self.recall(shape, calls):
                return Answers(len(calls), *known)
        return self.solver.solve(shape, calls, recall)

    @contextmanager
    def workspace(self) -> Iterator[Workspace]:
        """Working memory for one thread. Its cache lives on, for the next seed or fold."""
        with self._lock:
            workspace = self._idle.pop() if self._idle else None
        if workspace is None or workspace.owner is not self._token:
            heads = self.task.examples.rows
            most = heads.shape[1] + self.width * max(self.task.settings.literals, MAX_CLAUSE_LENGTH)
            scratch = workspace.scratch if workspace else new_scratch(heads, self.width, most)
            workspace = Workspace(scratch, new_sample(heads, self.cache_bytes * 3 // 4), self._token)
        yield workspace
        with self._lock:
            self._idle.append(workspace)

    def run(self, scratch: Scratch, attempt: Callable[[Database], int], capped: bool = True) -> int:
        """Call a kernel until it has no more questions for Prolog, and return its status."""
        cap = self.task.settings.steps if capped else 1 << 62
        while True:
            tables = self.tables
            status = attempt(Database(tables.relations, tables.indexes, tables.pool, self._rules.memo, cap))
            questions, scratch.asked[0] = scratch.questions[1 : scratch.asked[0]], 1
            if status != PENDING:
                return status
            self._rules.answer(questions)

    def heads_matching(self, head: Compound) -> Bits:
        values = list(leaves(head))
        if len(set(variables(head))) == len(values):
            return self.everything
        return pack(matching(head, self.task.examples.rows, self.task.symbols.number))

    def cover(self, clause: Clause, among: Bits | None = None) -> Bits:
        with self.workspace() as workspace:
            return self.cover_in(workspace, clause, among)

    def cover_in(self, workspace: Workspace, clause: Clause, among: Bits | None = None) -> Bits:
        among = self.everything if among is None else among
        try:
            covered = self._try_cover(workspace, clause, among)
        except TooManyAnswersError:  # the reference keeps none
            covered = None
        return self.reference.cover(clause, among) if covered is None else covered

    def _try_cover(self, workspace: Workspace, clause: Clause, among: Bits) -> Bits | None:
        if shape_of(clause.head) != self.task.examples.shape:
            return None
        body, negated = split_negations(clause)
        covered = self._prove(workspace, Clause(clause.head, body), among & self.heads_matching(clause.head))
        for part in negated:
            if covered is None or (excluded := self._try_cover(workspace, Clause(clause.head, part), covered)) is None:
                return None
            covered = covered & ~excluded
        return covered

    def _prove(self, workspace: Workspace, clause: Clause, covered: Bits) -> Bits | None:
        if (literals := self.encode(clause)) is None:
            return None
        scratch, body = workspace.scratch, np.arange(len(literals), dtype=np.int32)
        status = self.run(
            scratch, lambda db: cover_clause(db, scratch, workspace.sample, literals, body, covered, True)
        )
        if status == CAPPED:  # proofs past the cap stay out of the cache, which searches share
            aside = new_sample(workspace.sample.heads, 0)
            status = self.run(
                scratch, lambda db: cover_clause(db, scratch, aside, literals, body, covered, True), False
            )
        return covered if status == DONE else None

    def encode(self, clause: Clause) -> Array | None:
        """A body without negations as rows for the kernels, unless only Prolog can prove it."""
        lookup = self.task.background.lookup  # kernels read its table only as a lookup
        if len(clause.body) >= MAX_CLAUSE_LENGTH or (lookup and any(g.predicate == lookup.table for g in clause.body)):
            return None
        head = list(leaves(clause.head))
        numbers: dict[Leaf, int] = {leaf: head.index(leaf) for leaf in head if isinstance(leaf, int)}
        fresh = itertools.count(len(head))
        literals = np.zeros((len(clause.body), ARGS + self.width), np.int32)
        for row, (literal, bound) in zip(literals, self._calls(clause), strict=True):
            relation = self.relations.get(shape_of(literal))
            if relation is None or literal.name in _CONTROL:
                return None
            if relation >= 0 and not self.has_index(literal.predicate, bound):
                return None
            values = list(leaves(literal))
            for leaf in values:
                if leaf not in numbers:
                    numbers[leaf] = next(fresh) if isinstance(leaf, int) else ~self.task.symbols.number(leaf)
            operands = [numbers[leaf] for leaf in values]
            if relation >= 0 and self.task.background.compares(literal.predicate):
                if len(bound) < len(values) or ~min(operands) >= self._ranked:
                    return None
            row[: ARGS + len(values)] = relation, len(values), *operands
        return literals

    def _calls(self, clause: Clause) -> Iterator[tuple[Compound, tuple[int, ...]]]:
        lookup = self.task.background.lookup
        for literal, bound in calls_in(clause):
            link = lookup and lookup.link(literal, clause.head)
            yield (link, tuple(place for place in bound if place < len(link.args))) if link else (literal, bound)
