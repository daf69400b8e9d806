"""The predicates by which an Aleph task steers the search. Constraints are applied, and the others are not."""

from gleaner.errors import Diagnostic, InputError
from gleaner.logic.terms import Predicate
from gleaner.prolog.session import Session
from gleaner.task.background import CONSTRAINTS, Background

_NOT_APPLIED = (Predicate("cost", 3), Predicate("refine", 2))


def check_hooks(background: Background, session: Session, problems: list[Diagnostic]) -> None:
    for predicate in (*_NOT_APPLIED, *CONSTRAINTS):
        if predicate not in background.rules:
            continue
        file, line = background.rules[predicate][0].file, background.rules[predicate][0].line
        if predicate in _NOT_APPLIED:
            problems.append(Diagnostic(file, line, f"{predicate} is not applied to the search."))
            continue
        verdict = session.check(predicate.shape)
        if verdict.unsafe:
            raise InputError(
                f"{file}:{line}: this constraint is unsafe: {verdict.unsafe}. If the task is your own, pass --trust."
            )
        for name in verdict.undefined:
            problems.append(Diagnostic(file, line, f"this constraint reaches {name}, which is not defined, and fails."))
