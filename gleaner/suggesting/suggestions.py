"""From a model and its task to problems, each with its solutions."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal

import numpy as np
from msgspec import Struct

from gleaner.engine.engine import Engine
from gleaner.errors import InputError
from gleaner.learners.choices import options_from_saved
from gleaner.learners.options import Options
from gleaner.models.model import Model
from gleaner.suggesting import CONFIDENCE, SOLUTIONS, TOP
from gleaner.suggesting.candidates import Candidates, gather
from gleaner.suggesting.components import Clauses, Component, clauses_against_links, clauses_for_links
from gleaner.suggesting.confidences import estimate_confidences
from gleaner.suggesting.degrees import UsualNumber
from gleaner.suggesting.findings import Finding, Kind, findings
from gleaner.suggesting.nearness import Nearness
from gleaner.suggesting.reasons import reasons
from gleaner.task.task import Task
from gleaner.workflow.execution import Execution
from gleaner.workflow.scoring import check_target


class Solution(Struct):
    """A change that would solve a problem."""

    example: str
    action: Literal["add", "remove"]
    confidence: float  # given that the problem is real. The only possible solution has the problem's own confidence
    clause: str | None  # for the link or, to remove it, against it. None if no clause matches
    facts: list[str]  # those of the clause's proof
    absent: list[str]  # its negated goals


class Suggestion(Struct):
    """A problem: an entity that seems to lack a link, or a recorded link that looks wrong."""

    problem: Kind
    entity: str  # the one that lacks a link, or the first entity of the doubtful link
    argument: int  # the entity's place in the target, counted from 1
    confidence: float
    solutions: list[Solution]


class Suggestions(Struct):
    problems: list[Suggestion]  # the most confident first
    more: int  # how many problems are confident enough, but past the `top` of their kind
    links: int  # how many are recorded
    candidates: int  # how many tuples might be added
    notes: list[str]  # warnings

    @property
    def columns(self) -> dict[str, list[Any]]:
        """A row per solution, for `pandas.DataFrame` or `polars.DataFrame`."""
        rows = [(problem, solution) for problem in self.problems for solution in problem.solutions]
        return {
            "problem": [problem.problem for problem, _ in rows],
            "entity": [problem.entity for problem, _ in rows],
            "problem_confidence": [problem.confidence for problem, _ in rows],
            "action": [solution.action for _, solution in rows],
            "example": [solution.example for _, solution in rows],
            "confidence": [solution.confidence for _, solution in rows],
            "clause": [solution.clause or "" for _, solution in rows],
            "facts": [", ".join(solution.facts) for _, solution in rows],
        }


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
    """Links that the task seems to lack, and recorded ones that look wrong. `components` join those built in."""
    if not 0 <= confidence <= 1 or min(top, solutions) < 1:
        raise InputError("the confidence must be from 0 to 1, and the numbers of problems and solutions at least 1.")
    check_target(model, engine.task)
    candidates = gather(engine, random_state)
    execution = replace(execution, checkpoint=None, trace=None)
    for_links = clauses_for_links(model.method, _options(model, engine.task), candidates, execution)
    against_links = clauses_against_links(candidates, replace(execution, progress=lambda scored, share: None))
    own_components: list[Component] = [for_links, against_links, UsualNumber(candidates), Nearness(candidates)]
    found = findings(
        candidates, estimate_confidences(candidates, [*own_components, *components]), confidence, solutions
    )
    problems = _described(_first_of_each_kind(found, top), candidates, for_links, against_links)
    links = int(candidates.recorded.sum())
    return Suggestions(
        problems,
        more=len(found) - len(problems),
        links=links,
        candidates=len(candidates.recorded) - links,
        notes=candidates.notes,
    )


def _first_of_each_kind(found: list[Finding], top: int) -> list[Finding]:
    seen: Counter[Kind] = Counter()
    kept = []
    for finding in found:
        seen[finding.problem] += 1
        if seen[finding.problem] <= top:
            kept.append(finding)
    return kept


def _described(
    found: list[Finding], candidates: Candidates, for_links: Clauses, against_links: Clauses
) -> list[Suggestion]:
    """The findings with text in place of numbers, and with a reason for each solution."""
    recorded, symbols = candidates.recorded, candidates.engine.task.symbols
    chosen = np.unique([number for finding in found for number in finding.solutions]).astype(np.int64)
    texts = dict(zip(chosen.tolist(), candidates.examples.select(chosen).texts(symbols), strict=True))
    reason_for = reasons(for_links, candidates, chosen[~recorded[chosen]])
    reason_for |= reasons(against_links, candidates, chosen[recorded[chosen]])

    def solution(number: int, confidence: float) -> Solution:
        clause, facts, absent = reason_for[number]
        return Solution(texts[number], "remove" if recorded[number] else "add", confidence, clause, facts, absent)

    return [
        Suggestion(
            problem=finding.problem,
            entity=symbols.texts[finding.entity],
            argument=finding.place + 1,
            confidence=finding.confidence,
            solutions=list(map(solution, finding.solutions.tolist(), finding.confidences.tolist(), strict=True)),
        )
        for finding in found
    ]


def _options(model: Model, task: Task) -> Options:
    """The options with which the model was learned."""
    if model.scorer.outside_systems() and not task.outside:
        raise InputError("the model needs outside systems, which have not scored the candidates. Learn one without.")
    try:
        return options_from_saved(model.method, model.options)
    except (KeyError, TypeError) as error:
        raise InputError(f"this Gleaner cannot repeat the model's method ({error}). Learn the model again.") from None
