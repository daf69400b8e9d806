"""Drops the literals and clauses of a model that logic makes redundant. Every score stays as it is, on any facts."""

from collections.abc import Callable
from functools import cache, partial
from typing import TypeVar

from msgspec.structs import replace

from gleaner.logic.redundancy import Logic
from gleaner.models.model import LearnedClause, Model
from gleaner.models.scorers import Forest, Member, Scorer, Stack, Theories, Voting, Weighted
from gleaner.task.background import COMPARISONS, Background

Implies = Callable[[int, int], bool]
_Member = TypeVar("_Member", bound=Member)


def simplified(model: Model, background: Background) -> tuple[Model, list[int]]:
    """The model, and the old number of each of its clauses."""
    if background.constrains:  # the task's own constraints have judged the clauses as they are
        return model, list(range(len(model.clauses)))
    relations = background.tabular | ({background.lookup.predicate} if background.lookup else set())
    signs = {predicate: sign for predicate in COMPARISONS if (sign := background.compares(predicate))}
    logic = cache(partial(Logic, relations, signs))
    reduced = [logic(learned.head).reduced(learned.clause) for learned in model.clauses]
    counts = [(learned.positives, learned.negatives) for learned in model.clauses]

    def implies(one: int, other: int) -> bool:
        narrower = counts[one][0] <= counts[other][0] and counts[one][1] <= counts[other][1]
        alike = narrower and model.clauses[one].head == model.clauses[other].head
        return alike and logic(model.clauses[one].head).implies(reduced[one][1], reduced[other][1])

    kinds: dict[object, list[int]] = {}
    firsts = []
    for number, (_, tests) in enumerate(reduced):
        alike = kinds.setdefault((counts[number], logic(model.clauses[number].head).outline(tests)), [])
        firsts.append(next((n for n in alike if implies(n, number) and implies(number, n)), number))
        if firsts[-1] == number:
            alike.append(number)
    scorer, kept = _pruned(model.scorer, firsts, implies)
    # A stack's score depends on the very literals of its witnesses.
    whole = {n for base in model.scorer.bases for n in base.witnesses} if isinstance(model.scorer, Stack) else set()
    clauses = [model.clauses[n] if n in whole else LearnedClause(*reduced[n][0], *counts[n]) for n in kept]
    return replace(model, scorer=scorer, clauses=clauses), kept


def _pruned(scorer: Scorer, clauses: list[int], implies: Implies) -> tuple[Scorer, list[int]]:
    """A scorer whose clause n is `clauses[n]`, as one over fewer clauses."""
    if isinstance(scorer, Weighted):
        pairs = _pruned_weights(scorer, clauses, implies)
        return Weighted(scorer.how, [weight for _, weight in pairs]), [clause for clause, _ in pairs]
    kept: dict[int, int] = {}

    def place(clause: int) -> int:
        return kept.setdefault(clause, len(kept))

    def member(whole: _Member) -> _Member:
        inner, own = _pruned(whole.scorer, [clauses[n] for n in whole.clauses], implies)
        return replace(whole, scorer=inner, clauses=list(map(place, own)))

    if isinstance(scorer, Voting):
        theories = [replace(one, clauses=[place(clauses[n]) for n in one.clauses]) for one in scorer.theories]
        scorer = replace(scorer, theories=theories)
    elif isinstance(scorer, Theories):
        widest = (_widest([clauses[n] for n in theory], implies) for theory in scorer.theories)
        scorer = Theories([list(map(place, theory)) for theory in widest])
    elif isinstance(scorer, Forest):
        scorer = Forest([replace(t, tests=[n if n < 0 else place(clauses[n]) for n in t.tests]) for t in scorer.trees])
    elif isinstance(scorer, Stack):
        bases = [replace(member(base), witnesses=list(map(place, base.witnesses))) for base in scorer.bases]
        scorer = replace(scorer, bases=bases, properties=[place(clauses[n]) for n in scorer.properties])
    else:
        scorer = replace(scorer, members=list(map(member, scorer.members)))
    return scorer, list(kept)


def _pruned_weights(scorer: Weighted, clauses: list[int], implies: Implies) -> list[tuple[int, float]]:
    pairs = list(zip(clauses, scorer.weights, strict=True))
    # Weights of many digits, added in another order, could round to another score.
    if scorer.how == "mean" or (scorer.how == "sum" and any(round(w, 9) != w for w in scorer.weights)):
        return pairs
    merged: dict[int, float] = {}
    for clause, weight in pairs:
        known = merged.get(clause, 0)
        merged[clause] = round(known + weight, 9) if scorer.how == "sum" else max(known, weight)
    if scorer.how == "sum":
        return list(merged.items())
    widest = _widest(list(merged), lambda one, other: merged[one] <= merged[other] and implies(one, other))
    return [(clause, merged[clause]) for clause in widest]


def _widest(clauses: list[int], implies: Implies) -> list[int]:
    """Those that add something where any match will do."""
    kept = list(dict.fromkeys(clauses))
    for clause in kept[::-1]:
        if any(other != clause and implies(clause, other) for other in kept):
            kept.remove(clause)
    return kept
