"""Looking into a task: the bottom clauses of its examples, and what a given clause covers."""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gleaner.api.dataset import Dataset
from gleaner.api.messages import python_errors
from gleaner.checks.hidden_rows import check_calls, note_on_bottoms
from gleaner.engine.bulk.matching import match, on_threads
from gleaner.engine.engine import Engine
from gleaner.errors import InputError
from gleaner.logic.clauses import Clause
from gleaner.logic.terms import fill, write
from gleaner.models.model import Model
from gleaner.search.bottom import saturate
from gleaner.task.coverage import Packed, pack
from gleaner.workflow.scoring import check_target, with_aggregates_of


class BottomClause(NamedTuple):
    example: str
    clause: Clause


class Coverage(NamedTuple):
    clause: Clause
    positives: int
    negatives: int


@python_errors()
def bottom(data: Dataset, examples: str | Iterable[str] = ()) -> list[BottomClause]:
    """Build the bottom clause of each example: the most specific clause that the modes allow for it.

    Parameters
    ----------
    data : Dataset
    examples : str or list of str, optional
        Facts of the target. By default the first positive example is used.

    Returns
    -------
    list
        Each item has the `example` and its `clause`.

    Examples
    --------
    >>> data = gleaner.load_task(gleaner.copy_example("daughter"))
    >>> [found] = gleaner.bottom(data, "daughter(mary,ann)")
    >>> print(found.clause)
    daughter(A,B) :- female(A), female(B), mother(B,A).
    """
    task = data.task
    shape = task.examples.shape
    engine = _engine_with_all_examples(data)
    rows = [data.session.parse_example(text, shape) for text in _as_list(examples)]
    if not rows:
        if not task.examples.labels.any():
            raise InputError(f"{task.file}: there is no positive example. Name the example to use.")
        rows = [task.examples.rows[task.examples.labels.argmax()]]
    data.warn(note_on_bottoms(task))
    found = []
    for row in rows:
        example = write(fill(shape, [task.symbols.texts[value] for value in row]))
        saturated = saturate(engine, row)
        found.append(BottomClause(example, saturated.clause(range(len(saturated.literals)))))
    return found


@python_errors()
def cover(
    data: Dataset, clauses: str | Iterable[str], *, model: Model | None = None, reference: bool = False
) -> list[Coverage]:
    """Count the examples that clauses of your own cover.

    Parameters
    ----------
    data : Dataset
    clauses : str or list of str
        Prolog clauses whose head is the target.
    model : Model, optional
        A model whose aggregates the clauses may call. Those see only the rows from before each example's date.
    reference : bool, default False
        Prove them with plain SWI-Prolog, and not with the fast engine. The counts are the same.

    Returns
    -------
    list
        Each item has the `clause`, and the numbers of `positives` and `negatives` that it covers.

    Examples
    --------
    >>> data = gleaner.load_task(gleaner.copy_example("daughter"))
    >>> [found] = gleaner.cover(data, "daughter(A,B) :- female(A)")
    >>> found.positives, found.negatives
    (2, 1)
    """
    if not data.task.examples.is_yes_or_no:
        raise InputError(f"{data.task.file}: the label is {data.task.examples.predicted}, so no example is positive.")
    if model:
        data = _read_for(model, data)
    parsed = [_parse_clause(data, text) for text in _as_list(clauses)]
    data.warn(data.session.undefined_in(parsed, data.task.file) + check_calls(parsed, data.task))
    engine = _engine_with_all_examples(data, parsed)
    if reference:
        covered = [Packed(engine.reference.cover(clause)) for clause in parsed]
    else:
        covered = match(engine, parsed, engine.everything, on_threads(data.jobs)).sets
    positives = pack(data.task.examples.labels)
    return [
        Coverage(clause, examples.count_in(positives), examples.count_in(~positives))
        for clause, examples in zip(parsed, covered, strict=True)
    ]


def _read_for(model: Model, data: Dataset) -> Dataset:
    data = data.for_model(model)
    check_target(model, data.task)
    task = with_aggregates_of(model, data.task)
    return replace(data, task=task, session=data.session.over(task.background))


def _parse_clause(data: Dataset, text: str) -> Clause:
    clause, task = data.session.parse_clause(text), data.task
    if clause.head.predicate != task.target:
        raise InputError(f"{text}: its head is {clause.head.predicate}, and the task's target is {task.target}.")
    if task.background.lookup:
        return task.background.lookup.rewritten(clause)
    return clause


def _engine_with_all_examples(data: Dataset, clauses: Iterable[Clause] = ()) -> Engine:
    """Facts that are made from the training examples, such as the target's known links, come from all examples."""
    return data.engine(clauses).fitted_on(np.ones(len(data.task.examples), np.bool_))


def _as_list(texts: str | Iterable[str]) -> list[str]:
    return [texts] if isinstance(texts, str) else list(texts)
