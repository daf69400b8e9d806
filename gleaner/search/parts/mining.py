"""Searches for the parts that say most about a model's errors so far.

Mining is a best-first search from the empty pattern. Refining a pattern gives candidate parts, and the best of these
are queued to be refined in turn. There are two queues, which take turns:

- A pattern may grow *for its gain*, because it already explains errors. Any of its local variables may be used next.
- A pattern may grow *as a chain*, because it covers many errors and brings new variables, though it may say nothing
  yet. The next literal must use one of those.

Longer chains between the head's arguments come from `chain_mining.py`.
"""

import heapq
import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gleaner.engine.answers import UnanswerableError, can_count, needs_prolog
from gleaner.engine.bulk.columns import Map, columns
from gleaner.engine.compiled import Array
from gleaner.engine.engine import Engine
from gleaner.logic.parts import LONGEST, Part
from gleaner.logic.symbols import Ids
from gleaner.logic.terms import Compound, shape_of
from gleaner.search.parts.chain_mining import chain_parts
from gleaner.search.parts.refinement import (
    MOST_PATTERN_ROWS,
    Pattern,
    Refinement,
    Refiner,
    empty_pattern,
    grown_bindings,
)
from gleaner.search.parts.tally import (
    ABSOLUTE_GRADIENT,
    COUNTS,
    FINGERPRINT,
    GRADIENT,
    HESSIAN,
    SIZE,
    Tallier,
    split_gain,
)
from gleaner.task.coverage import unpack

# A part that covers fewer examples than this mostly fits noise. On a small sample the limit is lower.
_LEAST_EXAMPLES = 4
_EXAMPLES_PER_LEAST = 50  # the limit rises from 1 by one for each so many examples

_LEAST_CHAIN_SHARE = 0.05  # of all errors. A chain that covers less could not lead to a large gain
_PRIORITY_DECAY = 0.6  # per literal. A lower value explores more short patterns before any long one
_LENGTH_COST = 0.5  # per literal, so that of two parts with like gains the shorter is ranked first
_MOST_CHAINS = 15  # they take their places from the grown parts, and cost more to prove
_CHAIN_MARGIN = 2  # times the best gain. Among so many chains, the best always gains a little more by chance
_BATCH_SIZE = 8  # patterns that are refined at once. It is fixed, so that the result is the same on any threads
_QUEUED_CHOICES = 8  # per refinement, so that a literal with many constants does not fill a queue


class _Candidates(NamedTuple):
    """The parts that one refinement gives. Each has a choice of constants, a level of `COUNTS`, and a gain."""

    refinement: Refinement
    choices: Array
    levels: Array
    gains: Array


class _Refined(NamedTuple):
    candidates: list[_Candidates]
    work: int  # in rows joined


class _Queued(NamedTuple):
    rank: float  # the lowest is taken first
    arrival: int
    refinement: Refinement
    choice: int
    for_gain: bool  # otherwise it grows as a chain


