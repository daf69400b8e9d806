"""Scoring examples with a model."""

from dataclasses import replace

import numpy as np

from gleaner.aggregates.offering import with_aggregates
from gleaner.engine.bulk.matching import match, on_threads
from gleaner.engine.engine import Engine
from gleaner.errors import InputError
from gleaner.logic.terms import write
from gleaner.models.model import Model
from gleaner.models.scorers import Scores
from gleaner.prepare.modes import with_comparisons
from gleaner.task.coverage import Packed, pack
from gleaner.task.rows import Mask
from gleaner.task.task import Task


def check_target(model: Model, task: Task) -> None:
    """Refuse a task to which the model cannot be applied."""
    if model.target != task.examples.shape:
        theirs, ours = write(task.examples.shape), write(model.target)
        raise InputError(f"{task.file}: the task's target is {theirs}, and the model's is {ours}. Give a task for it.")


def with_aggregates_of(model: Model, task: Task) -> Task:
    """The task with the values of the model's aggregates, and the rules that compare them."""
    task = with_aggregates(task, model.aggregates, model.date)
    return replace(task, background=with_comparisons(task.background))


def engine_for(model: Model, engine: Engine) -> Engine:
    """The engine with the model's own facts. Its `task`, `solver` and `reference` have them too."""
    if model.lookup and model.lookup != engine.task.background.lookup:
        engine = engine.for_task(engine.original.task.with_lookup(model.lookup))
    task = engine.original.task
    if model.aggregates and (task.aggregates != model.aggregates or task.aggregated is not task.examples.rows):
        clauses = [learned.clause for learned in model.clauses]
        engine = engine.for_task(with_aggregates_of(model, task), clauses)
    engine = engine.with_facts({fitted.predicate: fitted.table(engine.task.symbols) for fitted in model.facts})
    return engine.with_program(model.program)


def predict(model: Model, engine: Engine, threads: int, among: Mask | None = None) -> Scores:
    """The scores of the engine's examples, or of some of them."""
    engine = engine_for(model, engine)
    wanted = engine.everything if among is None else pack(among)
    clauses = [learned.clause for learned in model.clauses]
    # A clause that changes no score is not proved: it is given out as covering nothing.
    unused = set(clauses) - {clauses[number] for number in model.scorer.used()}
    known = dict.fromkeys(unused, Packed(np.zeros_like(wanted)))
    matches = match(engine, clauses, wanted, on_threads(threads), known)
    scores = model.scorer.scores(matches, len(engine.task.examples))
    return scores if among is None else scores[among]
