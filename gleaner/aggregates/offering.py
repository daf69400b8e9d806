"""Gives a task the predicates and modes of some aggregates, so that any method can use them as it uses facts."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from gleaner.aggregates.evaluation import Evaluator
from gleaner.engine.engine import Engine
from gleaner.logic.aggregates import DAY, HOUR, Aggregate, Cell, Condition, Definition
from gleaner.logic.atoms import bare
from gleaner.logic.modes import CONSTANT, INPUT, OUTPUT, Mode, Place
from gleaner.logic.naming import claim_name
from gleaner.logic.terms import Predicate
from gleaner.task.background import COMPARISONS
from gleaner.task.rows import distinct_rows
from gleaner.task.task import Task


def define(aggregates: Sequence[Aggregate], task: Task) -> list[Definition]:
    """Each gets a name that says what it is, such as mean_points_of_results_90d."""
    taken = {bare(predicate.name) for predicate in task.background.predicates} | {bare(task.target.name)}
    definitions = []
    for aggregate in aggregates:
        stem = re.sub(r"[^a-z0-9]+", "_", "_".join(_words(aggregate, task)).lower()).strip("_")
        name = claim_name([stem], taken)
        definitions.append(Definition(Predicate(name, task.target.arity + 1), aggregate))
    return definitions


def _words(aggregate: Aggregate, task: Task) -> Iterator[str]:
    function, rows, cell = aggregate.function, aggregate.rows, aggregate.cell
    if function in ("since", "age"):
        yield "hours_since" if aggregate.unit == HOUR else "days_since"
    elif function != "value":
        yield function
    if rows is None:
        yield cell.column if cell else "of_date"
        return
    if cell:
        yield cell.column if function != "value" else f"known_{cell.column}"
    yield f"of_{rows.table}" if rows.ours else f"of_all_{rows.table}"
    others = [offer.rows for offer in task.history.offers if offer.rows.table == rows.table and offer.rows.ours]
    if rows.ours and rows.theirs and len({(other.ours, other.theirs and other.theirs.column) for other in others}) > 1:
        yield f"by_{rows.theirs.column}" + ("" if rows.ours.column == rows.theirs.column else f"_as_{rows.ours.column}")
    if len({other.dates for other in others if other.ours == rows.ours and other.theirs == rows.theirs}) > 1:
        yield rows.dates[-1].column
    yield from map(_condition_words, aggregate.conditions)
    if aggregate.window:
        yield f"{aggregate.window // DAY}d" if aggregate.window >= DAY else f"{aggregate.window // HOUR}h"


def _condition_words(condition: Condition) -> str:
    constant = bare(condition.constant)[:24].replace("-", "minus_" if condition.test != "is" else "_")
    test = {"is": "", "at least": "from", "at most": "to", "missing": "missing"}[condition.test]
    return f"with_{condition.cell.column}_{test}_{constant}"


def with_aggregates(task: Task, definitions: Sequence[Definition], date: Cell | None) -> Task:
    """The task with a fact for the value of each aggregate for each of its examples."""
    rows = task.examples.rows
    if task.unlabelled is not None:
        rows = np.concatenate([rows, task.unlabelled])
    facts = Evaluator(task.background, date, distinct_rows(rows)).facts(definitions)
    return replace(
        task,
        background=task.background.with_facts(facts),
        aggregates=list(definitions),
        aggregated=task.examples.rows,
        digest=task.digest_with(definitions, date, rows.tobytes()),
    )


def offering(engine: Engine, definitions: Sequence[Definition]) -> Engine:
    """An engine to learn with, whose task has the aggregates' facts and modes."""
    if not definitions:
        return engine
    task = with_aggregates(engine.task, definitions, engine.task.history.date)
    modes = [mode for number, definition in enumerate(definitions) for mode in _modes(definition, number, task)]
    return engine.for_task(replace(task, body_modes=[*task.body_modes, *modes]))


def _name_of_value(aggregate: Aggregate) -> str:
    if aggregate.function in ("since", "age"):
        return "hours" if aggregate.unit == HOUR else "days"
    return aggregate.function


def _modes(definition: Definition, number: int, task: Task) -> Iterator[Mode]:
    given = [Place(INPUT, place.type) for place in task.head_modes[0].places]
    kind = f"{_name_of_value(definition.aggregate)}_{number}"  # a type of its own, so that it has its own thresholds
    if not definition.aggregate.is_number:
        yield Mode(definition.predicate.shape, (*given, Place(CONSTANT, kind)), 1, task.file, 0)
        return
    yield Mode(definition.predicate.shape, (*given, Place(OUTPUT, kind)), 1, task.file, 0)
    for comparison in COMPARISONS:
        yield Mode(comparison.shape, (Place(INPUT, kind), Place(CONSTANT, kind)), 1, task.file, 0)
