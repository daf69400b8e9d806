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

_LEAST_BUDGET = 400_000  # clauses per fold. Dividing a smaller budget would weaken the models and save little time
# Contra-clauses are one opinion among several, so they get a short search on a sample. More would cost time.
_CONTRA_OPTIONS = RankBoostOptions(tune=0, seeds=24, clauses=400)
_CONTRA_EXAMPLES_PER_CLASS = 2000

_Learn = Callable[[Mask, Execution], Model]  # from the candidates to train on


class Component(Protocol):
    """A source of opinions on which candidates should be links."""

    @property
    def name(self) -> str: ...

    def opinions(self, world: World) -> ArrayLike:
        """A number for each candidate, or a row of numbers: the higher, the more it should be a link.

        The scale is free, and NaN is no opinion. A candidate's own entry in `world.known` must not count.
        """


@dataclass(frozen=True)
class Clauses:
    """A model for each fold. Its opinion of a candidate is the rank from the model that did not see that one."""

    name: str
    models: dict[int, Model]
    rank_log_odds: Array

    def opinions(self, world: World) -> Array:
        return self.rank_log_odds


def clauses_for_links(method: str, options: Options, candidates: Candidates, execution: Execution) -> Clauses:
    """Clauses for links, by a model's method and options. If it would score many clauses, the folds share those."""
    engine = candidates.engine
    planned = options.planned_clauses(engine.task.settings, int(candidates.recorded.sum()))
    if options.budget:
        planned = min(planned, options.budget)
    per_fold = max(planned / candidates.folds.max(), _LEAST_BUDGET)
    if per_fold < planned:
        options = replace(options, budget=int(per_fold))

    def learn(training: Mask, execution: Execution) -> Model:
        return train(engine, training, method, options, execution, cross_tune=False).model

    return _out_of_fold("clauses", learn, candidates, execution)


def clauses_against_links(candidates: Candidates, execution: Execution) -> Clauses:
    """Clauses against links, learned with the labels flipped. RankBoost does not mind that most are then positive."""
    examples = candidates.examples
    options = replace(_CONTRA_OPTIONS, random_state=candidates.random_state)
    shuffled = candidates.random("contra").permutation(len(examples))

    def some_of(among: Mask) -> Array:
        return shuffled[among[shuffled]][:_CONTRA_EXAMPLES_PER_CLASS]

    def learn(training: Mask, execution: Execution) -> Model:
        chosen = np.concatenate([some_of(training & examples.labels), some_of(training & ~examples.labels)])
        sample = examples.select(np.sort(chosen))
        engine = candidates.engine.fitted_on(training).with_examples(replace(sample, labels=~sample.labels))
        engine.task.fitted = [_FixedFacts(engine.facts)]
        return train(engine, np.ones(len(sample), np.bool_), "rankboost", options, execution).model

    found = _out_of_fold("contra-clauses", learn, candidates, execution)
    return replace(found, rank_log_odds=-found.rank_log_odds)


@dataclass
class _FixedFacts:
    """A fitter that always gives the facts that were fitted to the true labels, and ignores the flipped ones."""

    fixed: Facts

    @property
    def predicates(self) -> list[Predicate]:
        return list(self.fixed)

    def facts(self, task: Task, searched: Mask) -> Facts:
        return self.fixed


def _out_of_fold(name: str, learn: _Learn, candidates: Candidates, execution: Execution) -> Clauses:
    models: dict[int, Model] = {}
    folds = np.unique(candidates.folds).tolist()
    rank_log_odds = np.zeros(len(candidates.folds))

    def progress(scored: int, share: float) -> None:
        before = sum(model.clauses_scored for model in models.values())
        execution.progress(before + scored, (len(models) + min(share, 1)) / len(folds))

    for fold in folds:
        held_out = candidates.folds == fold
        models[fold] = learn(~held_out, replace(execution, progress=progress))
        if not execution.stop.seconds_left:
            raise StoppedError
        scores = predict(models[fold], candidates.engine, execution.threads)
        rank_log_odds[held_out] = _rank_log_odds(scores)[held_out]
    return Clauses(name, models, rank_log_odds)


def _rank_log_odds(scores: Array) -> Array:
    """The log-odds of scoring higher than another candidate, which means the same for every fold's model."""
    above = ranks_of(scores) - 0.5
    return np.log((len(scores) - above) / above)
