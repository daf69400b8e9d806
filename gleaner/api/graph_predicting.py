"""Applying a model of a whole graph: evaluating it, scoring and explaining links, and finding the missing ones."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from gleaner.api.graph import Applied, Graph, refuse_others, require_both
from gleaner.api.paths import AnyPath, check_not_input, check_output_file
from gleaner.api.runtime import check_top
from gleaner.errors import InputError
from gleaner.explaining.graph_clauses import ExactWriter
from gleaner.explaining.graph_reasons import Reason
from gleaner.formats.queries import Statement, parse_statement, read_statements
from gleaner.links.missing import best_missing
from gleaner.logic.symbols import Ids
from gleaner.metrics.ranks import LinkRanking
from gleaner.models.graph_model import ANY, WEIGHT_UNIT, GraphModel
from gleaner.suggesting import TOP
from gleaner.task.graph import RELATION
lazy from gleaner.report.graph_page import Case, graph_page
lazy from gleaner.report.pages import save_page

_CASES = 4  # held-out links per relation in the report, spread from the best rank to the worst


@dataclass(frozen=True, eq=False)
class ScoredLinks:
    """Links of a whole graph. Each of the `links` is a subject, a relation and an object, as the files spell them."""

    links: list[tuple[str, str, str]]
    examples: list[str]  # the same, as facts
    shown: list[str]  # the same, with labels in place of names
    scores: NDArray[np.float64]
    reasons: list[Reason | None] | None = None  # from `suggest`: each link's heaviest clause

    @property
    def columns(self) -> dict[str, list[Any]]:
        """For `pandas.DataFrame` or `polars.DataFrame`."""
        columns: dict[str, list[Any]] = {"example": self.examples, "score": self.scores.tolist()}
        for place, name in enumerate(("subject", "relation", "object")):
            columns[name] = [link[place] for link in self.links]
        if self.reasons is not None:
            columns["clause"] = [reason.clause if reason else "" for reason in self.reasons]
            columns["facts"] = [", ".join(reason.facts) if reason else "" for reason in self.reasons]
        return columns


class LinkExplanation(Struct):
    example: str
    score: float
    intercept: float
    known: bool  # the graph has the link, which then counts among its own ends' links
    matches: list[Reason]  # their weights and the intercept add up to the score


def _held_out(data: Graph) -> tuple[Ids, str]:
    if len(data.links.test):
        return data.links.test, "test"
    if len(data.links.tuning):
        return data.links.tuning, "tuning"
    raise InputError(f"{data.links.file}: there is no test.txt, so no link is held out. `gleaner cv` makes folds.")


def _ranks(model: GraphModel, data: Graph) -> tuple[Ids, NDArray[np.float64], LinkRanking]:
    require_both(model, data)
    links, standing = _held_out(data)
    ranks = data.applied(model).reasoner.ranks(links, data.jobs)
    return links, ranks, LinkRanking.of(ranks, links[:, RELATION], data.links.relations, standing)


def evaluate(model: GraphModel, data: Graph, **others: Any) -> LinkRanking:
    refuse_others(others)
    return _ranks(model, data)[2]


def write_report(model: GraphModel, data: Graph, path: AnyPath, **others: Any) -> LinkRanking:
    refuse_others({"all": others.pop("every_example", False), **others})
    require_both(model, data)
    check_output_file(Path(path))
    check_not_input(Path(path), data.links.files)
    links, ranks, ranking = _ranks(model, data)
    applied = data.applied(model)
    links = applied.reasoner.renumbered(links)
    cases = {}
    for relation in np.unique(links[links[:, RELATION] != ANY, RELATION]).tolist():
        rows = np.flatnonzero(links[:, RELATION] == relation)
        rows = rows[np.argsort(ranks[rows, 0], kind="stable")]
        spread = rows[np.unique(np.linspace(0, len(rows) - 1, _CASES).astype(int))]
        cases[relation] = [_case(applied, links[row], ranks[row, 0]) for row in spread]
    save_page(graph_page(Path(data.links.file).resolve().name, model, ranking, cases), Path(path))
    return ranking


def _case(applied: Applied, link: Ids, rank: float) -> Case:
    subject, relation, end = link.tolist()
    reason = applied.reasons.chief_of_link(relation, (subject, end))
    return Case(applied.reasons.link(relation, (subject, end)), rank, reason.facts if reason else [])


def _statements(examples: Any) -> Iterable[Statement]:
    if isinstance(examples, str | PathLike):
        return read_statements(Path(examples))
    rows = examples.to_numpy() if hasattr(examples, "to_numpy") else examples
    return map(_statement, rows)


def _statement(example: str | Sequence[Any]) -> Statement:
    if isinstance(example, str):
        return parse_statement(example)
    if len(example) != 3:
        raise InputError(f"{example}: a link is a subject, a relation and an object.")
    subject, relation, end = map(str, example)
    return Statement(f"{subject} {relation} {end}", relation, [subject, end], is_line=True)


def _link(applied: Applied, statement: Statement) -> tuple[int, int, int]:
    if len(statement.arguments) != 2:
        raise InputError(f"{statement.text}: a link has two arguments.")
    subject, end = (applied.entities.find(statement.name_at(place)) for place in (0, 1))
    if subject is None or end is None:
        name = statement.name_at(0 if subject is None else 1)
        raise InputError(f"{statement.text}: the graph has no entity {name}, so nothing speaks for or against it.")
    return subject, applied.relations.relation(statement.relation), end


def _scored(applied: Applied, links: Ids, scores: NDArray[np.float64]) -> ScoredLinks:
    entities, writer = applied.reasoner.graph.entities, ExactWriter(applied.model)
    rows = [(entities[subject], relation, entities[end]) for subject, relation, end in links.tolist()]
    facts = [writer.link(relation, writer.entity(subject), writer.entity(end)) for subject, relation, end in rows]
    shown = [applied.reasons.link(relation, (subject, end)) for subject, relation, end in links.tolist()]
    named = [(subject, applied.model.relations[relation], end) for subject, relation, end in rows]
    return ScoredLinks(named, facts, shown, scores)


def _links_to_score(model: GraphModel, data: Graph, examples: Any) -> Ids:
    applied = data.applied(model)
    if examples is not None:
        return np.array([_link(applied, statement) for statement in _statements(examples)], np.int32).reshape(-1, 3)
    if not len(data.links.test):
        raise InputError(
            f"{data.links.file}: list some links in a file for --examples, or find new ones with --unlabelled."
        )
    links = applied.reasoner.renumbered(data.links.test)
    return links[links[:, RELATION] != ANY]


def predict(model: GraphModel, data: Graph, examples: Any = None, **others: Any) -> ScoredLinks:
    refuse_others(others)
    require_both(model, data)
    links, applied = _links_to_score(model, data, examples), data.applied(model)
    return _scored(applied, links, applied.reasoner.scores(links))


def rank(
    model: GraphModel,
    data: Graph,
    examples: Any = None,
    *,
    unlabelled: bool = False,
    top: int | None = None,
    **others: Any,
) -> ScoredLinks:
    return _scored(*_ranked(model, data, examples, unlabelled, top, others))


def rank_in_batches(model: GraphModel, data: Graph, examples: Any = None, **options: Any) -> Iterator[ScoredLinks]:
    yield rank(model, data, examples, **options)


def _ranked(
    model: GraphModel, data: Graph, examples: Any, unlabelled: bool, top: int | None, others: dict[str, Any]
) -> tuple[Applied, Ids, NDArray[np.float64]]:
    refuse_others(others)
    require_both(model, data)
    if unlabelled and examples is not None:
        raise InputError("give --examples or --unlabelled, not both.")
    check_top(top)
    applied = data.applied(model)
    if unlabelled:
        return applied, *best_missing(applied.reasoner, top or TOP, data.jobs)
    links = _links_to_score(model, data, examples)
    scores = applied.reasoner.scores(links)
    order = np.argsort(-scores, kind="stable")[:top]
    return applied, links[order], scores[order]


def suggest(model: GraphModel, data: Graph, *, top: int = TOP, progress: bool = False, **others: Any) -> ScoredLinks:
    applied, links, scores = _ranked(model, data, None, True, top, others)
    found = _scored(applied, links, scores)
    reasons = [applied.reasons.chief_of_link(relation, (subject, end)) for subject, relation, end in links.tolist()]
    return replace(found, reasons=reasons)


def explain(model: GraphModel, data: Graph, example: str | Sequence[Any], **others: Any) -> LinkExplanation:
    refuse_others(others)
    require_both(model, data)
    applied = data.applied(model)
    subject, relation, end = link = _link(applied, _statement(example))
    reasons = applied.reasons
    return LinkExplanation(
        example=reasons.link(relation, (subject, end)),
        score=float(applied.reasoner.scores(np.array([link]))[0]),
        intercept=model.by_relation[relation].intercept / WEIGHT_UNIT,
        known=end in applied.reasoner.links.neighbours(subject, 2 * relation),
        matches=reasons.all(relation, (subject, end)),
    )
