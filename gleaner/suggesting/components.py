"""What a component is, and the two that learn clauses: for links, and against them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike

from gleaner.engine.compiled import Array
from gleaner.learners.options import Options, RankBoostOptions
from gleaner.logic.terms import Predicate
from gleaner.metrics.ranking import ranks_of
from gleaner.models.model import Model
from gleaner.suggesting.candidates import Candidates
from gleaner.suggesting.worlds import World
from gleaner.support.stopping import StoppedError
from gleaner.task.background import Facts
from gleaner.task.rows import Mask
from gleaner.task.task import Task
from gleaner.workflow.execution import Execution
from gleaner.workflow.scoring import predict
from gleaner.workflow.training import train

_LEAST_BUDGET = 400_000  # clauses per fold, for a method that would score more
_CONTRA = RankBoostOptions(tune=0, seeds=24, clauses=400)
_CONTRA_EXAMPLES = 2000  # of each kind

_Learn = Callable[[Mask, Execution], Model]


class Component(Protocol):
    @property
    def name(self) -> str: ...

    def opinions(self, world: World) -> ArrayLike:
        """A number for each candidate, or a row of numbers: the higher, the more it should be a link.

        The scale is free, and NaN is no opinion. A candidate's own entry in `world.known` must not count.
        """


@dataclass(frozen=True)
class Clauses:
    """A model for each fold, and each candidate's standing with the one that did not see it."""

    name: str
    models: dict[int, Model]
    standings: Array

    def opinions(self, world: World) -> Array:
        return self.standings


def refitted(method: str, options: Options, candidates: Candidates, execution: Execution) -> Clauses:
    """The model's own method and options. The folds share the clauses that one model may score, if those are many."""
    engine = candidates.engine
    planned = options.planned_clauses(engine.task.settings, int(candidates.recorded.sum()))
    planned = min(planned, options.budget or planned)
    if (share := max(planned / candidates.folds.max(), _LEAST_BUDGET)) < planned:
        options = replace(options, budget=int(share))

    def learn(training: Mask, execution: Execution) -> Model:
        return train(engine, training, method, options, execution, cross_tune=False).model

    return _out_of_fold("clauses", learn, candidates, execution)


def contra(candidates: Candidates, execution: Execution) -> Clauses:
    """Clauses that tell non-links from links. RankBoost does not mind that these are nearly all the examples."""
    examples, options = candidates.examples, replace(_CONTRA, random_state=candidates.random_state)
    order = candidates.random("contra").permutation(len(examples))

    def learn(training: Mask, execution: Execution) -> Model:
        sides = (order[(training & side)[order]][:_CONTRA_EXAMPLES] for side in (examples.labels, ~examples.labels))
        sample = examples.select(np.sort(np.concatenate(list(sides))))
        engine = candidates.engine.fitted_on(training).with_examples(replace(sample, labels=~sample.labels))
        engine.task.fitted = [_Settled(engine.facts)]
        return train(engine, np.ones(len(sample), np.bool_), "rankboost", options, execution).model

    found = _out_of_fold("contra-clauses", learn, candidates, execution)
    return replace(found, standings=-found.standings)


@dataclass
class _Settled:
    """Facts that were fitted to the true labels, and must not be fitted again to the flipped ones."""

    settled: Facts

    @property
    def predicates(self) -> list[Predicate]:
        return list(self.settled)

    def facts(self, task: Task, searched: Mask) -> Facts:
        return self.settled


def _out_of_fold(name: str, learn: _Learn, candidates: Candidates, execution: Execution) -> Clauses:
    models: dict[int, Model] = {}
    folds, standings = np.unique(candidates.folds).tolist(), np.zeros(len(candidates.folds))

    def progress(scored: int, share: float) -> None:
        before = sum(model.clauses_scored for model in models.values())
        execution.progress(before + scored, (len(models) + min(share, 1)) / len(folds))

    for fold in folds:
        held_out = candidates.folds == fold
        models[fold] = learn(~held_out, replace(execution, progress=progress))
        if not execution.stop.seconds_left:
            raise StoppedError
        standings[held_out] = _standings(predict(models[fold], candidates.engine, execution.threads))[held_out]
    return Clauses(name, models, standings)


def _standings(scores: Array) -> Array:
    """The log-odds of scoring higher than another candidate, which means the same for every fold's model."""
    above = ranks_of(scores) - 0.5
    return np.log((len(scores) - above) / above)
