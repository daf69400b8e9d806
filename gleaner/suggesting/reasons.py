"""The clause behind each solution, from the model that scored it, with the facts of its proof."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gleaner.engine.compiled import Array
from gleaner.engine.engine import Engine
from gleaner.explaining.explainer import Explainer
from gleaner.models.influence import influences
from gleaner.models.model import Model
from gleaner.suggesting.candidates import Candidates
from gleaner.suggesting.components import Clauses
from gleaner.task.coverage import count, members
from gleaner.workflow.scoring import engine_for

_DOUBT = 3  # wrong matches added to each clause's, so that one of few matches does not come first


class Reason(NamedTuple):
    clause: str | None
    facts: list[str]
    absent: list[str]


def reasons(clauses: Clauses, candidates: Candidates, chosen: Array) -> dict[int, Reason]:
    found = {number: Reason(None, [], []) for number in chosen.tolist()}
    for fold, model in clauses.models.items():
        if len(own := chosen[candidates.folds[chosen] == fold]):
            engine = engine_for(model, candidates.engine).with_examples(candidates.examples.select(own))
            found |= {int(own[example]): reason for example, reason in _most_precise(model, engine)}
    return found


def _most_precise(model: Model, engine: Engine) -> Iterator[tuple[int, Reason]]:
    """For each example, the most precise clause that matches it and raises its score."""
    explainer, point, rows = Explainer(model, engine), model.point(), engine.task.examples.rows
    odds = [learned.positives / (learned.negatives + _DOUBT) for learned in model.clauses]
    waiting = engine.everything
    for number in sorted(np.flatnonzero(influences(model) > 0).tolist(), key=lambda number: -odds[number]):
        if model.clauses[number].body and count(waiting):
            covered = engine.cover(model.clauses[number].clause, waiting)
            waiting = waiting & ~covered
            for example in members(covered, len(rows)).tolist():
                [match] = explainer.scored(rows[example], math.inf, [number], point, 1).matches
                yield example, Reason(match.clause, match.facts, match.absent)
