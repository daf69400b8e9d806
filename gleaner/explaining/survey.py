"""How a model does along its curve on a task, with the examples that are worth a look at each operating point."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from gleaner.engine.bulk.matching import match, on_threads
from gleaner.engine.engine import Engine
from gleaner.errors import InputError
from gleaner.explaining.explainer import Explainer
from gleaner.explaining.results import Standing, Stop, Survey
from gleaner.models.model import Model, Point
from gleaner.task.coverage import Matches, pack, unpack
from gleaner.task.rows import Mask
from gleaner.task.task import Task

_LEVELS = 40  # of recall
_SUREST, _CLOSEST = 5, 2  # examples of each kind per point: the latter are next to its threshold
_PROOFS = 4  # per example


def survey(model: Model, engine: Engine, threads: int, every_example: bool = False) -> Survey:
    """By default, on the task's examples that the model did not learn from, if it has any."""
    explainer = Explainer(model, engine)
    engine, examples = explainer.engine, engine.task.examples
    if not examples.labels.any():
        raise InputError(f"{engine.task.file}: there are no positives, so there is no curve. Give a labelled task.")
    standing, among = _chosen(model, engine.task, every_example)
    matches = match(engine, [learned.clause for learned in model.clauses], pack(among), on_threads(threads))
    scores = model.scorer.scores(matches, len(examples))
    ranked = np.flatnonzero(among)[np.argsort(-scores[among], kind="stable")]
    sides = ranked[examples.labels[ranked]], ranked[~examples.labels[ranked]]
    weights = np.ones(len(examples)) if examples.weights is None else examples.weights
    leaders = [weights * unpack(matches[family.clauses[0]], len(examples)) for family in model.legend.families]
    # Per side, a row of running totals for all the examples, and one for what each family's first clause covers.
    totals = [np.array([np.append(0, np.cumsum(row[side])) for row in (weights, *leaders)]).round() for side in sides]
    cases: dict[int, int] = {}

    def listed(surest_first: NDArray[np.int64]) -> list[int]:
        chosen = [*surest_first[:_SUREST].tolist(), *surest_first[_SUREST:][-_CLOSEST:].tolist()]
        return [cases.setdefault(example, len(cases)) for example in chosen]

    stops, missed = [], set()
    offered = operating_points(model)
    for point in offered:
        hits, false = (int(np.count_nonzero(scores[side] >= point.threshold)) for side in sides)
        (tp, fp), *families = np.column_stack([totals[0][:, hits], totals[1][:, false]]).astype(int).tolist()
        if tp + fp or point is offered[-1]:  # a page needs a point, even if none calls an example positive
            found = Point(point.threshold, tp, fp, int(totals[0][0, -1]) - tp, int(totals[1][0, -1]) - fp)
            lists = listed(sides[0][:hits]), listed(sides[1][:false]), listed(sides[0][hits:][::-1])
            stops.append(Stop(point, found, list(map(tuple, families)), *lists))
            missed.update(lists[2])
    matched, points = _matched(matches, list(cases), len(examples)), model.estimate.points
    explanations = [
        explainer.scored(
            examples.rows[example], float(scores[example]), matched[example], points[(n in missed) - 1], _PROOFS
        )
        for example, n in cases.items()
    ]
    [curve] = examples.select(among).ranking(scores[among]).curves()
    return Survey(Path(engine.task.file).name, standing, curve, stops, explanations)


def operating_points(model: Model) -> list[Point]:
    """The point of best F1, and the first to reach each of some levels of recall."""
    firsts = {int(point.recall * _LEVELS): point for point in reversed(model.estimate.points)}
    chosen = {point.threshold: point for point in (*firsts.values(), model.point(), model.estimate.points[-1])}
    return sorted(chosen.values(), key=lambda point: -point.threshold)


def _chosen(model: Model, task: Task, every_example: bool) -> tuple[Standing, Mask]:
    roles, labels = model.legend.seen.roles_in(task), task.examples.labels
    if roles is None:
        return "mixed", np.ones(len(labels), np.bool_)
    standings: tuple[Standing, ...] = ("held-out", "tuning", "training")
    for role, standing in enumerate(standings):
        if (among := roles == role).all() or (not every_example and labels[among].any()):
            return standing, among
    return "mixed", np.ones(len(labels), np.bool_)


def _matched(matches: Matches, examples: list[int], size: int) -> dict[int, list[int]]:
    matched: dict[int, list[int]] = {example: [] for example in examples}
    bits = pack(np.isin(np.arange(size), examples))
    for clause, packed in enumerate(matches.sets):
        for example in packed.where(bits).members().tolist():
            matched[example].append(clause)
    return matched
