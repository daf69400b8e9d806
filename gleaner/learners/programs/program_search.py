"""Searches for programs whose clauses call each other: recursive ones, and those with an invented predicate.

Conditions only take proofs away. So an outline that misses too many positives is dropped after a quick run. For any
other, the interpreter records all its proofs, and those become the rows from which the best conditions are found, as
for a single clause. A branch that would never end is a forbidden row, so some condition has to cut it.
"""

import math
from collections import defaultdict
from collections.abc import Iterator
from itertools import batched

import numpy as np

from gleaner.engine.compiled import Array
from gleaner.learners.programs import work as costs
from gleaner.learners.programs.interpreter import (
    EXAMPLE,
    IS_ENDLESS,
    LAST_USE,
    NO_CLAUSE,
    NO_USE,
    OVERFLOWED,
    POSITION,
    PROVED,
    VALUES,
    holding_throughout,
)
from gleaner.learners.programs.lanes import Effort
from gleaner.learners.programs.language import Literal
from gleaner.learners.programs.objective import Objective, evenly_spaced
from gleaner.learners.programs.outlines import MOST_CLAUSES, Group, Outlines
from gleaner.learners.programs.refining import Goal, Refiner, Rows
from gleaner.learners.programs.running import Proofs, Runner
from gleaner.learners.programs.skeletons import Skeleton
from gleaner.learners.programs.tools import Tools
from gleaner.logic.clauses import Clause
from gleaner.task.coverage import words_for
from gleaner.task.rows import Mask

_QUESTIONS = 200  # that a small example may need of Prolog, in the first round
_LAST_LEVEL_FOR_OVERFLOW = 1  # of effort. Most outlines with too many proofs have endlessly many
_BATCH = 2000  # outlines are screened together
# The sample starts with the smallest examples, whose proofs are short and make few new terms.
_EXAMPLES_IF_CLEAN = 2  # of each label
_EXAMPLES_IF_NOISY = 128
_COUNTEREXAMPLES = 1
_SCREENED_IF_CLEAN = 8  # positives, beside those of the sample
# On noisy data, an outline must prove a fair share of a few positives before it is run on the others.
_SCREENED_IF_NOISY = 16
_MISSES_IF_NOISY = 11


