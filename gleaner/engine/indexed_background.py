"""All that the engine builds from a background. None of it depends on which examples are proved."""

from collections.abc import Iterable

import numpy as np

from gleaner.engine.calls import CallPatterns
from gleaner.engine.layout import Database
from gleaner.engine.rule_answers import RuleAnswers
from gleaner.engine.tables import Tables, build_tables, load_tables
from gleaner.logic.symbols import Ids
from gleaner.logic.terms import Compound, Predicate
from gleaner.task.background import Background, Facts, Solver
from gleaner.task.task import Task


class IndexedBackground:
    """Gives each shape that may be called its source of answers: a table, a comparison of ranks, or Prolog."""

    def __init__(
        self,
        background: Background,
        solver: Solver,
        patterns: CallPatterns,
        tables: Tables,
        answer_bytes: int,
        fitted_facts: Facts,
    ) -> None:
        self.background = background
        self.patterns = patterns
        self.tables = tables
        self.answer_bytes = answer_bytes
        self.fitted_facts = fitted_facts
        self.identity = object()  # Caches are marked with this, so that they do not keep the tables alive.
        self.ranked_terms = 0  # Kernels can compare the terms whose numbers are below this.

        built = tables.numbers.keys() & background.tabular
        compiled = {shape for shape in patterns.shapes if shape.is_flat and shape.predicate in built}
        # A rule might bind a variable to a new number, which has no rank. Then Prolog has to do the comparing.
        if patterns.binding_shapes <= compiled:
            compiled |= self._add_comparisons()
        rule_shapes = [shape for shape in patterns.shapes if shape not in compiled]

        self.relations = {shape: self.tables.numbers[shape.predicate] for shape in compiled}
        self.relations |= {shape: ~number for number, shape in enumerate(rule_shapes)}
        self.rule_answers = RuleAnswers(solver, rule_shapes, patterns.width, answer_bytes)

    @classmethod
    def load(cls, task: Task, solver: Solver, patterns: CallPatterns, answer_bytes: int) -> IndexedBackground:
        """Index a task's background, or read its tables from the cache on disk."""
        tables = load_tables(task, solver, patterns.accesses)
        return cls(task.background, solver, patterns, tables, answer_bytes, fitted_facts={})

    def _add_comparisons(self) -> set[Compound]:
        """Let kernels do the library's comparisons, if they can be exact, and return the shapes that they will do."""
        compares = self.background.compares
        shapes = [shape for shape in self.patterns.shapes if shape.is_flat and compares(shape.predicate)]
        if not shapes:
            return set()
        values = self.background.symbols.values()
        if np.isinf(values).any():  # Some number would not compare as a float in the way that it does in Prolog.
            return set()
        signs = {shape.predicate: compares(shape.predicate) for shape in shapes}
        self.tables = self.tables.with_comparisons(signs, values)
        self.ranked_terms = len(values)
        return set(shapes)

    def with_facts(self, facts: Facts, background: Background, solver: Solver) -> IndexedBackground:
        """Index `background`, which is this one with the facts added. Only what depends on them is built again."""
        called = {shape.predicate for shape in self.patterns.shapes}
        stale = {predicate for predicate in called if background.depends(predicate, facts)}
        accesses = [access for access in self.patterns.accesses if access.predicate in stale]
        tables = build_tables(background, solver, accesses, self.tables)
        changed = IndexedBackground(background, solver, self.patterns, tables, self.answer_bytes, facts)

        # A built-in such as call/1 could reach the new facts, so only the background's own rules count as unchanged.
        unchanged = background.predicates - stale
        rule_shapes = changed.rule_answers.shapes
        if rule_shapes == self.rule_answers.shapes and all(shape.predicate in unchanged for shape in rule_shapes):
            changed.rule_answers = self.rule_answers
        return changed

    def is_compiled(self, shape: Compound) -> bool:
        """Whether kernels answer the shape without Prolog, from a table or by a comparison."""
        return shape in self.relations and self.relations[shape] >= 0

    def has_table(self, shape: Compound) -> bool:
        return self.is_compiled(shape) and not self.background.compares(shape.predicate)

    def has_rule(self, shape: Compound) -> bool:
        """Whether Prolog answers the shape, and its answers are kept."""
        return shape in self.relations and self.relations[shape] < 0

    def has_index(self, predicate: Predicate, bound: Iterable[int]) -> bool:
        """Whether some index of the predicate has all its keys among the bound columns."""
        bound = set(bound)
        return any(access.predicate == predicate and bound.issuperset(access.keys) for access in self.patterns.accesses)

    def answers_of_rule(self, shape: Compound, calls: Ids) -> tuple[Ids, Ids] | None:
        """Each answer's call and its values, or None if a call went wrong. Prolog is asked only about new calls."""
        return self.rule_answers.solve(~self.relations[shape], calls)

    def database(self, step_limit: int) -> Database:
        """What a kernel reads, with the answers that rules have given up to now."""
        tables = self.tables
        return Database(tables.relations, tables.indexes, tables.pool, self.rule_answers.memo, step_limit)
