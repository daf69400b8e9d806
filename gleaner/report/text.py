"""Tables, clauses, figures and operating points, laid out for a terminal."""

import math
import textwrap
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from rich.cells import cell_len

from gleaner.logic.clauses import Clause
from gleaner.logic.naming import Namer
from gleaner.logic.terms import variable_name, write
from gleaner.models.model import LearnedClause, Model, Point
from gleaner.models.scorers import FLOOR, Forest, Scorer, Stack, Theories, Vote, Voting, Weighted
from gleaner.support.wording import counted, out_of, positives_and_negatives, threshold_text

WIDTH = 110


def table(header: Sequence[str], rows: Iterable[Sequence[object]], left: Sequence[int] = ()) -> str:
    """Columns are right-aligned, except those in `left`."""
    cells = [list(header), *([f"{cell:,}" if type(cell) is int else str(cell) for cell in row] for row in rows)]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    aligned = ([_padded(cell, widths[n], n in left) for n, cell in enumerate(row)] for row in cells)
    return "\n".join("  ".join(row).rstrip() for row in aligned)


def _padded(cell: str, width: int, left: bool) -> str:
    """A wide character takes two columns of a terminal, and a combining accent none."""
    spaces = " " * (width - cell_len(cell))
    return cell + spaces if left else spaces + cell


def filled(first: str, items: Iterable[str], indent: int) -> str:
    """A list with commas, broken only between its items, for a column that starts at `indent`."""
    lines = [first]
    for word in (f"{item}," for item in items):
        if indent + cell_len(lines[-1]) + cell_len(word) >= WIDTH and lines[-1].strip():
            lines.append("   ")
        lines[-1] += f" {word}"
    return ("\n" + " " * indent).join(lines).removesuffix(",")


def wrapped(clause: Clause, indent: int, name: Callable[[int], str] = variable_name) -> str:
    """The clause, broken between literals."""
    return (
        filled(f"{write(clause.head, name)} :-", [write(goal, name) for goal in clause.body] or ["true"], indent) + "."
    )


def clause_table(
    clauses: Iterable[tuple[Clause, int, int]],
    labels: Iterable[str] = (),
    heading: str = "",
    namer: Namer | None = None,
) -> str:
    """Clauses with their positives and negatives, and perhaps one more column."""
    labels, lines, namer = iter(labels), [f"{heading:>8}{'pos':>8}{'neg':>10}  clause"], namer or Namer([])
    for clause, positives, negatives in clauses:
        lines.append(
            f"{next(labels, ''):>8}{positives:>8,}{negatives:>10,}  {wrapped(clause, 28, namer.names(clause))}"
        )
    return "\n".join(lines) if heading else textwrap.dedent("\n".join(lines))


def learned_table(model: Model, clauses: Iterable[LearnedClause], labels: Iterable[str] = (), heading: str = "") -> str:
    rows = ((learned.clause, learned.positives, learned.negatives) for learned in clauses)
    return clause_table(rows, labels, heading, Namer(model.legend.signatures))


def figures(summary: dict[str, Any]) -> str:
    roc = "" if summary["roc_area"] is None else f", ROC area {summary['roc_area']:.3f}"
    return (
        f"AURPC {summary['aurpc']:.3f} (chance {summary['chance']:.3f}), "
        f"average precision {summary['average_precision']:.3f}{roc}, "
        f"on {positives_and_negatives(summary['positives'], summary['negatives'])}"
    )


def comparison(summaries: dict[str, dict[str, Any]]) -> str:
    """Each method's figures over the folds, and how it differs from the best, fold by fold."""
    first, rows = next(iter(summaries.values())), []
    several = len(first["folds"]) > 1  # one split has no spread
    for method, summary in summaries.items():
        low, high = summary["interval"]
        against = summary.get("against_best")
        rows.append(
            (
                method,
                f"{summary['aurpc']:.3f}" + f" ({low:.3f}-{high:.3f})" * several,
                " ".join(f"{area:.2f}" for area in summary["folds"]),
                f"{summary['average_precision']:.3f}",
                "" if summary["roc_area"] is None else f"{summary['roc_area']:.3f}",
                f"{against['difference']:+.3f}" + f" (p = {against['p_value']:.2g})" * several if against else "",
            )
        )
    chance, least = f"{first['chance']:.3f}", f"{first['least_area']:.3f}"
    rows += [("chance", chance, "", chance, "0.500", ""), ("least possible", least, "", "", "", "")]
    header = [
        "method",
        "AURPC" + " (95%)" * several,
        "per fold",
        "avg precision",
        "ROC area",
        "against the best" * (len(summaries) > 1),
    ]
    return table(header, rows, left=[0, 1, 2, 5])


def precision_with_interval(point: Point) -> str:
    low, high = point.interval()
    return f"{point.precision:.2f} ({low:.2f}-{high:.2f})"


