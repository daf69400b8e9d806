"""The predicates by which an Aleph task steers the search."""

from collections.abc import Iterator

from gleaner.errors import Diagnostic, InputError
from gleaner.prolog.session import Session
from gleaner.task.background import CONSTRAINTS, COST, REFINE

_SETTING_OF = {COST: "evalfn", REFINE: "refine"}  # each is applied only if its setting is `user`


def check_constraints(session: Session) -> Iterator[Diagnostic]:
    """Refuse a constraint that is unsafe, and warn of whatever will have no effect."""
    for predicate in (*_SETTING_OF, *CONSTRAINTS):
        rules = session.background.rules.get(predicate)
        if not rules:
            continue
        file, line = rules[0].file, rules[0].line
        if setting := _SETTING_OF.get(predicate):
            if getattr(session.settings, setting) != "user":
                yield Diagnostic(file, line, f"{predicate} is not applied, since the setting {setting} is not user.")
            continue
        verdict = session.check(predicate.shape)
        if verdict.unsafe:
            raise InputError(
                f"{file}:{line}: this constraint is unsafe: {verdict.unsafe}. If the task is your own, pass --trust."
            )
        for name in verdict.undefined:
            yield Diagnostic(file, line, f"this constraint reaches {name}, which is not defined, and fails.")
