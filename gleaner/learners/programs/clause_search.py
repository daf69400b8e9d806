"""Searches for single clauses that call only the background, and hands them to the pool.

The rows of a skeleton are a join of its steps with some of the examples: positives that have a price, and a sample of
the negatives. A clause that looks good on them is then proved on all the examples. If it covers a negative that it
may not, the sample grows.
"""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from gleaner.engine.compiled import Array
from gleaner.errors import InputError
from gleaner.learners.programs import work as costs
from gleaner.learners.programs.choosing import TOLERANCE, Candidate, Prices
from gleaner.learners.programs.lanes import Effort
from gleaner.learners.programs.language import Literal
from gleaner.learners.programs.lookups import FREE, TooManyRowsError
from gleaner.learners.programs.objective import Objective, evenly_spaced
from gleaner.learners.programs.pool import Pool
from gleaner.learners.programs.refining import Found, Goal, Refiner, Rows
from gleaner.learners.programs.skeletons import Skeleton
from gleaner.learners.programs.tools import Tools
from gleaner.logic.clauses import Clause
from gleaner.task.coverage import unpack
from gleaner.task.rows import Mask

# On clean data a few examples refute most clauses. On noisy data the counts themselves matter.
_NEGATIVES_IF_CLEAN = 64
_NEGATIVES_IF_NOISY = 1500
_COUNTEREXAMPLES = 8  # join the sample for each clause that it let through
_FEW_ROWS = 256


class _Sample(NamedTuple):
    examples: Array  # their numbers in the task
    most_rows: int | None = None  # each join is thinned to so many


class _Table(NamedTuple):
    values: Array  # a column per variable
    examples: Array  # each row's place in the sample


class _Node:
    """A skeleton, and its rows for the samples that were last asked for."""

    def __init__(self, skeleton: Skeleton, parent: _Node | None) -> None:
        self.skeleton = skeleton
        self.parent = parent
        self.tables: dict[str, tuple[_Sample, _Table]] = {}


