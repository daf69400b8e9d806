"""Which of the modes that a task declares apply to its target, and can be used."""

from collections.abc import Iterator

from gleaner.errors import Diagnostic, InputError, suggestion
from gleaner.formats.reading import Reading
from gleaner.logic.modes import OUTPUT, Mode
from gleaner.logic.terms import Predicate, write
from gleaner.prolog.replies import Determination
from gleaner.prolog.session import Session
from gleaner.task.background import Background


def head_modes(reading: Reading, target: Predicate, diagnostics: list[Diagnostic]) -> list[Mode]:
    """The target's modes that nest as its first one does."""
    modes = [mode for mode in reading.modes.heads if mode.predicate == target]
    for mode in modes:
        if mode.shape != modes[0].shape:
            message = f"this modeh is not used: it nests unlike {modes[0]}."
            diagnostics.append(Diagnostic(mode.file, mode.line, message))
    return [mode for mode in modes if mode.shape == modes[0].shape]


def body_modes(
    reading: Reading, target: Predicate, defined: set[Predicate], diagnostics: list[Diagnostic]
) -> list[Mode]:
    """The modes that the determinations admit. A task without determinations admits them all."""
    admitted = {found.predicate: found for found in reading.determinations if found.target == target}
    modes = []
    for mode in reading.modes.bodies:
        if mode.predicate == target and _is_for_head_alone(mode, reading, admitted):
            continue
        if reading.determinations and mode.predicate not in admitted:
            diagnostics.append(_not_admitted(mode, target, defined))
        else:
            modes.append(mode)
    diagnostics += _idle_determinations(admitted, {mode.predicate for mode in reading.modes.bodies})
    return modes


def _is_for_head_alone(mode: Mode, reading: Reading, admitted: dict[Predicate, Determination]) -> bool:
    """A mode/2 of the target is often meant for the head alone. A determination tells, or else an output does."""
    if mode not in reading.modes.in_both:
        return False
    if reading.determinations:
        return mode.predicate not in admitted
    return not mode.positions(OUTPUT)


def _not_admitted(mode: Mode, target: Predicate, defined: set[Predicate]) -> Diagnostic:
    message = f"{mode} is not used, since there is no determination({target},{mode.predicate})."
    if mode.predicate not in {*defined, target} and (hint := suggestion(str(mode.predicate), defined)):
        message += f" Nor has it facts or rules.{hint}"
    return Diagnostic(mode.file, mode.line, message)


def _idle_determinations(admitted: dict[Predicate, Determination], with_modes: set[Predicate]) -> Iterator[Diagnostic]:
    if not with_modes:  # the modes will be inferred
        return
    for predicate, determination in admitted.items():
        if predicate not in with_modes and predicate != determination.target:
            hint = suggestion(str(predicate), with_modes) or " Add one."
            message = f"this determination does nothing, since {predicate} has no modeb.{hint}"
            yield Diagnostic(determination.file, determination.line, message)


def usable_modes(modes: list[Mode], session: Session, diagnostics: list[Diagnostic]) -> list[Mode]:
    """Drop the modes of undefined predicates, and refuse those that reach an unsafe rule."""
    background = session.background
    one_per_shape = {mode.shape: mode for mode in modes if mode.predicate not in background.pure}
    undefined: set[str] = set()
    for mode in one_per_shape.values():
        undefined.update(_check_calls(mode, session, diagnostics))
    diagnostics += [_undefined(mode, background) for mode in modes if str(mode.predicate) in undefined]
    return [mode for mode in modes if str(mode.predicate) not in undefined]


def _check_calls(mode: Mode, session: Session, diagnostics: list[Diagnostic]) -> list[str]:
    """Returns the undefined predicates that a mode reaches, which may include its own."""
    rules = session.background.rules.get(mode.predicate)
    source = rules[0] if rules else mode
    verdict = session.check(mode.shape)
    if verdict.unsafe:
        raise InputError(
            f"{source.file}:{source.line}: {mode.predicate} is unsafe: {verdict.unsafe}. "
            "If the task is your own, pass --trust."
        )
    caller = mode.predicate if rules else write(mode.shape)
    for name in verdict.undefined:
        if name != str(mode.predicate):
            hint = suggestion(name, session.background.predicates)
            message = f"{caller} reaches {name}, which has no facts or rules, and fails.{hint}"
            diagnostics.append(Diagnostic(source.file, source.line, message))
    return verdict.undefined


def _undefined(mode: Mode, background: Background) -> Diagnostic:
    namesakes = [str(predicate) for predicate in background.predicates if predicate.name == mode.predicate.name]
    if namesakes:
        hint = f" {min(namesakes)} is defined: check the arity."
    else:
        hint = suggestion(str(mode.predicate), background.predicates)
    return Diagnostic(mode.file, mode.line, f"modeb names {mode.predicate}, which has no facts or rules.{hint}")
