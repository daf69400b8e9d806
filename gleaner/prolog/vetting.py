"""The sandbox's verdict on clauses that will run outside it, in a program that Gleaner exports."""

from collections.abc import Sequence
from contextlib import closing

from gleaner.errors import InputError
from gleaner.logic.clauses import Clause, literals_in
from gleaner.logic.terms import AND, Compound, Predicate, shape_of
from gleaner.prolog.session import Session
from gleaner.task.background import Background, no_rows
from gleaner.task.settings import Settings


def vet(clauses: Sequence[Clause], rules: Sequence[str], defined: Sequence[Predicate]) -> list[Predicate]:
    """The predicates that are safe to call only if the background defines them, such as a table named `shell`.

    The program has the clauses, the rules, and facts or rules of its own for the `defined` predicates.
    """
    with closing(Session(Background(), Settings())) as session:
        helpers = [session.parse_clause(rule) for rule in rules]
        goals = list(dict.fromkeys(goal for clause in (*clauses, *helpers) for goal in clause.body))
        needed = _impure_predicates(session, goals)
        if reserved := session.reserved([*needed, *defined, *(helper.head.predicate for helper in helpers)]):
            raise InputError(f"the model is unsafe to export: it uses {min(reserved)}, which belongs to Prolog itself.")
        with_needed = session.over(Background(facts={predicate: no_rows(predicate) for predicate in needed}))
        if goals and (reason := with_needed.check(_all_of(goals)).unsafe):
            raise InputError(f"the model is unsafe to export: {reason}.")
        return sorted(needed)


def _impure_predicates(session: Session, goals: Sequence[Compound]) -> set[Predicate]:
    """Those that the sandbox refuses. Most literals are cleared together, by one check of their shape."""
    literals = set(literals_in(goals))
    doubtful = {shape for shape in set(map(shape_of, literals)) if session.check(shape).unsafe}
    return {
        literal.predicate for literal in literals if shape_of(literal) in doubtful and session.check(literal).unsafe
    }


def _all_of(goals: Sequence[Compound]) -> Compound:
    """Their conjunction, as a balanced tree, since there may be thousands."""
    if len(goals) == 1:
        return goals[0]
    half = len(goals) // 2
    return Compound(AND, (_all_of(goals[:half]), _all_of(goals[half:])))
