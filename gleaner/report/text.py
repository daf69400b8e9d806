"""Models and results, laid out for a terminal."""

import textwrap
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from gleaner.logic.clauses import Clause
from gleaner.logic.terms import write
from gleaner.metrics.intervals import wilson
from gleaner.models.model import LearnedClause, Model, Point
from gleaner.models.scorers import Theories, Vote, Voting, Weighted

WIDTH = 110
_RULES = {Voting: "the vote of nearest recall", Theories: "needs"}


def table(header: Sequence[str], rows: Iterable[Sequence[object]], left: Sequence[int] = ()) -> str:
    """Columns are right-aligned, except those in `left`."""
    cells = [list(header), *([f"{cell:,}" if type(cell) is int else str(cell) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    aligned = ([(c.ljust if n in left else c.rjust)(widths[n]) for n, c in enumerate(row)] for row in cells)
    return "\n".join("  ".join(row).rstrip() for row in aligned)


def wrapped(clause: Clause, indent: int) -> str:
    """The clause, broken between literals."""
    lines = [f"{write(clause.head)} :-"]
    for word in [f"{write(literal)}," for literal in clause.body] or ["true,"]:
        if indent + len(lines[-1]) + len(word) >= WIDTH:
            lines.append("   ")
        lines[-1] += f" {word}"
    return ("\n" + " " * indent).join(lines)[:-1] + "."


def clause_table(clauses: Iterable[tuple[Clause, int, int]], labels: Iterable[str] = (), heading: str = "") -> str:
    """Clauses with their positives and negatives, and perhaps one more column."""
    labels, lines = iter(labels), [f"{heading:>8}{'pos':>8}{'neg':>10}  clause"]
    for clause, positives, negatives in clauses:
        lines.append(f"{next(labels, ''):>8}{positives:>8,}{negatives:>10,}  {wrapped(clause, 28)}")
    return "\n".join(lines) if heading else textwrap.dedent("\n".join(lines))


def counted(clauses: Iterable[LearnedClause]) -> Iterator[tuple[Clause, int, int]]:
    return ((learned.clause, learned.positives, learned.negatives) for learned in clauses)


def figures(summary: dict[str, Any]) -> str:
    roc = "" if summary["roc_area"] is None else f", ROC area {summary['roc_area']:.3f}"
    return (
        f"AURPC {summary['aurpc']:.3f} (chance {summary['chance']:.3f}), "
        f"average precision {summary['average_precision']:.3f}{roc}, "
        f"on {summary['positives']:,} positives and {summary['negatives']:,} negatives"
    )


def comparison(summaries: dict[str, dict[str, Any]]) -> str:
    """Each method's figures over the folds, and how it differs from the best, fold by fold."""
    first, rows = next(iter(summaries.values())), []
    for method, summary in summaries.items():
        low, high = summary["interval"]
        against = summary.get("against_best")
        rows.append(
            (
                method,
                f"{summary['aurpc']:.3f} ({low:.3f}-{high:.3f})",
                " ".join(f"{area:.2f}" for area in summary["folds"]),
                f"{summary['average_precision']:.3f}",
                "" if summary["roc_area"] is None else f"{summary['roc_area']:.3f}",
                f"{against['difference']:+.3f} (p = {against['p_value']:.2g})" if against else "",
            )
        )
    chance, least = f"{first['chance']:.3f}", f"{first['least_area']:.3f}"
    rows += [("chance", chance, "", chance, "0.500", ""), ("least possible", least, "", "", "", "")]
    header = [
        "method",
        "AURPC (95%)",
        "per fold",
        "avg precision",
        "ROC area",
        "against the best" * (len(summaries) > 1),
    ]
    return table(header, rows, left=[0, 1, 2, 5])


def precision_with_interval(point: Point) -> str:
    low, high = wilson(point.true_positives, point.called)
    return f"{point.precision:.2f} ({low:.2f}-{high:.2f})"


def describe_point(model: Model, point: Point) -> str:
    return (
        f"Score >= {point.threshold:.4g}: recall {point.recall:.2f}, precision {precision_with_interval(point)} "
        f"on the {model.estimate.source} examples"
    )


def overview(model: Model) -> str:
    estimate = model.estimate
    chance = estimate.positives / (estimate.positives + estimate.negatives)
    lines = [
        f"{'PARTIAL ' * model.partial}{model.method} model of {model.target.predicate}: "
        f"{len(model.clauses):,} clauses, the best of {model.clauses_scored:,} scored "
        f"on {model.positives:,} positives and {model.negatives:,} negatives.",
        f"AURPC {estimate.aurpc:.3f} (chance {chance:.3f}) on {estimate.positives:,} positive and "
        f"{estimate.negatives:,} negative {estimate.source} examples.",
    ]
    if not estimate.held_out:
        lines.append(
            "No examples were held out, so these are training figures, and higher than new examples will give."
        )
    return "\n".join(lines)


def best_clauses(model: Model, count: int = 5) -> str:
    """The clause of best F1 in each of a few ranges of recall."""
    best: dict[int, LearnedClause] = {}
    for learned in sorted(model.clauses, key=lambda learned: -_f1(model, learned)):
        best.setdefault(min(learned.positives * count // model.positives, count - 1), learned)
    return clause_table(counted(best[level] for level in sorted(best)))


def show(model: Model, point: Point | None, everything: bool) -> str:
    """The whole model, or what decides one operating point."""
    sections = [overview(model), describe_point(model, point) + "." if point else _points(model)]
    scorer = model.scorer
    if isinstance(scorer, Voting):
        sections += _bins(model, scorer, point, None if everything else 10 if point else 3)
    elif isinstance(scorer, Weighted):
        sections.append(_weights(model, scorer, point, None if everything else 25))
    elif not isinstance(scorer, Theories):
        sections.append(_listing(model, dict.fromkeys(sorted(scorer.used()), ""), "", None if everything else 25))
    elif len(scorer.theories) == 1:
        sections[1:] = [
            clause_table(counted(model.clauses[clause] for clause in scorer.theories[0])),
            _confusion(model),
        ]
    else:
        sections.append(_shared_clauses(model, scorer, None if everything else 25))
    return "\n\n".join(sections)


def _f1(model: Model, learned: LearnedClause) -> float:
    return learned.positives / (learned.positives + learned.negatives + model.positives)


def _points(model: Model) -> str:
    """The operating points that a recall can choose."""
    points = {point.threshold: point for level in range(1, 21) if (point := model.point(recall=level / 20))}
    rows = [
        (f"{point.recall:.2f}", precision_with_interval(point), f"{point.threshold:.4g}", _accepts(model, point))
        for point in points.values()
    ]
    heading = f"Operating points, as measured on the {model.estimate.source} examples."
    header = ["recall", "precision (90%)", "score >=", _RULES.get(type(model.scorer), "")]
    return f"{heading}\n{table(header, rows, left=[3])}"


def _accepts(model: Model, point: Point) -> str:
    scorer = model.scorer
    if point is model.estimate.points[-1] and point.threshold <= 0:
        return "every example"
    if isinstance(scorer, Voting) and scorer.votes:
        return _describe_vote(scorer, min(scorer.votes, key=lambda vote: abs(vote.recall - point.recall)))
    return f"{point.threshold:.0f} of the {len(scorer.theories)} theories" if isinstance(scorer, Theories) else ""


def votes_at(voting: Voting, point: Point | None) -> list[Vote]:
    """The votes that pass a point, with only the lowest L of each theory, by falling precision."""
    passing = [vote for vote in voting.votes if not point or vote.precision >= point.threshold]
    lowest = {vote.theory: vote for vote in sorted(passing, key=lambda vote: -vote.at_least)}
    return sorted(lowest.values(), key=lambda vote: -vote.precision)


def _describe_vote(voting: Voting, vote: Vote) -> str:
    theory = voting.theories[vote.theory]
    return (
        f"{vote.at_least} of the {len(theory.clauses)} clauses of {theory.measure} {theory.low:.2f}-{theory.high:.2f}"
    )


def _bins(model: Model, voting: Voting, point: Point | None, most: int | None) -> Iterator[str]:
    agreement = f", times the share of all clauses that match to the power {voting.power:g}" * (voting.power > 0)
    yield textwrap.fill(
        f"A vote is won if at least L of a bin's K clauses match. An example's score is the precision of the best "
        f"vote that it wins{agreement}. Clauses are listed with the examples searched that they cover, "
        "and count once for each seed that chose them.",
        WIDTH,
    )
    for number, theory in enumerate(voting.theories):
        votes = [vote for vote in (votes_at(voting, point) if point else voting.votes) if vote.theory == number]
        if point and not votes:
            continue
        members = sorted(
            set(theory.clauses), key=lambda n: (-theory.clauses.count(n), -_f1(model, model.clauses[n]), n)
        )
        levels = ", ".join(str(level) for level in sorted(vote.at_least for vote in votes))
        title = f"{theory.measure.capitalize()} {theory.low:.2f}-{theory.high:.2f}: "
        title += (
            f"at least {levels} of {len(theory.clauses)}"
            if votes
            else f"{len(theory.clauses)} clauses, with no vote of their own"
        )
        labels = {member: str(theory.clauses.count(member)) for member in members}
        yield f"{title}\n{_listing(model, labels, 'seeds', most)}"


def _listing(model: Model, labels: dict[int, str], heading: str, most: int | None) -> str:
    shown = list(labels)[:most]
    rest = f"\n{'':28}and {len(labels) - len(shown):,} more (--all lists them)" if len(shown) < len(labels) else ""
    return clause_table(counted(model.clauses[clause] for clause in shown), labels.values(), heading) + rest


def _weights(model: Model, scorer: Weighted, point: Point | None, most: int | None) -> str:
    used = sorted(
        scorer.used(point.threshold if point else 0), key=lambda clause: (-abs(scorer.weights[clause]), clause)
    )
    how = {"sum": "sum", "max": "greatest", "mean": "mean"}[scorer.how]
    listing = _listing(model, {clause: f"{scorer.weights[clause]:.3f}" for clause in used}, "weight", most)
    return f"An example's score is the {how} of the weights of the clauses that it matches.\n{listing}"


def _shared_clauses(model: Model, scorer: Theories, most: int | None) -> str:
    counts = Counter(clause for theory in scorer.theories for clause in theory)
    listing = _listing(model, {clause: str(count) for clause, count in counts.most_common()}, "theories", most)
    return f"An example's score is the number of theories that cover it.\n{listing}"


def _confusion(model: Model) -> str:
    estimate = model.estimate
    point = next(
        (p for p in estimate.points if p.threshold == 1), Point(1, 0, 0, estimate.positives, estimate.negatives)
    )
    rows = [
        ("covered", point.true_positives, point.false_positives),
        ("not covered", point.false_negatives, point.true_negatives),
    ]
    accuracy = (point.true_positives + point.true_negatives) / (estimate.positives + estimate.negatives)
    summary = f"Accuracy {accuracy:.3f}, recall {point.recall:.3f}, precision {point.precision:.3f}."
    return f"{table([f'{estimate.source} examples', 'positive', 'negative'], rows, left=[0])}\n{summary}"
