"""What a learner is given: an engine, and which of its examples to search and to tune on."""

import math
import secrets
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from gleaner.engine.bulk.columns import Map
from gleaner.engine.bulk.matching import match
from gleaner.engine.compiled import Array
from gleaner.engine.engine import Engine, Workspace
from gleaner.logic.clauses import Clause, literals_in
from gleaner.logic.modes import Bounds, Mode
from gleaner.metrics.losses import Loss
from gleaner.search.parts.modes import as_called
from gleaner.task.coverage import Bits, Matches, Packed, count, pack
from gleaner.task.folds import LEAST_POSITIVES_TO_TUNE, set_aside
from gleaner.task.rows import Mask
from gleaner.task.task import Task

_LEAST_PROBE_NEGATIVES = 1024  # fewer would be quicker, and give rougher estimates
_LEAST_STRIDE = 16  # below this, a probe saves too little
_MOST_STRIDE = 128  # an estimate of negatives moves in steps of the stride, which must stay small


@dataclass(frozen=True)
class Probe:
    """A sample on which clauses are estimated: every positive searched, and one negative in `stride`."""

    examples: Array
    stride: int


@dataclass(frozen=True)
class Problem:
    """Clauses are found on the `searched` examples. The `tuning` examples are held out, to choose how to use them."""

    engine: Engine
    searched: Mask
    tuning: Mask
    random_state: int
    name: str = field(default_factory=lambda: secrets.token_hex(8))  # tells a workspace whose probe it holds
    _covered: dict[Clause, Packed] = field(default_factory=dict, init=False)

    @classmethod
    def fitted(cls, engine: Engine, searched: Mask, tuning: Mask, random_state: int) -> Problem:
        """A problem whose background has learned from the searched examples alone."""
        return cls(engine.fitted_on(searched), searched, tuning, random_state)

    def narrowed(self, searched: Mask, tuning: Mask, random_state: int) -> Problem:
        """The same task with other examples, to which its background is fitted anew."""
        return Problem.fitted(self.engine, searched, tuning, random_state)

    def with_program(self, clauses: Sequence[Clause]) -> Problem:
        """The same examples, with a background in which these clauses may call each other."""
        return Problem(self.engine.with_program(clauses), self.searched, self.tuning, self.random_state)

    @property
    def task(self) -> Task:
        return self.engine.task

    @property
    def labels(self) -> Mask:
        return self.task.examples.labels

    @cached_property
    def loss(self) -> Loss:
        return self.task.examples.loss(self.searched)

    @cached_property
    def positives(self) -> Bits:
        return pack(self.searched & self.labels)

    @cached_property
    def negatives(self) -> Bits:
        return pack(self.searched & ~self.labels)

    @cached_property
    def training(self) -> Bits:
        return pack(self.searched | self.tuning)

    @cached_property
    def totals(self) -> tuple[int, int]:
        """How many positives and negatives are searched."""
        return count(self.positives), count(self.negatives)

    @cached_property
    def probe(self) -> Probe | None:
        """The probe, if there are enough negatives for one to be worthwhile."""
        positives = np.flatnonzero(self.searched & self.labels)
        negatives = np.flatnonzero(self.searched & ~self.labels)
        stride = min(len(negatives) // max(_LEAST_PROBE_NEGATIVES, len(positives)), _MOST_STRIDE)
        if stride < _LEAST_STRIDE:
            return None
        starts = np.arange(len(negatives) // stride) * stride
        chosen = negatives[starts + self.random("probe").integers(stride, size=len(starts))]
        return Probe(np.concatenate([positives, chosen]), stride)

    def cover(self, clause: Clause, workspace: Workspace) -> Packed:
        """What a clause covers of the searched and the tuning examples. It is kept, for combining clauses later."""
        if clause not in self._covered:
            self._covered[clause] = Packed(self.engine.cover_in(workspace, clause, self.training))
        return self._covered[clause]

    def match(self, clauses: Sequence[Clause], thread_map: Map) -> Matches:
        """What each of many clauses covers of the searched and the tuning examples."""
        return match(self.engine, clauses, self.training, thread_map, self._covered)

    @cached_property
    def _bounded_modes(self) -> list[Mode]:
        return [mode for mode in self.task.body_modes if mode.bounds != Bounds()]

    @property
    def constrained(self) -> bool:
        """Whether `allows` may refuse any clause."""
        return self.task.background.constrains or bool(self._bounded_modes)

    def allows(self, clause: Clause) -> bool:
        """Whether the bounds of the modes and the task's constraints let a clause be kept."""
        for mode in self._bounded_modes:
            called = as_called(mode, self.task.background.lookup).predicate
            if not mode.within_bounds([goal for goal in literals_in(clause.body) if goal.predicate == called]):
                return False
        return not self.task.background.constrains or self.engine.solver.allows(clause)

    def holding_out(self, share: float) -> Problem:
        """The searched examples split again, for a learner that needs tuning examples of its own."""
        if self.totals[0] < LEAST_POSITIVES_TO_TUNE:
            share = 0.0
        aside = set_aside(self.task.examples, self.searched, share, self.random_state + 1)
        return self.narrowed(self.searched & ~aside, aside, self.random_state)

    def random(self, purpose: str, number: int = 0) -> np.random.Generator:
        """Random numbers that depend only on the random state, the purpose and the number."""
        return np.random.default_rng([self.random_state, number, *purpose.encode()])

    def seeds(self, count: int) -> list[int]:
        """Positive examples, drawn without replacement until they run out. Asking for more only adds to the end."""
        positives = np.flatnonzero(self.searched & self.labels)
        rounds = math.ceil(count / len(positives))
        shuffles = [self.random("seeds", number).permutation(positives) for number in range(rounds)]
        return np.concatenate(shuffles)[:count].tolist()
