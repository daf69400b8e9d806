"""Why learning found nothing."""

import numpy as np

from gleaner.engine.engine import Engine
from gleaner.errors import InputError
from gleaner.logic.terms import Predicate
from gleaner.models.model import Model
from gleaner.models.scorers import Program
from gleaner.search.bottom import saturate
from gleaner.support.wording import counted
from gleaner.task.task import Task

_LEAST_GAIN = 0.02  # in AURPC, as a share of the distance from chance to 0 or to 1, whichever is nearer
_GOOD_AURPC = 0.95  # a recursive program, where there is one, mostly reaches 1
_SEEDS_TRIED = 8  # each costs a bottom clause
_MOST_PREDICATES_NAMED = 5


def why_nothing(model: Model, engine: Engine) -> list[str]:
    """A warning with the likely cause, if the model ranks no better than chance."""
    if agreement := model.estimate.agreement:
        if model.partial or agreement.accuracy > agreement.constant_accuracy:
            return []
        return [f"the model is right for no more of its {model.estimate.source} examples than the commonest class is."]
    if errors := model.estimate.errors:
        if model.partial or errors.mae < errors.constant_mae:
            return []
        return [f"the model predicts its {model.estimate.source} examples no better than their median does."]
    if model.partial or isinstance(model.scorer, Program) or not _is_at_chance(model):  # that gives its own reasons
        return []
    return [f"the model ranks its {model.estimate.source} examples no better than chance: {_cause(model, engine)}"]


def advice_on_recursion(model: Model, task: Task, aurpc: float) -> list[str]:
    """A pointer to the method `program`, if another has scored poorly on a task that asks for recursion."""
    if isinstance(model.scorer, Program) or not model.is_yes_or_no or aurpc >= _GOOD_AURPC:
        return []
    if not task.asks_for_recursion:
        return []
    return [f"this task allows recursion, and the method {model.method} learns none. Try --method program."]


def _is_at_chance(model: Model) -> bool:
    estimate = model.estimate
    if not estimate.negatives:
        return False
    chance = estimate.positives / (estimate.positives + estimate.negatives)
    return estimate.aurpc <= chance + _LEAST_GAIN * min(chance, 1 - chance)


def _cause(model: Model, engine: Engine) -> str:
    task = engine.task
    if task.settings.clauselength == 1:
        return "clauselength is 1, which counts the head. Raise it with --set clauselength=4."
    if task.history.date and task.history.offers:  # bottom clauses lack the aggregates, so they show no cause
        return f"{_what_the_search_found(model)}. `gleaner check` shows which rows are hidden as too late."
    try:
        used = _predicates_in_bottom_clauses(model, engine)
    except InputError as error:
        return str(error)
    if not used:
        return "the positives' bottom clauses are empty. Check that facts and examples spell values alike."
    text = f"{_what_the_search_found(model)}."
    if unused := sorted({mode.predicate for mode in task.body_modes} - used):
        text += f" {', '.join(map(str, unused[:_MOST_PREDICATES_NAMED]))} said nothing of the positives tried."
    return (
        f"{text} `gleaner bottom` shows what clauses can say. If that is not enough, add facts or "
        f"modes, or raise i ({task.settings.i}) or clauselength ({task.settings.clauselength}) with --set."
    )


def _predicates_in_bottom_clauses(model: Model, engine: Engine) -> set[Predicate]:
    """Those of a few positives, evenly spaced."""
    task = engine.task
    seeds = task.examples.rows[task.examples.labels][:: max(model.positives // _SEEDS_TRIED, 1)]
    engine = engine.fitted_on(np.ones(len(task.examples), np.bool_))
    return {task.body_modes[mode].predicate for seed in seeds for _, mode in saturate(engine, seed).uses}


def _what_the_search_found(model: Model) -> str:
    if not any(clause.body for clause in model.clauses):
        return f"of {counted(model.clauses_scored, 'clause')} scored, none was kept"
    if model.estimate.held_out:
        return "its clauses fit the examples searched, and not new ones"
    return "no clause covers a larger share of the positives than of the negatives"
