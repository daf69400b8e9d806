"""What a clause asks of the engine: which literals it calls, and with which arguments bound."""

from collections.abc import Iterator

from gleaner.logic.clauses import Clause, unwrapped
from gleaner.logic.terms import NOT, Compound, Term, conjuncts, leaves, variables


def uncounted(clause: Clause) -> Clause:
    """The clause with the literals that it counts in place of the count, so that they get their tables."""
    goals, times, _ = unwrapped(clause.body)
    return Clause(clause.head, goals) if times > 1 else clause


def calls_in(clause: Clause) -> Iterator[tuple[Compound, tuple[int, ...]]]:
    """Each literal, with its leaves that are bound when Prolog comes to it."""
    body, negated = split_negations(clause)
    bound = set(variables(clause.head))
    for literal in body:
        yield literal, tuple(n for n, leaf in enumerate(leaves(literal)) if isinstance(leaf, str) or leaf in bound)
        bound.update(variables(literal))
    for part in negated:
        yield from calls_in(Clause(clause.head, part))


def split_negations(clause: Clause) -> tuple[tuple[Compound, ...], list[tuple[Compound, ...]]]:
    """The body less its negations that share only the head's variables, and what those negate."""
    body, negated = [], []
    for place, literal in enumerate(clause.body):
        goals: list[Term] = list(conjuncts(literal.args[0])) if literal.predicate == (NOT, 1) else []
        part = tuple(goal for goal in goals if isinstance(goal, Compound))
        others = clause.body[:place] + clause.body[place + 1 :]
        if part and len(part) == len(goals) and _shared(literal, others) <= set(variables(clause.head)):
            negated.append(part)
        else:
            body.append(literal)
    return tuple(body), negated


def _shared(literal: Compound, others: tuple[Compound, ...]) -> set[int]:
    return set(variables(literal)) & {variable for other in others for variable in variables(other)}
