"""How a model does along its curve on a task, with the examples that are worth a look at each operating point."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from gleaner.engine.bulk.matching import match, on_threads
from gleaner.engine.engine import Engine
from gleaner.errors import InputError
from gleaner.explaining.explainer import Explainer
from gleaner.explaining.results import Explanation, Standing, Survey, SurveyedPoint
from gleaner.models.legend import HELD_OUT, SEARCHED, TUNING
from gleaner.models.model import Model, Point
from gleaner.models.scorers import Scores
from gleaner.task.coverage import Matches, pack, unpack
from gleaner.task.examples import Examples
from gleaner.task.rows import Mask
from gleaner.task.task import Task

# Each of these trades detail for the size of the page and the time that its proofs take.
_RECALL_LEVELS = 40
_MOST_EXTREME = 5  # per point and kind of outcome, the examples that are furthest from the threshold
_CLOSEST = 2  # and those that are next to it
_PROOFS_PER_EXAMPLE = 4

_STANDINGS: dict[int, Standing] = {HELD_OUT: "held-out", TUNING: "tuning", SEARCHED: "training"}

Numbers = NDArray[np.int64]


class _RankedClass:
    """The positives or the negatives that are surveyed, by falling score."""

    def __init__(self, members: Mask, scores: Scores, weights: Scores, family_covers: list[Mask]) -> None:
        numbers = np.flatnonzero(members)
        self.examples = numbers[np.argsort(-scores[numbers], kind="stable")]
        self._scores = scores[self.examples]
        weights = weights[self.examples]
        self._totals = _running_totals(weights)
        self._family_totals = [_running_totals(weights * covered[self.examples]) for covered in family_covers]

    def passing(self, point: Point) -> Numbers:
        return self.examples[: self._passing_count(point)]

    def failing(self, point: Point) -> Numbers:
        return self.examples[self._passing_count(point) :]

    def passing_weight(self, point: Point) -> int:
        return int(self._totals[self._passing_count(point)])

    def failing_weight(self, point: Point) -> int:
        return int(self._totals[-1]) - self.passing_weight(point)

    def passing_weight_per_family(self, point: Point) -> list[int]:
        count = self._passing_count(point)
        return [int(totals[count]) for totals in self._family_totals]

    def _passing_count(self, point: Point) -> int:
        return int(np.count_nonzero(self._scores >= point.threshold))


class _Cases:
    """The examples that get an explanation. Each is numbered when it is first listed."""

    def __init__(self) -> None:
        self.numbers: dict[int, int] = {}

    def listed(self, most_extreme_first: Numbers) -> list[int]:
        extreme = most_extreme_first[:_MOST_EXTREME].tolist()
        closest = most_extreme_first[_MOST_EXTREME:][-_CLOSEST:].tolist()
        return [self.numbers.setdefault(example, len(self.numbers)) for example in extreme + closest]


def survey(model: Model, engine: Engine, threads: int, every_example: bool = False) -> Survey:
    """By default, it surveys the task's examples that the model did not learn from, if it has any."""
    explainer = Explainer(model, engine)
    task, examples = engine.task, engine.task.examples
    if not examples.labels.any():
        raise InputError(f"{task.file}: there are no positives, so there is no curve. Give a labelled task.")
    standing, surveyed = _examples_to_survey(model, explainer.task, every_example)
    clauses = [learned.clause for learned in model.clauses]
    matches = match(explainer.engine, clauses, pack(surveyed), on_threads(threads))
    scores = model.scorer.scores(matches, len(examples))

    cases = _Cases()
    positives, negatives = _ranked_classes(model, examples, surveyed, scores, matches)
    stops = [_stop(point, positives, negatives, cases) for point in _points_to_show(model, positives, negatives)]
    explanations = list(_explanations(explainer, list(cases.numbers), stops, scores, matches))
    [curve] = examples.select(surveyed).ranking(scores[surveyed]).curves()
    return Survey(Path(task.file).name, standing, curve, stops, explanations)


def operating_points(model: Model) -> list[Point]:
    """The point of best F1, the last point, and the first to reach each of some levels of recall."""
    points = model.estimate.points
    first_of_level = {int(point.recall * _RECALL_LEVELS): point for point in reversed(points)}
    chosen = {point.threshold: point for point in (*first_of_level.values(), model.point(), points[-1])}
    return sorted(chosen.values(), key=lambda point: -point.threshold)


def _examples_to_survey(model: Model, task: Task, every_example: bool) -> tuple[Standing, Mask]:
    """The examples that the model saw least of, as long as there are positives among them."""
    roles, labels = model.legend.seen.roles_in(task), task.examples.labels
    if roles is not None:
        for role, standing in _STANDINGS.items():
            in_role = roles == role
            if in_role.all() or (not every_example and labels[in_role].any()):
                return standing, in_role
    return "mixed", np.ones(len(labels), np.bool_)


def _ranked_classes(
    model: Model, examples: Examples, surveyed: Mask, scores: Scores, matches: Matches
) -> tuple[_RankedClass, _RankedClass]:
    weights = np.ones(len(examples)) if examples.weights is None else examples.weights
    family_covers = [unpack(matches[family.clauses[0]], len(examples)) for family in model.legend.families]
    return (
        _RankedClass(surveyed & examples.labels, scores, weights, family_covers),
        _RankedClass(surveyed & ~examples.labels, scores, weights, family_covers),
    )


def _running_totals(weights: Scores) -> Scores:
    """The rounded weight of the first 0, 1, 2... examples."""
    return np.append(0, np.cumsum(weights)).round()


def _points_to_show(model: Model, positives: _RankedClass, negatives: _RankedClass) -> list[Point]:
    """Those that call some example positive. The last is shown in any case, since a page needs a point."""
    *stricter, last = operating_points(model)
    return [*(point for point in stricter if positives.passing_weight(point) or negatives.passing_weight(point)), last]


def _stop(point: Point, positives: _RankedClass, negatives: _RankedClass, cases: _Cases) -> SurveyedPoint:
    measured = Point(
        point.threshold,
        true_positives=positives.passing_weight(point),
        false_positives=negatives.passing_weight(point),
        false_negatives=positives.failing_weight(point),
        true_negatives=negatives.failing_weight(point),
    )
    families = zip(positives.passing_weight_per_family(point), negatives.passing_weight_per_family(point), strict=True)
    return SurveyedPoint(
        point,
        measured,
        families=list(families),
        true_positives=cases.listed(positives.passing(point)),
        false_positives=cases.listed(negatives.passing(point)),
        misses=cases.listed(positives.failing(point)[::-1]),
    )


def _explanations(
    explainer: Explainer, cases: list[int], stops: list[SurveyedPoint], scores: Scores, matches: Matches
) -> Iterator[Explanation]:
    """A case that is listed as a miss is explained at the strictest point, so that it gets its near misses."""
    rows, points = explainer.task.examples.rows, explainer.model.estimate.points
    missed = {case for stop in stops for case in stop.misses}
    matched = _matching_clauses(matches, cases, len(rows))
    for case, example in enumerate(cases):
        point = points[0] if case in missed else points[-1]
        score = float(scores[example])
        yield explainer.explain_scored(rows[example], score, matched[example], point, _PROOFS_PER_EXAMPLE)


def _matching_clauses(matches: Matches, examples: list[int], size: int) -> dict[int, list[int]]:
    matched: dict[int, list[int]] = {example: [] for example in examples}
    wanted = pack(np.isin(np.arange(size), examples))
    for clause, covered in enumerate(matches.sets):
        for example in covered.where(wanted).members().tolist():
            matched[example].append(clause)
    return matched
