"""The predicates by which an Aleph task steers the search. Constraints are applied, and the others are not."""

from collections.abc import Iterator

from gleaner.errors import Diagnostic, InputError
from gleaner.logic.terms import Predicate
from gleaner.prolog.session import Session
from gleaner.task.background import CONSTRAINTS

_NOT_APPLIED = (Predicate("cost", 3), Predicate("refine", 2))


def check_constraints(session: Session) -> Iterator[Diagnostic]:
    """Refuse a constraint that is unsafe, and warn of whatever will have no effect."""
    for predicate in (*_NOT_APPLIED, *CONSTRAINTS):
        rules = session.background.rules.get(predicate)
        if not rules:
            continue
        file, line = rules[0].file, rules[0].line
        if predicate in _NOT_APPLIED:
            yield Diagnostic(file, line, f"{predicate} is not applied to the search.")
            continue
        verdict = session.check(predicate.shape)
        if verdict.unsafe:
            raise InputError(
                f"{file}:{line}: this constraint is unsafe: {verdict.unsafe}. If the task is your own, pass --trust."
            )
        for name in verdict.undefined:
            yield Diagnostic(file, line, f"this constraint reaches {name}, which is not defined, and fails.")