class Miner:
    """A new miner has the parts of one literal. `search` finds longer ones, and `best` lists them all."""

    def __init__(self, engine: Engine, heads: Ids, gradients: Array, hessians: Array) -> None:
        self.engine = engine
        self.symbols = engine.task.symbols
        self.head_arity = heads.shape[1]
        self.tally = Tallier(gradients, hessians)
        self.least_examples = min(_LEAST_EXAMPLES, len(heads) // _EXAMPLES_PER_LEAST + 1)
        self.longest = min(LONGEST, engine.task.settings.clauselength - 1)
        self.work = 0
        self.heads = heads
        self._chain_queue: list[_Queued] = []
        self._gain_queue: list[_Queued] = []
        self._arrivals = itertools.count()
        self._grown_patterns: set[tuple[frozenset[Compound], bool]] = set()
        self._grown_coverages: set[tuple[float, int]] = set()
        self._candidates: list[_Candidates] = []
        if self.longest:
            self._take_in(self._refine(empty_pattern(engine, heads, self.tally), focus=range(self.head_arity)))

    def search(self, work: float, thread_map: Map) -> None:
        """Grow patterns until `work` rows have been joined in all, or no pattern is left."""
        while self.work < work:
            batch = list(itertools.islice(self._next_to_grow(), _BATCH_SIZE))
            if not batch:
                return
            for refined in thread_map(self._grow, batch):
                self._take_in(refined)

    def best(self) -> Iterator[Part]:
        """The chains that are clearly better than any part that was grown, and then those parts."""
        chains = self._best_chains()
        yield from chains
        yield from (part for part in self._best_grown() if part not in chains)

    def _best_chains(self) -> list[Part]:
        """They are found on a part of the sample, where chance favours some. So each is then proved on all of it."""
        sums = [group.refinement.sums[group.choices, group.levels] for group in self._candidates]
        least_gain = _CHAIN_MARGIN * split_gain(np.concatenate([[self.tally.total], *sums]), self.tally.total).max()
        gradients, hessians = self.tally.fields[:, [GRADIENT, HESSIAN]].T
        found = chain_parts(self.engine, self.heads, gradients, hessians, least_gain)
        chains = list(itertools.islice(found, _MOST_CHAINS))
        covered = (unpack(bits, len(self.heads)) for bits in columns(self.engine, chains, self.heads))
        gains = [split_gain(self.tally.fields[own].sum(axis=0), self.tally.total) for own in covered]
        return [chain for chain, gain in zip(chains, gains, strict=True) if gain > least_gain]

    def _best_grown(self) -> Iterator[Part]:
        """The parts, from the highest gain down. Of those that cover the same examples, only the shortest is given."""
        groups = self._candidates
        if not groups:
            return
        sizes = [len(group.gains) for group in groups]
        group_numbers = np.repeat(np.arange(len(groups)), sizes)
        choices = np.concatenate([group.choices for group in groups])
        levels = np.concatenate([group.levels for group in groups])
        gains = np.concatenate([group.gains for group in groups])
        fingerprints = np.concatenate(
            [group.refinement.sums[group.choices, group.levels, FINGERPRINT] for group in groups]
        )
        # Here a part's length is its literals after the first, and one more if it counts answers.
        lengths = np.repeat([group.refinement.length - 1 for group in groups], sizes) + (levels > 0)

        shortest_first = np.argsort(lengths, kind="stable")
        _, first_of_each = np.unique(fingerprints[shortest_first], return_index=True)
        kept = shortest_first[np.sort(first_of_each)]
        merits = gains[kept] / (1 + _LENGTH_COST * lengths[kept])
        for row in kept[np.argsort(-merits, kind="stable")].tolist():
            literals = groups[group_numbers[row]].refinement.literals(choices[row], self.symbols)
            if literals[-1] not in literals[:-1]:
                yield Part(literals, int(COUNTS[levels[row]]))

    def _next_to_grow(self) -> Iterator[_Queued]:
        while self._chain_queue or self._gain_queue:
            for queue in (self._chain_queue, self._gain_queue):
                if queue:
                    queued = heapq.heappop(queue)
                    if self._claim(queued):
                        yield queued

    def _claim(self, queued: _Queued) -> bool:
        """Note that a pattern is being grown. Return False if it, or one that is as good, has been grown before."""
        refinement = queued.refinement
        has_wider_focus = queued.for_gain and len(refinement.pattern.variables) > self.head_arity
        pattern = frozenset(refinement.literals(queued.choice, self.symbols)), has_wider_focus
        if pattern in self._grown_patterns:
            return False
        if queued.for_gain:
            coverage = refinement.sums[queued.choice, 0, FINGERPRINT], len(refinement.variables)
            if coverage in self._grown_coverages:
                return False
            self._grown_coverages.add(coverage)
        self._grown_patterns.add(pattern)
        return True

    def _grow(self, queued: _Queued) -> _Refined:
        """Make a queued choice into a pattern with answers of its own, and refine that. It may run on any thread."""
        refinement = queued.refinement
        literals = refinement.literals(queued.choice, self.symbols)
        try:
            bindings = grown_bindings(self.engine, refinement.pattern.bindings, literals[-1])
        except UnanswerableError:
            return _Refined([], 0)
        pattern = Pattern(literals, refinement.variables, bindings, refinement.sums[queued.choice, 0])
        first_in_focus = self.head_arity if queued.for_gain else len(refinement.pattern.variables)
        return self._refine(pattern, focus=range(first_in_focus, len(pattern.variables)))

    def _refine(self, pattern: Pattern, focus: range) -> _Refined:
        refiner = Refiner(self.engine, self.tally, pattern, focus)
        calls_prolog = any(needs_prolog(self.engine, shape_of(literal)) for literal in pattern.literals)
        may_count = can_count(self.engine) and not calls_prolog
        candidates = [self._candidates_of(refinement, may_count) for refinement in refiner.refinements()]
        return _Refined(candidates, refiner.work)

    def _candidates_of(self, refinement: Refinement, may_count: bool) -> _Candidates:
        """The choices and levels that cover enough examples, but fewer than the pattern. Rare choices are dropped."""
        common = refinement.sums[:, 0, SIZE] >= self.least_examples
        refinement.constants = refinement.constants[common]
        refinement.sums = refinement.sums[common]
        sums, pattern_sums = refinement.sums, refinement.pattern.sums
        if not may_count or needs_prolog(self.engine, refinement.mode.shape):
            sums = sums[:, :1]
        # A part is worth what it adds to the one that it refines, or variants of the best would crowd out the rest.
        # A count must also add to the same part without a count.
        gains = split_gain(sums, pattern_sums)
        gains[:, 1:] = np.minimum(gains[:, 1:], split_gain(sums[:, 1:], sums[:, :1]))
        sizes = sums[..., SIZE]
        choices, levels = np.nonzero((sizes >= self.least_examples) & (sizes < pattern_sums[SIZE]))
        return _Candidates(refinement, choices, levels, gains[choices, levels])

    def _take_in(self, refined: _Refined) -> None:
        self.work += refined.work
        self._candidates += refined.candidates
        for candidates in refined.candidates:
            if self._can_grow(candidates.refinement):
                self._enqueue(candidates)

    def _can_grow(self, refinement: Refinement) -> bool:
        if self.engine.task.is_aggregate(refinement.mode):  # their thresholds are offered without mining
            return False
        has_local_variable = len(refinement.variables) > self.head_arity  # only that can link another literal to it
        return has_local_variable and refinement.length < self.longest and refinement.rows <= MOST_PATTERN_ROWS

    def _enqueue(self, candidates: _Candidates) -> None:
        """Queue the best choices of a refinement. Long patterns and those with many answers wait longer."""
        refinement, total = candidates.refinement, self.tally.total
        error_shares = refinement.sums[:, 0, ABSOLUTE_GRADIENT] / total[ABSOLUTE_GRADIENT]
        rows_per_example = max(refinement.rows / total[SIZE], 1)
        if refinement.length == 1 and self.engine.task.has_modes_from_schema:
            rows_per_example = 1  # it may be the one way to a table, which must get its turn however large it is
        discount = _PRIORITY_DECAY**refinement.length / rows_per_example**0.5
        if refinement.new_variables:
            choices = np.flatnonzero(error_shares >= _LEAST_CHAIN_SHARE)
            self._push(refinement, choices, error_shares[choices] * discount, for_gain=False)
        without_count = candidates.levels == 0
        choices, gains = candidates.choices[without_count], candidates.gains[without_count]
        self._push(refinement, choices, gains * error_shares[choices] ** 0.5 * discount, for_gain=True)

    def _push(self, refinement: Refinement, choices: Array, priorities: Array, for_gain: bool) -> None:
        queue = self._gain_queue if for_gain else self._chain_queue
        for place in np.argsort(-priorities, kind="stable")[:_QUEUED_CHOICES].tolist():
            rank = -float(priorities[place])
            heapq.heappush(queue, _Queued(rank, next(self._arrivals), refinement, int(choices[place]), for_gain))
