"""The pieces of text that several commands print: clauses, figures, and what a model and its points mean."""

import textwrap
from collections.abc import Callable, Iterable
from typing import Any

from gleaner.explaining.words import Wording
from gleaner.logic.clauses import Clause
from gleaner.logic.naming import Namer
from gleaner.logic.terms import variable_name, write
from gleaner.models.influence import clause_statistics, influences
from gleaner.models.legend import Giveaway
from gleaner.models.model import Model, Point
from gleaner.models.scorers import Program
from gleaner.report.layout import WIDTH, filled, list_lines, printable, table
from gleaner.support.wording import counted, out_of, positives_and_negatives, quantity_text, threshold_text

# The least widths of the columns before a clause, so that the tables of one report line up with each other.
_FIGURE_WIDTH, _POSITIVES_WIDTH, _NEGATIVES_WIDTH = 8, 6, 8
CLAUSE_COLUMN = 28  # This is where a clause then starts, with two spaces after each column.


# Clauses


def wrapped(clause: Clause, indent: int, name: Callable[[int], str] = variable_name) -> str:
    """The clause, broken between its literals, for a line on which it starts in column `indent`."""
    return filled(*_head_and_body(clause, name), indent) + "."


def _head_and_body(clause: Clause, name: Callable[[int], str]) -> tuple[str, list[str]]:
    body = [write(goal, name) for goal in clause.body]
    return f"{write(clause.head, name)} :-", body or ["true"]


def _clause_cell(clause: Clause, namer: Namer, words: str | None = None) -> str:
    head, body = _head_and_body(clause, namer.names(clause))
    code = "\n".join(list_lines(head, body, WIDTH - CLAUSE_COLUMN)) + "."
    return "\n".join([code, *comment_lines(words, WIDTH - CLAUSE_COLUMN)])


def comment_lines(words: str | None, width: int) -> list[str]:
    """A clause's words as a Prolog comment, so that both can be pasted together."""
    return textwrap.wrap(
        printable(words or ""), width, initial_indent="% ", subsequent_indent="% ", break_on_hyphens=False
    )


def clause_table(
    clauses: Iterable[tuple[Clause, int, int]], namer: Namer | None = None, wording: Wording | None = None
) -> str:
    """Each clause, with the numbers of positives and of negatives that it covers."""
    namer = namer or Namer([])
    rows = [
        (positives, negatives, _clause_cell(clause, namer, wording.words(clause) if wording else None))
        for clause, positives, negatives in clauses
    ]
    return table(["pos", "neg", "clause"], rows, left=[2], min_widths=[0, _NEGATIVES_WIDTH])


def learned_table(model: Model, numbers: Iterable[int]) -> str:
    """Those of the model's clauses that have these numbers."""
    if not model.is_yes_or_no:
        weights = model.scorer.clause_weights() or []
        return learned_table_with(model, "adds", {number: quantity_text(weights[number], "+") for number in numbers})
    chosen = (model.clauses[number] for number in numbers)
    rows = ((learned.clause, learned.positives, learned.negatives) for learned in chosen)
    return clause_table(rows, Namer(model.legend.signatures), Wording(model))


def for_class(model: Model, clause: int, figure: str) -> str:
    """A clause's figure, with the class that it counts for if there are several."""
    name = model.scorer.class_of(clause)
    return figure if name is None else f"{printable(name)} {figure}"


def learned_table_with(model: Model, heading: str, figures_by_clause: dict[int, str]) -> str:
    """Some of the model's clauses, each after a figure such as its weight."""
    namer, wording = Namer(model.legend.signatures), Wording(model)
    rows = []
    for number, figure in figures_by_clause.items():
        learned = model.clauses[number]
        cell = _clause_cell(learned.clause, namer, wording.words(learned.clause))
        rows.append((for_class(model, number, figure), learned.positives, learned.negatives, cell))
    if not model.is_yes_or_no:
        covering = [(figure, examples, cell) for figure, examples, _, cell in rows]
        return table([heading, "examples", "clause"], covering, left=[2], min_widths=[_FIGURE_WIDTH])
    widths = [_FIGURE_WIDTH, _POSITIVES_WIDTH, _NEGATIVES_WIDTH]
    return table([heading, "pos", "neg", "clause"], rows, left=[3], min_widths=widths)


def best_clauses(model: Model, count: int = 5) -> str:
    """A table of a few clauses, which says so if the model has more."""
    numbers = best_clause_numbers(model, count)
    if not numbers:
        return "No clause says anything about the examples."
    if len(numbers) == len(model.clauses):
        return learned_table(model, numbers)
    shown = out_of(len(numbers), len(model.clauses), "clause")
    return f"{learned_table(model, numbers)}\nThat is {shown}. `gleaner show --all` lists them all."


