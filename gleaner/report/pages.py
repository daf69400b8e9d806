"""HTML pages that need no network. Their data is JSON, which the scripts in web/ put into the page only as text."""

from pathlib import Path
from typing import Any

import jinja2

from gleaner.explaining.results import Survey
from gleaner.logic.naming import Namer
from gleaner.metrics.ranking import Ranking
from gleaner.models.model import Model
from gleaner.report.page_data import method_data, model_data
from gleaner.report.quotes import argument_roles
from gleaner.report.schema_drawing import LINE, drawing_of
from gleaner.report.text import giveaway_lines, program_verdict, scoring_rule
from gleaner.support.files import replacing
from gleaner.support.wording import counted, positives_and_negatives

_SOURCE_OF_FIGURES = {
    "held-out": "These figures are from held-out examples, which the model did not learn from.",
    "tuning": "These figures are from held-out examples: those set aside for tuning, which no search saw.",
    "training": "These figures are from training examples, so they are higher than new examples will give.",
    "mixed": "These figures include training examples, so they are higher than new examples will give.",
}


def save_page(page: str, path: Path) -> None:
    with replacing(path) as scratch:
        scratch.write_text(page, encoding="utf-8")


def model_page(model: Model, survey: Survey) -> str:
    """The page that `report` writes. Its slider starts at the operating point of best F1."""
    best_threshold = model.point().threshold
    distances = [abs(stop.measured.threshold - best_threshold) for stop in survey.stops]
    has_sentences = any(explanation.quotation for explanation in survey.cases)
    return render(
        "model.html",
        model_data(model, survey),
        model=model,
        task=survey.task,
        curve=survey.curve,
        point_count=len(survey.stops),
        first_point=distances.index(min(distances)),
        roles=argument_roles(model) if has_sentences else [],
        source_of_figures=_SOURCE_OF_FIGURES[survey.standing],
        has_training_examples=survey.standing in ("training", "mixed"),
        scoring_rule=scoring_rule(model),
        verdict=program_verdict(model),
        program=list(map(Namer(model.legend.signatures).text, model.program)),
        has_weights=model.scorer.clause_weights() is not None,
        **_about_tables(model),
    )


def comparison_page(
    rankings: dict[str, Ranking], summaries: dict[str, dict[str, Any]], models: dict[str, Model]
) -> str:
    """The page of a cross-validation. Each argument has an entry per method, and a model is that of one fold."""
    methods = sorted(rankings, key=lambda method: -summaries[method]["aurpc"])
    best = summaries[methods[0]]
    data = {
        "methods": [method_data(method, rankings[method], models[method]) for method in methods],
        "chance": best["chance"],
    }
    return render(
        "comparison.html",
        data,
        target=models[methods[0]].target.predicate,
        summaries={method: summaries[method] for method in methods},
        best=best,
        **_about_tables(models[methods[0]]),
    )


def _about_tables(model: Model) -> dict[str, Any]:
    schema = model.legend.schema
    return {
        "drawing": drawing_of(schema) if schema else None,
        "line_height": LINE,
        "giveaways": giveaway_lines(model.legend.giveaways),
    }


def render(template: str, data: dict[str, Any], **context: Any) -> str:
    """`data` is for the page's scripts, and `context` for its template."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("gleaner.report", "web"), autoescape=True, undefined=jinja2.StrictUndefined
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.globals.update(counted=counted, positives_and_negatives=positives_and_negatives)
    return environment.get_template(template).render(data=data, **context)
