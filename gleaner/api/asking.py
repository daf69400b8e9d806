"""Questions about links, such as `lives_in(ann,X)`, for a model of a whole graph or of one relation."""

from collections.abc import Iterable
from functools import partial
from os import PathLike
from pathlib import Path

from msgspec import Struct

from gleaner.api.dataset import Dataset
from gleaner.api.graph import Applied, Graph, require_both
from gleaner.api.messages import python_errors
from gleaner.api.runtime import check_top
from gleaner.errors import InputError
from gleaner.formats.queries import Statement, parse_statement, read_statements
from gleaner.models.graph_model import GraphModel
from gleaner.models.model import Model
from gleaner.support.wording import counted
lazy from gleaner.api.asking_one_relation import OneRelation
lazy from gleaner.engine.bulk.matching import on_threads
lazy from gleaner.explaining.graph_reasons import Reason

TOP_ANSWERS = 10
_LEAST_FOR_THREADS = 100  # queries. Each thread must first make its own scratch memory
_MOST_NAMED = 5  # queries about unknown entities, of which each gets a warning of its own


class Candidate(Struct):
    value: str  # as the task's files spell it
    score: float
    probability: float  # for a whole graph, that this is the answer if the query has one answer that is not known
    reason: Reason | None  # the clause that speaks most for it, with its `facts`
    label: str | None = None


class Answer(Struct):
    query: str
    candidates: list[Candidate]  # the best first


@python_errors()
def ask(
    model: Model | GraphModel,
    data: Dataset | Graph,
    queries: str | Iterable[str] | PathLike[str],
    *,
    top: int = TOP_ANSWERS,
) -> list[Answer]:
    """Find the best values for the variable of each query. Links that are known already are left out.

    Parameters
    ----------
    model : Model or GraphModel
    data : Dataset or Graph
    queries : str, list of str or Path
        Each is like `"lives_in(ann,X)"`, or a line of a graph with `?` for the unknown. A file has one per line.
    top : int, default 10
        The most answers for each query.

    Returns
    -------
    list of Answer
        One for each query, with its `candidates`. Each of those has a `value`, a `score` and a `reason`.

    Examples
    --------
    >>> data = gleaner.load_task(gleaner.copy_example("daughter"))
    >>> [answer] = gleaner.ask(gleaner.learn(data, "aleph"), data, "daughter(X,tom)", top=3)
    >>> len(answer.candidates)
    3
    """
    if isinstance(queries, PathLike):
        return answer_all(model, data, read_statements(Path(queries)), top)
    return answer_all(model, data, list(map(parse_statement, [queries] if isinstance(queries, str) else queries)), top)


def answer_all(model: Model | GraphModel, data: Dataset | Graph, queries: list[Statement], top: int) -> list[Answer]:
    check_top(top)
    if isinstance(model, Model) and isinstance(data, Dataset):
        asker = OneRelation(model, data)
        found = [asker.best(query, top) for query in queries]
        lists = [None if rows is None else [Candidate(*row) for row in rows] for rows in found]
    else:
        require_both(model, data)
        assert isinstance(model, GraphModel) and isinstance(data, Graph)
        threads = data.jobs if len(queries) >= _LEAST_FOR_THREADS else 1
        lists = list(on_threads(threads)(partial(_of_graph, data.applied(model), top=top), queries))
    data.warn(_about_unknown([query for query, own in zip(queries, lists, strict=True) if own is None]))
    return [Answer(query.text, own or []) for query, own in zip(queries, lists, strict=True)]


def _of_graph(applied: Applied, query: Statement, top: int) -> list[Candidate] | None:
    """None if the query names something of which nothing is known."""
    if len(query.arguments) != 2:
        raise InputError(f"{query.text}: a link has two arguments, as in lives_in(ann,X).")
    graph = applied.reasoner.graph
    side = 1 - query.unknown_place(applied.entities.__contains__)
    if query.relation in graph.relation_numbers and query.relation not in applied.relations:
        return None
    relation, given = applied.relations.relation(query.relation), applied.entities.find(query.name_at(side))
    if given is None:
        return None
    best = applied.reasoner.best(relation, side, given, top)
    values = [graph.entities[answer] for answer in best.answers.tolist()]
    reasons = applied.reasons.chief(relation, side, given, best.answers, best.proposed)
    columns = values, best.scores.tolist(), best.shares.round(6).tolist(), reasons, map(graph.labels.get, values)
    return list(map(Candidate, *columns, strict=True))


def _about_unknown(queries: list[Statement]) -> list[str]:
    messages = [f"{query.text}: this names something unknown, so it has no answers." for query in queries[:_MOST_NAMED]]
    if len(queries) > _MOST_NAMED:
        messages.append(
            f"{counted(len(queries) - _MOST_NAMED, 'more query names', 'more queries name')} something unknown."
        )
    return messages
