"""Drops the literals and clauses of a model that logic makes redundant. Every score stays as it is, on any facts."""

from collections import defaultdict
from functools import cache, partial

from msgspec.structs import replace

from gleaner.logic.redundancy import Logic
from gleaner.models.model import LearnedClause, Model
from gleaner.task.background import COMPARISONS, Background


def simplified(model: Model, background: Background) -> tuple[Model, list[int]]:
    """The simpler model, and the old number of each of its clauses."""
    # The task's own constraints have judged the clauses as they are written, and a program is as small as it can be.
    if background.constrains or model.program:
        return model, list(range(len(model.clauses)))
    reduced = _ReducedClauses(model.clauses, background)
    scorer, kept = model.scorer.simplified(reduced.representatives(), reduced.implies)
    # The score depends on the literals in a witness's proof, so even the redundant ones must stay.
    witnesses = model.scorer.witness_clauses()
    clauses = [model.clauses[number] if number in witnesses else reduced.clauses[number] for number in kept]
    return replace(model, scorer=scorer, clauses=clauses), kept


class _ReducedClauses:
    """A model's clauses without their redundant literals, and which of them imply which."""

    def __init__(self, clauses: list[LearnedClause], background: Background) -> None:
        relations = set(background.tabular)
        if background.lookup:
            relations.add(background.lookup.predicate)
        comparisons = {predicate: sign for predicate in COMPARISONS if (sign := background.compares(predicate))}
        self._logic_for_head = cache(partial(Logic, relations, comparisons))
        self.clauses: list[LearnedClause] = []
        self._tests = []  # For each clause, its body in the form that `Logic` compares.
        for learned in clauses:
            shorter, tests = self._logic_for_head(learned.head).reduced(learned.clause)
            self.clauses.append(replace(learned, head=shorter.head, body=shorter.body))
            self._tests.append(tests)

    def implies(self, specific: int, general: int) -> bool:
        """Whether the general clause covers every example that the specific one covers, on any facts."""
        one, other = self.clauses[specific], self.clauses[general]
        if one.positives > other.positives or one.negatives > other.negatives or one.head != other.head:
            return False
        return self._logic_for_head(one.head).implies(self._tests[specific], self._tests[general])

    def representatives(self) -> list[int]:
        """For each clause, the first clause that is equivalent to it."""
        # Equivalent clauses have the same counts and outline, so only those that share them are compared.
        distinct: defaultdict[object, list[int]] = defaultdict(list)
        representatives = []
        for number, learned in enumerate(self.clauses):
            outline = self._logic_for_head(learned.head).outline(self._tests[number])
            candidates = distinct[learned.positives, learned.negatives, outline]
            first = next((earlier for earlier in candidates if self._are_equivalent(earlier, number)), number)
            if first == number:
                candidates.append(number)
            representatives.append(first)
        return representatives

    def _are_equivalent(self, one: int, other: int) -> bool:
        return self.implies(one, other) and self.implies(other, one)
