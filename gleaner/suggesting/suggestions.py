"""From a model and its task to problems, each with its solutions."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count
from typing import Literal

import numpy as np
from msgspec import Struct

from gleaner.engine.engine import Engine
from gleaner.errors import InputError
from gleaner.learners.choices import restored
from gleaner.learners.options import Options
from gleaner.models.model import Model
from gleaner.models.scorers import Stack
from gleaner.suggesting import CONFIDENCE, SOLUTIONS, TOP
from gleaner.suggesting.candidates import gather
from gleaner.suggesting.components import Component, contra, refitted
from gleaner.suggesting.confidences import weigh
from gleaner.suggesting.degrees import UsualNumber
from gleaner.suggesting.findings import Kind, findings
from gleaner.suggesting.nearness import Nearness
from gleaner.suggesting.reasons import reasons
from gleaner.task.task import Task
from gleaner.workflow.execution import Execution
from gleaner.workflow.scoring import check_target


class Solution(Struct):
    example: str
    action: Literal["add", "remove"]
    confidence: float  # if the problem is real. Where nothing else could solve it, the problem's own
    clause: str | None  # for the link or, to remove it, against it. None if no clause matches
    facts: list[str]
    absent: list[str]


class Suggestion(Struct):
    problem: Kind
    entity: str  # that lacks a link, or the doubtful link's first
    argument: int  # where the entity stands, from 1
    confidence: float
    solutions: list[Solution]


class Suggestions(Struct):
    problems: list[Suggestion]  # the most confident first
    more: int  # problems that are as confident as was asked, past the `top` of their kind
    links: int
    candidates: int  # to add
    notes: list[str]


def suggest(
    model: Model,
    engine: Engine,
    execution: Execution,
    components: Sequence[Component] = (),
    *,
    confidence: float = CONFIDENCE,
    top: int = TOP,
    solutions: int = SOLUTIONS,
    random_state: int = 0,
) -> Suggestions:
    """Links that the engine's task seems to lack, and recorded ones that look wrong. `components` join our own."""
    if not 0 <= confidence <= 1 or min(top, solutions) < 1:
        raise InputError("the confidence must be from 0 to 1, and the numbers of problems and solutions at least 1.")
    check_target(model, engine.task)
    candidates, execution = gather(engine, random_state), replace(execution, checkpoint=None, trace=None)
    pro = refitted(model.method, _options(model, engine.task), candidates, execution)
    con = contra(candidates, replace(execution, progress=lambda scored, share: None))
    weighed = weigh(candidates, [pro, con, UsualNumber(candidates), Nearness(candidates), *components])
    found = findings(candidates, weighed, confidence, solutions)
    ranks: defaultdict[Kind, Iterator[int]] = defaultdict(count)
    kept = [finding for finding in found if next(ranks[finding.problem]) < top]

    chosen = np.unique([number for finding in kept for number in finding.solutions]).astype(np.int64)
    recorded, symbols = candidates.recorded, engine.task.symbols
    texts = dict(zip(chosen.tolist(), candidates.examples.select(chosen).texts(symbols), strict=True))
    why = reasons(pro, candidates, chosen[~recorded[chosen]]) | reasons(con, candidates, chosen[recorded[chosen]])
    problems = [
        Suggestion(
            kind,
            symbols.texts[entity],
            place + 1,
            chance,
            [
                Solution(texts[number], "remove" if recorded[number] else "add", share, *why[number])
                for number, share in zip(numbers.tolist(), shares.tolist(), strict=True)
            ],
        )
        for kind, chance, place, entity, numbers, shares in kept
    ]
    links = int(recorded.sum())
    return Suggestions(problems, len(found) - len(problems), links, len(recorded) - links, candidates.notes)


def _options(model: Model, task: Task) -> Options:
    if isinstance(model.scorer, Stack) and model.scorer.outside and not task.outside:
        raise InputError("the model needs outside systems, which have not scored the candidates. Learn one without.")
    try:
        return restored(model.method, model.options)
    except (KeyError, TypeError) as error:
        raise InputError(f"this Gleaner cannot repeat the model's method ({error}). Learn the model again.") from None
