"""A whole model, as `show` prints it."""

from itertools import islice

from gleaner.models.influence import clause_statistics
from gleaner.models.model import Model, Point
from gleaner.models.scorers.descriptions import ClauseGroup
from gleaner.report.layout import filled, fit_to_width, paragraphs, table
from gleaner.report.text import (
    CLAUSE_COLUMN,
    describe_point,
    learned_table,
    learned_table_with,
    overview,
    precision_with_interval,
    requirement,
    scoring_rule,
)
from gleaner.support.wording import threshold_text

# These keep a brief report to about one screen.
_FEW_CLAUSES = 15  # A model with no more clauses than this is shown in full, and without its families.
_CLAUSES_PER_GROUP = 3
_MOST_PREDICATES = 10
_RECALL_STEPS = 20
_LEAST_SHARE = 0.005  # A smaller share would be printed as 0%.


def show(model: Model, point: Point | None, everything: bool) -> str:
    """The model in brief, or with `everything` in full. With a point, it shows only what decides that point."""
    theory = model.scorer.single_theory()
    if theory is not None:
        return paragraphs([overview(model), learned_table(model, theory), _predicates(model), _confusion(model)])
    is_small = len(model.clauses) <= _FEW_CLAUSES
    in_full = everything or is_small
    rule = scoring_rule(model)
    if not in_full:
        rule += " --all lists every clause."
    return paragraphs(
        [
            overview(model),
            "" if is_small else _families(model, point),
            _predicates(model),
            f"{describe_point(model, point)}." if point else _operating_points(model),
            fit_to_width(rule),
            _clauses(model, point, in_full),
        ]
    )


def _families(model: Model, point: Point | None) -> str:
    """From each family, the first clause that matters at the point."""
    used = model.scorer.used(point.threshold) if point else range(len(model.clauses))
    shares = {}
    for family in model.legend.families:
        representative = next((clause for clause in family.clauses if clause in used), None)
        if representative is not None:
            sign = "-" if family.against else ""
            shares[representative] = f"{sign}{family.share:.0%}"
    if not shares:
        return ""
    title = "One clause from each family of like clauses, with the family's share of the model."
    if any(family.against for family in model.legend.families):
        title += " A negative share lowers the score."
    return f"{title}\n{learned_table_with(model, 'share', shares)}"


def _predicates(model: Model) -> str:
    leading = model.legend.predicates[:_MOST_PREDICATES]
    shares = [f"{predicate} {share:.0%}" for predicate, share in leading if share >= _LEAST_SHARE]
    if not shares:
        return ""
    return filled("The predicates that matter most:", shares, 0) + "."


def _operating_points(model: Model) -> str:
    """A table of the points that `--recall` chooses, for recalls in equal steps."""
    if not model.is_yes_or_no:
        return ""
    highest = max(point.recall for point in model.estimate.points)
    chosen = (model.point(recall=min(step / _RECALL_STEPS, highest)) for step in range(1, _RECALL_STEPS + 1))
    distinct = {point.threshold: point for point in chosen}
    rows = [
        (f"{point.recall:.2f}", precision_with_interval(point), threshold_text(threshold), requirement(model, point))
        for threshold, point in distinct.items()
    ]
    header = ["recall", "precision (90%)", "score >=", model.scorer.requirement_heading()]
    title = f"Operating points, as measured on the {model.estimate.source} examples."
    return f"{title}\n{table(header, rows, left=[2, 3])}"


def _clauses(model: Model, point: Point | None, in_full: bool) -> str:
    """The scorer's own listing. A brief report has it only where it explains the point that was asked for."""
    if not in_full and not point:
        return ""
    listing = model.scorer.listing(clause_statistics(model), point.threshold if point else None)
    if not model.is_yes_or_no:
        return learned_table(model, [number for group in listing.groups for number in group.figures])
    if not in_full and not listing.explains_point:
        return ""
    limit = None if in_full else _CLAUSES_PER_GROUP
    return paragraphs([listing.introduction, *(_group(model, group, limit) for group in listing.groups)])


def _group(model: Model, group: ClauseGroup, limit: int | None) -> str:
    shown = dict(islice(group.figures.items(), limit))
    lines = [group.title] if group.title else []
    lines.append(learned_table_with(model, group.heading, shown))
    if left_out := len(group.figures) - len(shown):
        lines.append(" " * CLAUSE_COLUMN + f"and {left_out:,} more (--all lists them)")
    return "\n".join(lines)


def _confusion(model: Model) -> str:
    """The confusion matrix of a single theory, under which a covered example has the score 1."""
    estimate = model.estimate
    nothing_covered = Point(1, 0, 0, estimate.positives, estimate.negatives)
    point = next((point for point in estimate.points if point.threshold == 1), nothing_covered)
    header = [f"{estimate.source} examples", "positive", "negative"]
    rows = [
        ("covered", point.true_positives, point.false_positives),
        ("not covered", point.false_negatives, point.true_negatives),
    ]
    accuracy = (point.true_positives + point.true_negatives) / max(estimate.positives + estimate.negatives, 1)
    summary = f"Accuracy {accuracy:.3f}, recall {point.recall:.3f}, precision {point.precision:.3f}."
    return f"{table(header, rows, left=[0])}\n{summary}"