def best_clause_numbers(model: Model, count: int = 5) -> list[int]:
    """All if they are few, or else the one of best F1 in each of `count` equal ranges of recall. Each has a body.

    For a quantity or classes, they are those of most influence.
    """
    if model.program:  # It can be read only as a whole.
        return list(range(len(model.clauses)))
    candidates = [number for number, learned in enumerate(model.clauses) if learned.body]
    if len(candidates) <= count:
        return candidates
    if not model.is_yes_or_no:
        influence = influences(model).tolist()
        return sorted(candidates, key=lambda number: -abs(influence[number]))[:count]
    f1 = clause_statistics(model).f1.tolist()
    best_by_range: dict[int, int] = {}
    for number in sorted(candidates, key=lambda number: -f1[number]):
        recall_range = min(model.clauses[number].positives * count // max(model.positives, 1), count - 1)
        best_by_range.setdefault(recall_range, number)
    return [number for _, number in sorted(best_by_range.items())]


# Figures


def figures(summary: dict[str, Any]) -> str:
    """The areas under one ranking's curves, or else its errors, as a part of a sentence."""
    if "aurpc" not in summary:
        return f"{_errors(summary)}, on {counted(summary['examples'], 'example')}"
    parts = [
        f"AURPC {summary['aurpc']:.3f} (chance {summary['chance']:.3f})",
        f"average precision {summary['average_precision']:.3f}",
    ]
    if summary["roc_area"] is not None:
        parts.append(f"ROC area {summary['roc_area']:.3f}")
    parts.append(f"on {positives_and_negatives(summary['positives'], summary['negatives'])}")
    return ", ".join(parts)


def _errors(errors: dict[str, Any]) -> str:
    if "accuracy" in errors:
        accuracy = f"Accuracy {errors['accuracy']:.3f} (the commonest class has {errors['constant_accuracy']:.3f})"
        return f"{accuracy}, log loss {errors['log_loss']:.3f}"
    mae, constant, rmse = (quantity_text(errors[name]) for name in ("mae", "constant_mae", "rmse"))
    text = f"MAE {mae} (a constant's is {constant}), RMSE {rmse}"
    return text if errors["r2"] is None else f"{text}, R2 {errors['r2']:.3f}"


def confusion(summary: dict[str, Any]) -> str:
    """How many examples of each true class were given each class."""
    names = list(map(printable, summary["classes"]))
    rows = [[name, *counts] for name, counts in zip(names, summary["confusion"], strict=True)]
    return table(["true \\ predicted", *names], rows, left=[0])


def _comparison_of_errors(summaries: dict[str, dict[str, Any]]) -> str:
    rows = []
    for method, summary in summaries.items():
        per_fold = " ".join(map(quantity_text, summary["folds"]))
        r2 = "" if summary["r2"] is None else f"{summary['r2']:.3f}"
        rows.append([method, quantity_text(summary["mae"]), per_fold, quantity_text(summary["rmse"]), r2])
    rows.append(["a constant", quantity_text(next(iter(summaries.values()))["constant_mae"]), "", "", ""])
    return table(["method", "MAE", "per fold", "RMSE", "R2"], rows, left=[0, 2])


def comparison(summaries: dict[str, dict[str, Any]]) -> str:
    """A table of each method's figures over the folds, and of how it differs from the best method."""
    first = next(iter(summaries.values()))
    if "accuracy" in first:
        return "\n".join(f"{method}: {figures(own)}.\n{confusion(own)}" for method, own in summaries.items())
    if "mae" in first:
        return _comparison_of_errors(summaries)
    has_spread = len(first["folds"]) > 1
    header = [
        "method",
        "AURPC (95%)" if has_spread else "AURPC",
        "per fold",
        "avg precision",
        "ROC area",
        "against the best" if len(summaries) > 1 else "",
    ]
    rows = [_comparison_row(method, summary, has_spread) for method, summary in summaries.items()]
    chance = f"{first['chance']:.3f}"
    rows.append(["chance", chance, "", chance, "0.500", ""])
    rows.append(["least possible", f"{first['least_area']:.3f}", "", "", "", ""])
    return table(header, rows, left=[0, 1, 2, 5])


def _comparison_row(method: str, summary: dict[str, Any], has_spread: bool) -> list[str]:
    aurpc = f"{summary['aurpc']:.3f}"
    if has_spread:
        low, high = summary["interval"]
        aurpc += f" ({low:.3f}-{high:.3f})"
    difference = ""
    if against_best := summary.get("against_best"):
        difference = f"{against_best['difference']:+.3f}"
        if has_spread:
            difference += f" (p = {against_best['p_value']:.2g})"
    per_fold = " ".join(f"{area:.2f}" for area in summary["folds"])
    roc_area = "" if summary["roc_area"] is None else f"{summary['roc_area']:.3f}"
    return [method, aurpc, per_fold, f"{summary['average_precision']:.3f}", roc_area, difference]


def with_unreachable(reachable: int, unreachable: int) -> str:
    """How to correct a recall for the relations in a corpus that no example stands for."""
    share = reachable / (reachable + unreachable)
    relations = counted(unreachable, "annotated relation")
    return f"To count the {relations} that no example expresses, multiply recall by {share:.2f}."


# A model and its operating points


def overview(model: Model) -> str:
    """What the model is, and how well it does."""
    estimate = model.estimate
    chance = estimate.positives / max(estimate.positives + estimate.negatives, 1)
    kind = f"PARTIAL {model.method}" if model.partial else model.method
    if not model.is_yes_or_no:
        searched = counted(model.positives, "example")
        measured = f"{_errors(estimate.figures)} on {estimate.positives:,}"
    else:
        searched = positives_and_negatives(model.positives, model.negatives)
        measured = (
            f"AURPC {estimate.aurpc:.3f} (chance {chance:.3f}) on {estimate.positives:,} positive and "
            f"{estimate.negatives:,} negative"
        )
    lines = [
        f"{kind} model of {model.target.predicate}: "
        f"{counted(len(model.clauses), 'clause')}, the best of {model.clauses_scored:,} scored on {searched}.",
        f"{measured} {estimate.source} examples.",
    ]
    if verdict := program_verdict(model):
        lines.append(verdict)
    if unreachable := model.preparation.get("unreachable"):
        lines.append(with_unreachable(model.preparation["reachable"], unreachable))
    if not estimate.held_out:
        better = "higher" if model.is_yes_or_no else "better"
        lines.append(
            f"No examples were held out, so these are training figures, and {better} than new examples will give."
        )
    return "\n".join([*lines, *giveaway_lines(model.legend.giveaways)])


def program_verdict(model: Model) -> str:
    """The size of a program, and whether a better one may exist. For any other model it is empty."""
    scorer = model.scorer
    if not isinstance(scorer, Program) or not model.clauses:
        return ""
    size = f"The program has {counted(model.size, 'literal')}"
    limits = "within the task's limits"
    if scorer.is_clean and scorer.errors:
        verdict = "No program was found that fits every example."
    elif scorer.is_clean:
        verdict = f"It is proved to be the smallest {limits}." if scorer.is_proved else "It is the smallest found."
    elif scorer.is_proved:
        verdict = f"It is proved to have the fewest literals plus errors {limits}."
    else:
        verdict = "It has the fewest literals plus errors of those found."
    return f"{size}, and makes {counted(scorer.errors, 'error')}. {verdict}"


def giveaway_lines(giveaways: Iterable[Giveaway]) -> list[str]:
    """What stands beside a score that a column may have inflated."""
    return [printable(f"This score may be too good, since {giveaway.message}") for giveaway in giveaways]


def scoring_rule(model: Model) -> str:
    return f"An example's {'score' if model.is_yes_or_no else 'prediction'} is {model.scorer.scoring_rule()}."


def precision_with_interval(point: Point) -> str:
    low, high = point.interval()
    return f"{point.precision:.2f} ({low:.2f}-{high:.2f})"


def describe_point(model: Model, point: Point) -> str:
    return (
        f"Score >= {threshold_text(point.threshold)}: recall {point.recall:.2f}, "
        f"precision {precision_with_interval(point)} on the {model.estimate.source} examples"
    )


def requirement(model: Model, point: Point) -> str:
    """What an example needs to pass the point, such as `3 of the 20 votes`. It is empty if the threshold says all."""
    if point is model.estimate.points[-1] and point.threshold <= 0:
        return "every example"
    needed = model.scorer.requirement(point.threshold, point.recall)
    return needed.phrase if needed else ""


def requirement_sentence(model: Model, point: Point) -> str:
    """The requirement as a sentence. It is empty if the threshold says all."""
    if point.threshold <= 0:
        return ""
    needed = model.scorer.requirement(point.threshold, point.recall)
    return needed.sentence if needed else ""
