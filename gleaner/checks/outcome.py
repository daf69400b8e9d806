"""Why learning found nothing."""

import numpy as np

from gleaner.engine.engine import Engine
from gleaner.errors import InputError
from gleaner.models.model import Model
from gleaner.search.bottom import saturate
from gleaner.support.wording import counted

_LITTLE = 0.02  # of the way from chance to a perfect ranking
_TRIED = 8


def why_nothing(model: Model, engine: Engine) -> list[str]:
    """Nothing, if the model ranks better than chance."""
    estimate, task = model.estimate, engine.task
    chance = estimate.positives / (estimate.positives + estimate.negatives)
    if not estimate.negatives or estimate.aurpc > chance + _LITTLE * min(chance, 1 - chance) or model.partial:
        return []
    opening = f"the model ranks its {estimate.source} examples no better than chance"
    if task.settings.clauselength == 1:
        return [f"{opening}: clauselength is 1, which counts the head. Raise it with --set clauselength=4."]
    seeds = task.examples.rows[task.examples.labels][:: max(model.positives // _TRIED, 1)]
    engine = engine.fitted_on(np.ones(len(task.examples), np.bool_))
    try:
        used = {mode for row in seeds for _, mode in saturate(engine, row).uses}
    except InputError as error:
        return [f"{opening}: {error}"]
    if not used:
        return [
            f"{opening}: the positives' bottom clauses are empty. Check that facts and examples spell values alike."
        ]
    silent = {mode.predicate for mode in task.body_modes} - {task.body_modes[number].predicate for number in used}
    unused = f" {', '.join(map(str, sorted(silent)[:5]))} said nothing of the positives tried." if silent else ""
    if not any(clause.body for clause in model.clauses):
        why = f"of {counted(model.clauses_scored, 'clause')} scored, none was kept"
    elif estimate.held_out:
        why = "its clauses fit the examples searched, and not new ones"
    else:
        why = "no clause covers a larger share of the positives than of the negatives"
    return [
        f"{opening}: {why}.{unused} `gleaner bottom` shows what clauses can say. If that is not enough, add facts or "
        f"modes, or raise i ({task.settings.i}) or clauselength ({task.settings.clauselength}) with --set."
    ]
