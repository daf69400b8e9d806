"""The clause behind each solution, from the model that scored it, with the facts of its proof."""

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

_PRIOR_NEGATIVES = 3  # added to each clause's count, so that a clause with few matches does not seem the most precise


class Reason(NamedTuple):
    clause: str | None  # None if no clause matches
    facts: list[str]
    absent: list[str]


def reasons(clauses: Clauses, candidates: Candidates, chosen: Array) -> dict[int, Reason]:
    """The reason for each of the chosen candidates, by its number."""
    found = {number: Reason(None, [], []) for number in chosen.tolist()}
    for fold, model in clauses.models.items():
        in_fold = chosen[candidates.folds[chosen] == fold]
        if len(in_fold):
            engine = engine_for(model, candidates.engine).with_examples(candidates.examples.select(in_fold))
            for example, reason in _most_precise(model, engine):
                found[int(in_fold[example])] = reason
    return found


def _most_precise(model: Model, engine: Engine) -> Iterator[tuple[int, Reason]]:
    """For each example, the most precise clause that matches it and raises its score."""
    explainer = Explainer(model, engine)
    rows = engine.task.examples.rows
    odds = [learned.positives / (learned.negatives + _PRIOR_NEGATIVES) for learned in model.clauses]
    raising = np.flatnonzero(influences(model) > 0).tolist()
    unexplained = engine.everything
    for number in sorted(raising, key=lambda number: -odds[number]):
        if model.clauses[number].body and count(unexplained):
            covered = engine.cover(model.clauses[number].clause, unexplained)
            unexplained = unexplained & ~covered
            for example in members(covered, len(rows)).tolist():
                match = explainer.explain_match(rows[example], number)
                yield example, Reason(match.clause, match.facts, match.absent)