class ClauseSearch:
    def __init__(self, tools: Tools, objective: Objective, pool: Pool) -> None:
        self._tools = tools
        self._objective = objective
        self._pool = pool
        self._prices: Prices | None = None
        self._weights = np.zeros(0)  # of the sample of positives
        self._samples: dict[str, _Sample] = {}
        self._charged: Mask | None = None
        self._penalty = 1.0  # for each negative of the sample

    @property
    def largest(self) -> int:
        """The most literals that a skeleton can have. Each step gives some variable its value."""
        language = self._tools.language
        given = min((Skeleton.of(head).known[0].bit_count() for head in language.heads), default=0)
        return 1 + min(language.most_literals, language.most_variables - given)

    def go_round(self, size: int, effort: Effort) -> Iterator[None]:
        # A clause that fits a sample of noisy negatives is not extended, although it may cover others.
        effort.has_given_up |= not self._objective.is_clean and len(self._objective.negatives) > _NEGATIVES_IF_NOISY
        for head in self._tools.language.heads:
            yield from self._descend(_Node(Skeleton.of(head), None), size, effort)

    def _descend(self, node: _Node, size: int, effort: Effort) -> Iterator[None]:
        """Visit the skeletons of this size that extend the node's."""
        skeleton = node.skeleton
        if skeleton.size == size and not skeleton.has_outputs:
            return
        try:
            self._follow_prices()
            if self._is_hopeless(node, size, effort):
                return
            if skeleton.size == size:
                while self._visit(node, effort):
                    yield
                    self._follow_prices()
                return
        except TooManyRowsError as error:
            effort.note_too_many_rows(error.rows)
            return
        for extension in self._tools.grammar.extensions(skeleton):
            yield from self._descend(_Node(extension, node), size, effort)
            yield

    def _is_hopeless(self, node: _Node, size: int, effort: Effort) -> bool:
        """Whether no clause of this size or more that has the skeleton can be of use."""
        values, examples = self._table(node, "positives", effort)
        is_covered = np.zeros(len(self._weights), np.bool_)
        is_covered[examples] = True
        if not len(examples) or self._weights[is_covered].sum() <= self._least_gain(size):
            return True
        # If a new variable always equals an old one, the old one can take its place, and that has its own skeleton.
        types = node.skeleton.types
        old = len(node.parent.skeleton.types) if node.parent else len(types)
        given = node.parent.skeleton.known[-1] if node.parent else 0
        return any(
            types[new] == types[other] and given >> other & 1 and (values[:, new] == values[:, other]).all()
            for new in range(old, len(types))
            for other in range(old)
        )

    def _least_gain(self, size: int) -> float:
        return self._pool.least_gain + self._pool.prices.clause + size

    # Finding conditions

    def _visit(self, node: _Node, effort: Effort) -> bool:
        """Hand in the best clause with this skeleton, or all that are asked for. Returns whether to look again."""
        if not self._pool.is_wide:
            found = self._refine(node, effort, wants_all=False)
            if not found.choices:
                return False
            if self._hand_in(node.skeleton, found.choices[0]):
                return True
        negatives = self._samples["negatives"]
        for choice in self._refine(node, effort, wants_all=True).choices:
            if not self._pool.is_full:
                self._hand_in(node.skeleton, choice)
        return self._samples["negatives"] is not negatives

    def _refine(self, node: _Node, effort: Effort, wants_all: bool) -> Found:
        skeleton, tools = node.skeleton, self._tools
        room = tools.language.most_literals - len(skeleton.steps)
        goal = Goal(
            weights=self._weights,
            penalty=0 if self._pool.is_wide else self._penalty,
            least_gain=self._least_gain(skeleton.size),
            most_conditions=min(room, effort.most_conditions),
            most_words=effort.most_words,
            wants_all=wants_all,
        )
        allowed = np.flatnonzero(tools.grammar.allowed_conditions(skeleton))
        refiner = Refiner(self._rows(node, "positives", effort), allowed, goal, tools.work)
        uses = tools.grammar.conditions(skeleton.types).variables[:, None]
        refine = partial(refiner.refine, np.array([skeleton.unused], np.uint64), uses)
        if not self._objective.is_clean:
            found = refine(None, self._rows(node, "negatives", effort))
        else:
            # A few rows of negatives are enough to show that most skeletons have nothing to offer.
            found = refine(self._rows(node, "few negatives", effort), None)
            if found.choices:
                found = refine(self._rows(node, "negatives", effort), None)
        effort.note(found, room, wants_all)
        return found

    def _hand_in(self, skeleton: Skeleton, choice: list[int]) -> bool:
        """Returns whether the weights or the sample have changed, so that the same clause will not be found again."""
        literals = self._tools.grammar.conditions(skeleton.types).literals
        clause = self._tools.allowed_clause(skeleton, [literals[number] for number in choice])
        candidate = clause and self._proved(clause)
        if not candidate:
            return False
        objective = self._objective
        if objective.is_clean and candidate.negatives.any():
            sample = self._samples["negatives"].examples
            more = np.setdiff1d(objective.negatives[candidate.negatives], sample)
            if len(more):
                self._set_negatives(np.concatenate([evenly_spaced(more, _COUNTEREXAMPLES), sample]))
            else:  # Prolog disagrees with the answers that its rules gave one by one.
                self._tools.has_refused = True
            return len(more) > 0
        self._pool.add(candidate)
        return not self._pool.is_wide and self._discount(candidate)

    def _proved(self, clause: Clause) -> Candidate | None:
        """What the clause covers of all the examples, unless it raises an error on one."""
        problem, objective = self._tools.problem, self._objective
        self._tools.work.done += costs.PER_CANDIDATE + costs.PER_LOOKUP * len(problem.labels)
        try:
            covered = unpack(problem.engine.cover(clause, problem.training), len(problem.labels))
        except InputError:
            self._tools.has_refused = True
            return None
        return Candidate(clause, covered[objective.positives], covered[objective.negatives])

    def _discount(self, candidate: Candidate) -> bool:
        """Until the next prices come, lower the weights of a new clause's positives so that it gains nothing."""
        objective = self._objective
        covered = np.isin(self._samples["positives"].examples, objective.positives[candidate.positives])
        errors = np.isin(self._samples["negatives"].examples, objective.negatives[candidate.negatives]).sum()
        cost = candidate.size + self._penalty * errors + self._pool.prices.clause
        weight = self._weights[covered].sum()
        if weight <= cost + TOLERANCE:
            return False
        self._weights[covered] *= cost / weight
        return True

    # The samples, and their rows

    def _follow_prices(self) -> None:
        prices = self._pool.prices
        if prices is self._prices:
            return
        self._prices = prices
        objective = self._objective
        chosen = np.arange(len(objective.positives))
        self._weights = prices.positives.copy()
        if not self._pool.is_wide:
            chosen = np.flatnonzero(prices.positives > 0)
            self._weights = prices.positives[chosen]
        self._samples["positives"] = _Sample(objective.positives[chosen])
        if prices.charged is not self._charged:
            self._charged = prices.charged
            negatives = self._tools.problem.random("program").permutation(objective.negatives[prices.charged])
            sample = negatives[: _NEGATIVES_IF_CLEAN if objective.is_clean else _NEGATIVES_IF_NOISY]
            self._set_negatives(sample)
            self._penalty = len(negatives) / max(len(sample), 1)

    def _set_negatives(self, examples: Array) -> None:
        self._samples["negatives"] = _Sample(examples)
        self._samples["few negatives"] = _Sample(examples, _FEW_ROWS)

    def _rows(self, node: _Node, name: str, effort: Effort) -> Rows:
        table = self._table(node, name, effort)
        conditions = self._tools.grammar.conditions(node.skeleton.types)
        return Rows(table.examples, lambda wanted: self._tools.tester.holding(conditions, wanted, table.values))

    def _table(self, node: _Node, name: str, effort: Effort) -> _Table:
        sample = self._samples[name]
        if name in node.tables and node.tables[name][0] is sample:
            return node.tables[name][1]
        most_rows = effort.most_rows(max(len(sample.examples), sample.most_rows or 0))
        if node.parent:
            table = self._joined(self._table(node.parent, name, effort), node.skeleton.steps[-1], most_rows)
        else:
            table = _Table(self._tools.problem.task.examples.rows[sample.examples], np.arange(len(sample.examples)))
            for constant in node.skeleton.head.constants:
                table = self._joined(table, constant, most_rows)
        if sample.most_rows and len(table.examples) > sample.most_rows:
            table = _Table(*(evenly_spaced(array, sample.most_rows) for array in table))
        node.tables[name] = sample, table
        return table

    def _joined(self, table: _Table, step: Literal, most_rows: int) -> _Table:
        rows, width = table.values.shape
        calls = np.empty((rows, len(step.args)), np.int32)
        for place, variable in enumerate(step.args):
            calls[:, place] = table.values[:, variable] if variable < width else FREE
        parents, answers = self._tools.lookups.join(step.relation, calls, most_rows)
        new = [place for place, variable in enumerate(step.args) if variable >= width]
        values = np.empty((len(parents), width + len(new)), np.int32)
        values[:, :width] = table.values.take(parents, axis=0)
        values[:, width:] = answers[:, new]
        return _Table(values, table.examples[parents])