class ProgramSearch:
    smallest = 3  # a fact, and a clause with one call

    def __init__(self, tools: Tools, objective: Objective, runner: Runner, outlines: Outlines) -> None:
        self._tools = tools
        self._objective = objective
        self._runner = runner
        self._outlines = outlines
        self.groups = outlines.groups
        self._most_clauses = objective.most_clauses or MOST_CLAUSES
        self._skipped: dict[tuple[Group, int], list[tuple[int, ...]]] = defaultdict(list)
        self._all_positives = self._smallest_first(objective.positives)
        negatives = self._smallest_first(objective.negatives)
        if objective.is_clean:
            self._positives, self._negatives = self._all_positives[:_EXAMPLES_IF_CLEAN], negatives[:_EXAMPLES_IF_CLEAN]
        else:
            self._positives = evenly_spaced(self._all_positives, _EXAMPLES_IF_NOISY)
            self._negatives = evenly_spaced(negatives, _EXAMPLES_IF_NOISY)

    def _smallest_first(self, examples: Array) -> Array:
        shuffled = self._tools.problem.random("program").permutation(examples)
        return shuffled[np.argsort(self._runner.example_sizes[shuffled], kind="stable")]

    @property
    def largest(self) -> int:
        """The most literals that a program can have, and still be better than the best."""
        return min(self._objective.best_cost - 1, self._most_clauses * (1 + self._tools.language.most_literals))

    def go_round(self, group: Group, size: int, effort: Effort) -> Iterator[None]:
        """The first round lists the outlines. A later one takes only those that the round before had to skip."""
        skipped = self._skipped.pop((group, size), None)
        listed = skipped or self._outlines.listed(size, group, self._most_clauses)
        for outlines in batched(listed, _BATCH, strict=False):
            longest = max(map(len, outlines))
            programs = np.array([outline + (NO_CLAUSE,) * (longest - len(outline)) for outline in outlines], np.int32)
            self._tools.work.done += costs.PER_PROGRAM * len(programs)
            self._tools.work.count_clauses(len(programs))
            for number in np.flatnonzero(self._screen(programs, size, effort)):
                own = Effort(effort.level)
                while size <= self.largest and self._visit(outlines[number], own):
                    yield
                if own.has_skipped:
                    self._skipped[group, size].append(outlines[number])
                effort.has_skipped |= own.has_skipped
                effort.has_given_up |= own.has_given_up
                yield
            yield

    def _screen(self, programs: Array, size: int, effort: Effort) -> Array:
        examples, misses = np.concatenate([self._positives, self._all_positives[:_SCREENED_IF_CLEAN]]), 0
        if not self._objective.is_clean:
            smaller_half = self._positives[: max(len(self._positives) // 2, _SCREENED_IF_NOISY)]
            examples = evenly_spaced(smaller_half, _SCREENED_IF_NOISY)
            misses = self._objective.best_cost - 1 - size
            if misses > _MISSES_IF_NOISY or len(self._positives) < len(self._all_positives):
                misses = min(misses, _MISSES_IF_NOISY)
                effort.has_given_up = True
        return self._runner.screen(programs, examples, misses)

    def _visit(self, outline: tuple[int, ...], effort: Effort) -> bool:
        """Try the best conditions for an outline. Returns whether to look again, with a larger sample."""
        tools = self._tools
        skeletons = [self._outlines.skeletons[number] for number in outline]
        examples = np.concatenate([self._positives, self._negatives])
        # A proof that builds a term for each of its levels has about as many new terms as its example's size, squared.
        most_questions = effort.scale * (_QUESTIONS + self._runner.example_sizes[examples] ** 2.0).sum()
        proofs = self._runner.proofs(np.array(outline, np.int32), examples, effort.scale, most_questions)
        if proofs is None:
            effort.has_skipped = True
            return False
        evidence = _Evidence(tools, skeletons, proofs)
        count = len(self._positives)
        if count == len(self._all_positives) and not evidence.uses_every_clause(count):
            return False

        room = sum(tools.language.most_literals - len(skeleton.steps) for skeleton in skeletons)
        goal = self._goal(sum(skeleton.size for skeleton in skeletons), min(room, effort.most_conditions), effort)
        refiner = Refiner(evidence.positives(count), evidence.allowed, goal, tools.work)
        forbidden, negatives = evidence.negatives(count, self._objective.is_clean)
        found = refiner.refine(evidence.unused, evidence.variables, forbidden, negatives)
        effort.note(found, room)
        if not found.choices:
            return False
        may_overflow_less = effort.level < _LAST_LEVEL_FOR_OVERFLOW and (proofs.statuses & OVERFLOWED).any()
        if may_overflow_less and not effort.level:  # the choice was made blindly, and is seldom right
            effort.has_skipped = True
            return False
        best = self._objective.best
        if self._judge(skeletons, evidence.by_clause(found.choices[0]), effort):
            return True
        if self._objective.best is best:  # Other conditions might have done better.
            effort.has_skipped |= bool(may_overflow_less)
            effort.has_given_up |= not may_overflow_less
        return False

    def _goal(self, size: int, most_conditions: int, effort: Effort) -> Goal:
        """A program must cost less than the best. On clean data it must also prove every positive."""
        objective = self._objective
        if objective.is_clean:
            weight, cost = float(objective.miss_cost), min(objective.best_cost, objective.miss_cost)
        else:
            weight, cost = len(objective.positives) / len(self._positives), objective.best_cost
        return Goal(
            weights=np.full(len(self._positives), weight),
            penalty=len(objective.negatives) / max(len(self._negatives), 1),
            least_gain=weight * len(self._positives) - cost + size + 0.5,
            most_conditions=most_conditions,
            most_words=effort.most_words,
        )

    def _judge(self, skeletons: list[Skeleton], conditions: list[list[Literal]], effort: Effort) -> bool:
        """Run a finished program on all the examples, in Prolog too. Returns whether the sample has grown."""
        objective, problem = self._objective, self._tools.problem
        allowed = list(map(self._tools.allowed_clause, skeletons, conditions, strict=True))
        clauses = list(filter(None, allowed))
        if len(clauses) < len(allowed):
            return False
        examples = np.concatenate([objective.positives, objective.negatives])
        # Prolog tables a rule that goes round in circles, so only the interpreter notices that it would not end.
        program = np.array(list(map(self._runner.compile, skeletons, conditions, strict=True)), np.int32)
        proofs = self._runner.proofs(program, examples, effort.scale, math.inf)
        assert proofs
        fails_to_run = np.zeros(len(examples), np.bool_)
        fails_to_run[proofs.branches[proofs.branches[:, IS_ENDLESS] == 1, EXAMPLE]] = True
        labels = problem.labels[examples]
        covered = np.where(proofs.statuses == OVERFLOWED, labels, proofs.statuses & PROVED > 0)
        if not fails_to_run.any() and (not objective.is_clean or (covered == labels).all()):
            covered, fails_to_run = self._run_in_prolog(clauses, examples)

        is_wrong = fails_to_run | (objective.is_clean & (covered != labels))
        if not is_wrong.any() and objective.offer(clauses, *np.split(covered, [len(objective.positives)])):
            return False
        return self._add_to_sample(examples[is_wrong])

    def _run_in_prolog(self, clauses: list[Clause], examples: Array) -> tuple[Mask, Mask]:
        """The examples that the program proves, and those on which it raises an error or passes the limit."""
        problem = self._tools.problem
        solver = problem.engine.solver.over(problem.task.background.with_program(clauses))
        answers = solver.try_calls(problem.task.examples.shape, problem.task.examples.rows[examples])
        self._tools.work.done += costs.PER_SOLVE + costs.PER_QUESTION * (4 * len(examples) + 200 * len(answers.open))
        numbers = np.arange(len(examples))
        return np.isin(numbers, answers.calls), np.isin(numbers, list(answers.open))

    def _add_to_sample(self, wrong: Array) -> bool:
        new = np.setdiff1d(wrong, np.concatenate([self._positives, self._negatives]))
        new = self._smallest_first(new)[:_COUNTEREXAMPLES]
        is_positive = self._tools.problem.labels[new]
        self._positives = np.concatenate([self._positives, new[is_positive]])
        self._negatives = np.concatenate([self._negatives, new[~is_positive]])
        return len(new) > 0


class _Evidence:
    """The proofs of an outline as rows. The conditions of all its clauses are numbered in one sequence."""

    def __init__(self, tools: Tools, skeletons: list[Skeleton], proofs: Proofs) -> None:
        self._tools = tools
        self._proofs = proofs
        self._conditions = [tools.grammar.conditions(skeleton.types) for skeleton in skeletons]
        self._starts = np.cumsum([0, *(len(conditions.literals) for conditions in self._conditions)])
        self._holding: dict[int, tuple[Array, Array]] = {}
        self.allowed = np.flatnonzero(np.concatenate(list(map(tools.grammar.allowed_conditions, skeletons))))
        self.unused = np.array([skeleton.unused for skeleton in skeletons], np.uint64)
        self.variables = np.zeros((self._starts[-1], len(skeletons)), np.uint64)
        for position, conditions in enumerate(self._conditions):
            self.variables[self._starts[position] : self._starts[position + 1], position] = conditions.variables

    def by_clause(self, choice: list[int]) -> list[list[Literal]]:
        return [
            [conditions.literals[number - start] for number in choice if start <= number < end]
            for conditions, start, end in zip(self._conditions, self._starts, self._starts[1:], strict=False)
        ]

    def uses_every_clause(self, positives: int) -> bool:
        """If the positives have no use for some clause, a smaller outline does as well."""
        uses, branches, statuses = self._proofs
        last = branches[branches[:, EXAMPLE] < positives, LAST_USE].max(initial=NO_USE)
        is_unsure = (statuses[:positives] & OVERFLOWED).any()
        return bool(is_unsure) or len(set(uses[: last + 1, POSITION].tolist())) == len(self._conditions)

    def positives(self, count: int) -> Rows:
        """Their proofs. A positive that has too many to record gets one row in which every condition holds."""
        _, branches, statuses = self._proofs
        proofs = branches[(branches[:, EXAMPLE] < count) & (branches[:, IS_ENDLESS] == 0)]
        unsure = np.flatnonzero(statuses[:count] & OVERFLOWED)
        if len(unsure):
            blank = np.zeros((len(unsure), 3), np.int32)
            blank[:, LAST_USE], blank[:, EXAMPLE] = NO_USE, unsure
            proofs = np.concatenate([proofs, blank])
            proofs = proofs[np.argsort(proofs[:, EXAMPLE], kind="stable")]
        return self._rows(proofs)

    def negatives(self, first: int, is_clean: bool) -> tuple[Rows, Rows | None]:
        """The forbidden rows, and those that only cost an error."""
        branches = self._proofs.branches
        is_endless, is_negative = branches[:, IS_ENDLESS] == 1, branches[:, EXAMPLE] >= first
        if is_clean:
            return self._rows(branches[is_endless | is_negative]), None
        return self._rows(branches[is_endless]), self._rows(branches[is_negative & ~is_endless])

    def _rows(self, branches: Array) -> Rows:
        last_uses = branches[:, LAST_USE].copy()
        return Rows(branches[:, EXAMPLE].copy(), lambda wanted: self._holding_in(last_uses, wanted))

    def _holding_in(self, last_uses: Array, wanted: Array) -> Array:
        sets = np.zeros((len(wanted), words_for(len(last_uses))), np.uint64)
        if not len(last_uses):
            return sets
        # Uses are recorded example by example, so those after the last of these branches do not matter.
        uses = self._proofs.uses[: last_uses.max() + 1]
        scratch = np.empty(len(uses) + 1, np.bool_)
        for position, conditions in enumerate(self._conditions):
            places = np.flatnonzero((self._starts[position] <= wanted) & (wanted < self._starts[position + 1]))
            if len(places):
                values = np.ascontiguousarray(uses[uses[:, POSITION] == position, VALUES:])
                holding = self._tools.tester.holding(conditions, wanted[places] - self._starts[position], values)
                own = np.zeros((len(places), sets.shape[1]), np.uint64)
                holding_throughout(uses, position, holding, last_uses, scratch, own)
                sets[places] = own
                self._tools.work.done += costs.PER_JOIN + 2 * costs.PER_WORD * len(places) * len(uses)
        return sets
