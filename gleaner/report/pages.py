"""HTML pages that need no network. Their data is JSON, which the scripts in web/ put into the page only as text."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import jinja2
import numpy as np

from gleaner.explaining.results import Explanation, Stop, Survey
from gleaner.logic.atoms import bare
from gleaner.logic.clauses import literals_in, unwrapped
from gleaner.logic.naming import Namer
from gleaner.logic.terms import Compound, leaves, write
from gleaner.metrics.curves import Curve
from gleaner.metrics.ranking import Ranking
from gleaner.models.influence import influences
from gleaner.models.model import Model
from gleaner.models.scorers import Weighted
from gleaner.report.reasons import argument_names, argument_roles, pieces, with_quotes
from gleaner.report.text import precision_with_interval, requirement_sentence, scoring_rule
from gleaner.support.files import replacing
from gleaner.support.wording import counted, positives_and_negatives, score_text, threshold_text

_GRID = np.linspace(0, 1, 401)  # of recall, so that a page's size does not grow with the examples
_FACTS = 40  # of one proof
_STANDINGS = {
    "held-out": "These figures are from held-out examples, which the model did not learn from.",
    "tuning": "These figures are from held-out examples: those set aside for tuning, which no search saw.",
    "training": "These figures are from training examples, so they are higher than new examples will give.",
    "mixed": "These figures include training examples, so they are higher than new examples will give.",
}


def save_page(page: str, path: Path) -> None:
    with replacing(path) as scratch:
        scratch.write_text(page, encoding="utf-8")


def model_page(model: Model, survey: Survey) -> str:
    best, thresholds = model.point().threshold, [stop.found.threshold for stop in survey.stops]
    data = _clauses(model, range(len(model.clauses))) | {
        "families": [(f.clauses[0], f.share, f.against) for f in model.legend.families],
        "curve": _heights(survey.curve),
        "promised": [(point.recall, point.precision) for point in model.estimate.points],
        "chance": survey.curve.chance,
        "stops": [_stop(model, stop) for stop in survey.stops],
        "cases": [_case(with_quotes(found), thresholds) for found in survey.cases],
        "arguments": argument_names(model),
    }
    return _render(
        "model.html",
        data,
        model=model,
        survey=survey,
        start=min(range(len(thresholds)), key=lambda n: abs(thresholds[n] - best)),
        roles=argument_roles(model) if any(found.quotation for found in survey.cases) else [],
        standing=_STANDINGS[survey.standing],
        rule=scoring_rule(model),
        weighted=isinstance(model.scorer, Weighted),
    )


def comparison_page(
    rankings: dict[str, Ranking], summaries: dict[str, dict[str, Any]], models: dict[str, Model]
) -> str:
    """The page of a cross-validation. `summaries` are those of `compare`, and `models` has one fold's per method."""
    methods = []
    for method in sorted(rankings, key=lambda method: -summaries[method]["aurpc"]):
        folds, model = [_heights(curve) for curve in rankings[method].curves()], models[method]
        families = [(place, family.share, family.against) for place, family in enumerate(model.legend.families)]
        leaders = _clauses(model, [family.clauses[0] for family in model.legend.families])
        mean = np.mean(folds, axis=0).round(4).tolist()
        methods.append({"name": method, "curve": mean, "folds": folds, "families": families} | leaders)
    best = summaries[methods[0]["name"]]
    rows = [(method["name"], summaries[method["name"]], models[method["name"]]) for method in methods]
    return _render("comparison.html", {"methods": methods, "chance": best["chance"]}, rows=rows, best=best)


def _render(name: str, data: dict[str, Any], **context: Any) -> str:
    pages = jinja2.Environment(
        loader=jinja2.PackageLoader("gleaner.report", "web"), autoescape=True, undefined=jinja2.StrictUndefined
    )
    pages.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    pages.globals.update(counted=counted, positives_and_negatives=positives_and_negatives)
    return pages.get_template(name).render(data=data, **context)


def _heights(curve: Curve) -> list[float]:
    """The grid goes a hair inside the ends, where a curve may be vertical."""
    return np.interp(_GRID.clip(1e-12, 1 - 1e-12), *curve.interpolated()).round(4).tolist()


def _clauses(model: Model, numbers: range | list[int]) -> dict[str, Any]:
    """Clauses name their goals by number, since most goals stand in many."""
    namer, influence = Namer(model.legend.signatures), influences(model).tolist()
    weights = model.scorer.weights if isinstance(model.scorer, Weighted) else None
    family_of = {clause: n for n, family in enumerate(model.legend.families) for clause in family.clauses}
    places: dict[str, int] = {}
    goals: list[object] = []
    rows = []
    for number in numbers:
        learned, own = model.clauses[number], []
        name = namer.names(learned.clause)
        for goal in (learned.head, *learned.body):
            if (text := write(goal, name)) not in places:
                places[text] = len(goals)
                goals.append([text, _drawn(goal, name), *_searchable(goal)])
            own.append(places[text])
        weight = weights[number] if weights else None
        share = float(f"{influence[number]:.3g}")
        rows.append([own, learned.positives, learned.negatives, share, weight, family_of.get(number, -1)])
    return {"goals": goals, "clauses": rows}


def _drawn(goal: Compound, name: Callable[[int], str]) -> dict[str, Any]:
    """For graph.js: a negation or a count as a frame around goals, or a literal with its variables by place."""
    inside, at_least, negated = unwrapped((goal,))
    if negated or at_least > 1:
        label = _frame_label(len(inside), at_least, negated)
        return {"label": label, "negated": negated, "inside": [_drawn(own, name) for own in inside]}
    ends = [(place, name(leaf)) for place, leaf in enumerate(leaves(goal), 1) if isinstance(leaf, int)]
    if all(isinstance(argument, int) for argument in goal.args):
        return {"label": goal.name, "ends": ends}
    return {"label": write(goal, lambda _: "_"), "ends": ends}


def _frame_label(goals: int, at_least: int, negated: bool) -> str:
    if at_least > 1:
        return f"in {'fewer than' if negated else 'at least'} {at_least:,} ways"
    return "not" if goals == 1 else "not all together"


def _searchable(goal: Compound) -> tuple[list[str], list[str]]:
    """The predicates of a goal's literals, and the plain text of the constants that Prolog writes with escapes."""
    predicates = [str(literal.predicate) for literal in literals_in([goal])]
    return predicates, [bare(leaf) for leaf in leaves(goal) if isinstance(leaf, str) and "\\" in leaf]


def _stop(model: Model, stop: Stop) -> dict[str, Any]:
    found, promised = stop.found, stop.promised
    return {
        "threshold": threshold_text(found.threshold),
        "recall": found.recall,
        "precision": found.precision,
        "f1": found.f1,
        "counts": [found.true_positives, found.false_positives, found.false_negatives, found.true_negatives],
        "needs": requirement_sentence(model, promised),
        "promise": f"recall {promised.recall:.2f}, precision {precision_with_interval(promised)}",
        "families": stop.families,
        "cases": [stop.true_positives, stop.false_positives, stop.misses],
    }


def _case(found: Explanation, thresholds: list[float]) -> dict[str, Any]:
    return {
        "example": found.example,
        "score": score_text(found.score, thresholds),
        "probability": found.probability,
        "matched": found.matched,
        "sentence": pieces(found.quotation) if found.quotation else [],
        "matches": [(m.number, m.facts[:_FACTS], len(m.facts), m.absent, m.values) for m in found.matches],
        "nearest": [
            (miss.number, [(f.literal, f.goal, f.facts[:_FACTS]) for f in miss.fails]) for miss in found.nearest
        ],
    }