def describe_point(model: Model, point: Point) -> str:
    return (
        f"Score >= {threshold_text(point.threshold)}: recall {point.recall:.2f}, "
        f"precision {precision_with_interval(point)} on the {model.estimate.source} examples"
    )


def with_unreachable(reachable: int, unreachable: int) -> str:
    reach = reachable / (reachable + unreachable)
    relations = counted(unreachable, "annotated relation")
    return f"To count the {relations} that no example expresses, multiply recall by {reach:.2f}."


def overview(model: Model) -> str:
    estimate = model.estimate
    chance = estimate.positives / max(estimate.positives + estimate.negatives, 1)
    lines = [
        f"{'PARTIAL ' * model.partial}{model.method} model of {model.target.predicate}: "
        f"{counted(len(model.clauses), 'clause')}, the best of {model.clauses_scored:,} scored "
        f"on {positives_and_negatives(model.positives, model.negatives)}.",
        f"AURPC {estimate.aurpc:.3f} (chance {chance:.3f}) on {estimate.positives:,} positive and "
        f"{estimate.negatives:,} negative {estimate.source} examples.",
    ]
    if unreachable := model.preparation.get("unreachable"):
        lines.append(with_unreachable(model.preparation["reachable"], unreachable))
    if not estimate.held_out:
        lines.append(
            "No examples were held out, so these are training figures, and higher than new examples will give."
        )
    return "\n".join(lines)


def best_clauses(model: Model, count: int = 5) -> str:
    """The clause of best F1 in each of a few ranges of recall."""
    best: dict[int, LearnedClause] = {}
    for learned in sorted(model.clauses, key=lambda learned: -f1_of(model, learned)):
        best.setdefault(min(learned.positives * count // max(model.positives, 1), count - 1), learned)
    return learned_table(model, (best[level] for level in sorted(best)))


def scoring_rule(model: Model) -> str:
    return f"An example's score is {_rule(model.scorer)}."


def _rule(scorer: Scorer) -> str:
    if isinstance(scorer, Voting) and len(scorer.theories) == 1:
        return "about the training precision of its number of votes, which come from the clauses that it matches"
    if isinstance(scorer, Voting):
        agreement = f", times the share of all clauses that match to the power {scorer.power:g}" * (scorer.power > 0)
        return f"the precision of the best vote that it wins{agreement}. A vote needs L of the K clauses of one bin"
    if isinstance(scorer, Theories):
        return "the number of theories that cover it"
    if isinstance(scorer, Weighted):
        return f"the {scorer.how.replace('max', 'greatest')} of the weights of the clauses that it matches"
    if isinstance(scorer, Forest):
        return f"the mean answer of {counted(len(scorer.trees), 'tree')}, whose nodes ask whether a clause matches"
    if isinstance(scorer, Stack):
        systems = ", ".join([*(base.method for base in scorer.bases), *scorer.outside])
        return f"log-odds: a weighted sum of what {systems} say, of how their evidence agrees, and of its properties"
    methods = " and ".join(dict.fromkeys(member.method for member in scorer.members))
    return f"the mean of its scores under {counted(len(scorer.members), f'{methods} model')}"


def f1_of(model: Model, learned: LearnedClause) -> float:
    return learned.positives / max(learned.positives + learned.negatives + model.positives, 1)


def requirement(model: Model, point: Point) -> str:
    """A point as L of K, where the scorer has such a reading."""
    scorer = model.scorer
    if point is model.estimate.points[-1] and point.threshold <= 0:
        return "every example"
    if isinstance(scorer, Voting) and (needed := scorer.needed(point.threshold)):
        return out_of(needed, len(scorer.theories[0].clauses), "vote")
    if isinstance(scorer, Voting) and point.threshold <= FLOOR:
        return "some clauses, and no vote"
    if isinstance(scorer, Voting) and scorer.votes:
        return _describe_vote(scorer, min(scorer.votes, key=lambda vote: abs(vote.recall - point.recall)))
    if isinstance(scorer, Theories):
        return out_of(math.ceil(point.threshold), len(scorer.theories), "theory", "theories")
    return ""


def requirement_sentence(model: Model, point: Point) -> str:
    """What an example needs to be called positive, or nothing if the threshold says it all."""
    scorer, needs = model.scorer, requirement(model, point)
    if not needs or point.threshold <= 0:
        return ""
    if isinstance(scorer, Theories) and len(scorer.theories) == 1:
        return "An example is positive if the theory covers it."
    if isinstance(scorer, Voting) and len(scorer.theories) > 1 and point.threshold > FLOOR:
        return f"An example needs about {needs}."  # the vote of nearest recall stands for several
    return f"An example needs {needs}."


def _describe_vote(voting: Voting, vote: Vote) -> str:
    theory = voting.theories[vote.theory]
    which = f"{theory.measure} {theory.low:.2f}-{theory.high:.2f}"
    return f"{out_of(vote.at_least, len(theory.clauses), 'clause')} of {which}"
