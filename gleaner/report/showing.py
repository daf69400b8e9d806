"""A whole model, as `show` prints it."""

import textwrap
from collections import Counter
from collections.abc import Iterator

from gleaner.models.influence import influences
from gleaner.models.model import Model, Point
from gleaner.models.scorers import Theories, Vote, Voting, Weighted
from gleaner.report.text import (
    WIDTH,
    describe_point,
    f1_of,
    filled,
    learned_table,
    overview,
    precision_with_interval,
    requirement,
    scoring_rule,
    table,
)
from gleaner.support.wording import counted, threshold_text

_FEW_CLAUSES, _PREDICATES = 15, 10


def show(model: Model, point: Point | None, everything: bool) -> str:
    """The model in brief or in full, or what decides one operating point."""
    scorer = model.scorer
    if isinstance(scorer, Theories) and len(scorer.theories) == 1:
        theory = learned_table(model, (model.clauses[clause] for clause in scorer.theories[0]))
        return "\n\n".join(filter(None, [overview(model), theory, _predicates(model), _confusion(model)]))
    everything |= len(model.clauses) <= _FEW_CLAUSES
    sections = [
        overview(model),
        _families(model, point) * (len(model.clauses) > _FEW_CLAUSES),
        _predicates(model),
        describe_point(model, point) + "." if point else _points(model),
        textwrap.fill(scoring_rule(model) + " --all lists every clause." * (not everything), WIDTH),
    ]
    if isinstance(scorer, Voting) and len(scorer.theories) > 1:
        sections += _bins(model, scorer, point, None if everything else 3) if everything or point else []
    elif everything:
        sections.append(_every_clause(model, point))
    return "\n\n".join(filter(None, sections))


def _families(model: Model, point: Point | None) -> str:
    """The first clause of each family that has a say at the point."""
    used = model.scorer.used(point.threshold) if point else range(len(model.clauses))
    leaders = {
        leader: f"{'-' * family.against}{family.share:.0%}"
        for family in model.legend.families
        if (leader := next((clause for clause in family.clauses if clause in used), None)) is not None
    }
    against = " A negative share lowers the score." * any(family.against for family in model.legend.families)
    heading = f"One clause from each family of like clauses, with the family's share of the model.{against}"
    return f"{heading}\n{_listing(model, leaders, 'share', None)}" if leaders else ""


def _predicates(model: Model) -> str:
    shares = [
        f"{predicate} {share:.0%}" for predicate, share in model.legend.predicates[:_PREDICATES] if share >= 0.005
    ]
    return filled("The predicates that matter most:", shares, 0) + "." if shares else ""


def _points(model: Model) -> str:
    """The operating points that a recall can choose."""
    highest = max(point.recall for point in model.estimate.points)
    chosen = (model.point(recall=min(level / 20, highest)) for level in range(1, 21))
    points = {point.threshold: point for point in chosen}
    rows = [
        (
            f"{point.recall:.2f}",
            precision_with_interval(point),
            threshold_text(point.threshold),
            requirement(model, point),
        )
        for point in points.values()
    ]
    heading = f"Operating points, as measured on the {model.estimate.source} examples."
    binned = isinstance(model.scorer, Voting) and len(model.scorer.theories) > 1
    needs = "needs" * isinstance(model.scorer, Voting | Theories)
    header = ["recall", "precision (90%)", "score >=", "the vote of nearest recall" if binned else needs]
    return f"{heading}\n{table(header, rows, left=[2, 3])}"


def _votes_at(voting: Voting, point: Point | None) -> list[Vote]:
    """The votes that pass a point, with only the lowest L of each theory, by falling precision."""
    passing = [vote for vote in voting.votes if not point or vote.precision >= point.threshold]
    lowest = {vote.theory: vote for vote in sorted(passing, key=lambda vote: -vote.at_least)}
    return sorted(lowest.values(), key=lambda vote: -vote.precision)


def _bins(model: Model, voting: Voting, point: Point | None, most: int | None) -> Iterator[str]:
    yield "A clause counts once for each seed that chose it."
    for number, theory in enumerate(voting.theories):
        votes = [vote for vote in (_votes_at(voting, point) if point else voting.votes) if vote.theory == number]
        if point and not votes:
            continue
        members = sorted(
            set(theory.clauses), key=lambda n: (-theory.clauses.count(n), -f1_of(model, model.clauses[n]), n)
        )
        levels = ", ".join(str(level) for level in sorted(vote.at_least for vote in votes))
        title = f"{theory.measure.capitalize()} {theory.low:.2f}-{theory.high:.2f}: "
        title += (
            f"at least {levels} of {len(theory.clauses)}"
            if votes
            else f"{counted(len(theory.clauses), 'clause')}, and no vote"
        )
        labels = {member: str(theory.clauses.count(member)) for member in members}
        yield f"{title}\n{_listing(model, labels, 'seeds', most)}"


def _listing(model: Model, labels: dict[int, str], heading: str, most: int | None) -> str:
    shown = list(labels)[:most]
    rest = f"\n{'':28}and {len(labels) - len(shown):,} more (--all lists them)" if len(shown) < len(labels) else ""
    return learned_table(model, (model.clauses[clause] for clause in shown), labels.values(), heading) + rest


def _every_clause(model: Model, point: Point | None) -> str:
    scorer, used = model.scorer, sorted(model.scorer.used(point.threshold if point else 0))
    if isinstance(scorer, Weighted):
        used.sort(key=lambda clause: -abs(scorer.weights[clause]))
        return _listing(model, {clause: f"{scorer.weights[clause]:.3f}" for clause in used}, "weight", None)
    if isinstance(scorer, Voting) and scorer.theories:
        counts = Counter(scorer.theories[0].clauses)
        return _listing(model, {clause: str(count) for clause, count in counts.most_common()}, "votes", None)
    if isinstance(scorer, Theories):
        counts = Counter(clause for theory in scorer.theories for clause in theory)
        return _listing(model, {clause: str(count) for clause, count in counts.most_common()}, "theories", None)
    influence = influences(model).tolist()
    used.sort(key=lambda clause: -abs(influence[clause]))
    return _listing(model, {clause: f"{influence[clause]:.2%}" for clause in used}, "share", None)


def _confusion(model: Model) -> str:
    estimate = model.estimate
    point = next(
        (p for p in estimate.points if p.threshold == 1), Point(1, 0, 0, estimate.positives, estimate.negatives)
    )
    rows = [
        ("covered", point.true_positives, point.false_positives),
        ("not covered", point.false_negatives, point.true_negatives),
    ]
    accuracy = (point.true_positives + point.true_negatives) / max(estimate.positives + estimate.negatives, 1)
    summary = f"Accuracy {accuracy:.3f}, recall {point.recall:.3f}, precision {point.precision:.3f}."
    return f"{table([f'{estimate.source} examples', 'positive', 'negative'], rows, left=[0])}\n{summary}"
