"""The data of the HTML pages, as the scripts in web/ read it."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np

from gleaner.explaining.results import Explanation, Match, NearMiss, Survey, SurveyedPoint
from gleaner.explaining.words import Wording
from gleaner.logic.atoms import bare
from gleaner.logic.clauses import literals_in, unwrapped
from gleaner.logic.naming import Namer
from gleaner.logic.terms import Compound, leaves, write
from gleaner.metrics.curves import Curve
from gleaner.metrics.ranking import Ranking
from gleaner.models.influence import influences
from gleaner.models.model import Model
from gleaner.report.quotes import argument_names, segments, with_quotes
from gleaner.report.text import precision_with_interval, requirement_sentence
from gleaner.support.wording import score_text, threshold_text

Json = dict[str, Any]

# A curve is read off at these recalls, so that a page's size does not grow with the examples. There is one for each
# pixel of the chart. The first and the last are just inside the ends, where a curve may be vertical.
_RECALLS = np.linspace(0, 1, 401).clip(1e-12, 1 - 1e-12)
_DECIMALS = 4  # The chart cannot show a finer precision.
_MOST_FACTS = 40  # A proof of a large count may have thousands.


# A page may hold many thousands of goals and clauses. Named tuples become JSON arrays, which repeat no keys.
# clauses.js reads these fields in this order.
class _GoalRow(NamedTuple):
    text: str
    drawing: Json
    predicates: list[str]  # For the search, as are the constants.
    escaped_constants: list[str]  # The plain text of those constants that Prolog writes with escapes.


class _ClauseRow(NamedTuple):
    goals: list[int]  # The head and then the body. Goals are listed once and numbered, since most are in many clauses.
    positives: int
    negatives: int
    influence: float
    weight: float | None
    family: int | None
    words: str | None


def model_data(model: Model, survey: Survey) -> Json:
    thresholds = [stop.measured.threshold for stop in survey.stops]
    return {
        **_clauses(model, range(len(model.clauses))),
        "families": _families(model, [family.clauses[0] for family in model.legend.families]),
        "curve": _precisions(survey.curve),
        "estimatedCurve": [(point.recall, point.precision) for point in model.estimate.points],
        "chance": survey.curve.chance,
        "points": [_operating_point(model, stop) for stop in survey.stops],
        "examples": [_example(with_quotes(explanation), thresholds) for explanation in survey.cases],
        "arguments": argument_names(model),
    }


def method_data(name: str, ranking: Ranking, model: Model) -> Json:
    """One method of a cross-validation. Of the model's clauses, it has only the first of each family."""
    folds = [_precisions(curve) for curve in ranking.curves()]
    representatives = [family.clauses[0] for family in model.legend.families]
    return {
        **_clauses(model, representatives),
        "families": _families(model, range(len(representatives))),
        "name": name,
        "curve": np.mean(folds, axis=0).round(_DECIMALS).tolist(),
        "folds": folds,
    }


def _precisions(curve: Curve) -> list[float]:
    return np.interp(_RECALLS, *curve.interpolated()).round(_DECIMALS).tolist()


def _families(model: Model, representatives: Iterable[int]) -> list[Json]:
    """`representatives` says where in the page's list of clauses the first of each family is."""
    return [
        {"clause": clause, "share": family.share, "lowersScore": family.against}
        for clause, family in zip(representatives, model.legend.families, strict=True)
    ]


def _clauses(model: Model, numbers: Iterable[int]) -> Json:
    namer, wording = Namer(model.legend.signatures), Wording(model)
    influence = influences(model).tolist()
    weights = model.scorer.clause_weights()
    family_of = {clause: number for number, family in enumerate(model.legend.families) for clause in family.clauses}
    goals = _GoalList()
    rows = []
    for number in numbers:
        learned = model.clauses[number]
        name = namer.names(learned.clause)
        row = _ClauseRow(
            goals=[goals.number_of(goal, name) for goal in (learned.head, *learned.body)],
            positives=learned.positives,
            negatives=learned.negatives,
            influence=float(f"{influence[number]:.3g}"),
            weight=weights[number] if weights else None,
            family=family_of.get(number),
            words=wording.words(learned.clause),
        )
        rows.append(row)
    return {"goals": goals.rows, "clauses": rows}


class _GoalList:
    """The distinct goals of a page's clauses."""

    def __init__(self) -> None:
        self.rows: list[_GoalRow] = []
        self._numbers: dict[str, int] = {}

    def number_of(self, goal: Compound, name: Callable[[int], str]) -> int:
        text = write(goal, name)
        if text not in self._numbers:
            predicates = [str(literal.predicate) for literal in literals_in([goal])]
            escaped = [bare(leaf) for leaf in leaves(goal) if isinstance(leaf, str) and "\\" in leaf]
            self._numbers[text] = len(self.rows)
            self.rows.append(_GoalRow(text, _drawing(goal, name), predicates, escaped))
        return self._numbers[text]


def _drawing(goal: Compound, name: Callable[[int], str]) -> Json:
    """For graph.js. A negation or a count is a frame around goals, and a literal has an end for each variable."""
    inside, at_least, negated = unwrapped((goal,))
    if negated or at_least > 1:
        label = _frame_label(len(inside), at_least, negated)
        return {"label": label, "negated": negated, "inside": [_drawing(inner, name) for inner in inside]}
    ends = [(position, name(leaf)) for position, leaf in enumerate(leaves(goal), 1) if isinstance(leaf, int)]
    if all(isinstance(argument, int) for argument in goal.args):
        return {"label": goal.name, "ends": ends}
    return {"label": write(goal, lambda _: "_"), "ends": ends}


def _frame_label(goal_count: int, at_least: int, negated: bool) -> str:
    if at_least > 1:
        return f"in {'fewer than' if negated else 'at least'} {at_least:,} ways"
    return "not" if goal_count == 1 else "not all together"


def _operating_point(model: Model, stop: SurveyedPoint) -> Json:
    measured, estimated = stop.measured, stop.estimated
    return {
        "threshold": threshold_text(measured.threshold),
        "recall": measured.recall,
        "precision": measured.precision,
        "f1": measured.f1,
        "counts": [
            measured.true_positives,
            measured.false_positives,
            measured.false_negatives,
            measured.true_negatives,
        ],
        "needs": requirement_sentence(model, estimated),
        "estimate": f"recall {estimated.recall:.2f}, precision {precision_with_interval(estimated)}",
        "families": stop.families,
        "examples": {"hits": stop.true_positives, "false": stop.false_positives, "misses": stop.misses},
    }


def _example(explanation: Explanation, thresholds: list[float]) -> Json:
    return {
        "text": explanation.example,
        "score": score_text(explanation.score, thresholds),
        "probability": explanation.probability,
        "matched": explanation.matched,
        "sentence": segments(explanation.quotation) if explanation.quotation else [],
        "matches": [_match(match) for match in explanation.matches],
        "nearest": [_near_miss(miss) for miss in explanation.nearest],
    }


def _match(match: Match) -> Json:
    return {
        "clause": match.number,
        "facts": match.facts[:_MOST_FACTS],
        "factCount": len(match.facts),
        "absent": match.absent,
        "proof": match.proof[:_MOST_FACTS],
        "proofCount": len(match.proof),
        "values": match.values,
    }


def _near_miss(miss: NearMiss) -> Json:
    failures = [
        {"literal": failure.literal, "goal": failure.goal, "facts": failure.facts[:_MOST_FACTS]}
        for failure in miss.fails
    ]
    return {"clause": miss.number, "failures": failures}
