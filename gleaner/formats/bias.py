"""Modes, determinations and settings: which clauses a task allows."""

import itertools
from collections.abc import Iterable
from dataclasses import replace

from gleaner.errors import Diagnostic, InputError, suggestion
from gleaner.formats.reading import Note
from gleaner.logic.modes import INPUT, OUTPUT, Bounds, Mode
from gleaner.logic.terms import Predicate, write
from gleaner.prolog.session import Session
from gleaner.prolog.worker import parse_goals
from gleaner.task.background import Background
from gleaner.task.settings import INFINITE, MAX_CLAUSE_LENGTH, MAX_PLACES, SETTING_NAMES, Settings

_MOST_NODES = 4 * MAX_PLACES


def head_modes(notes: list[Note]) -> list[Mode]:
    return _modes(notes, "modeh", "mode")


def _modes(notes: list[Note], *kinds: str) -> list[Mode]:
    modes = []
    for _, file, line, recall, *tree in (note for note in notes if note[0] in kinds):
        if len(tree) > _MOST_NODES:
            raise InputError(f"{file}:{line}: a mode may have at most {MAX_PLACES} arguments. Split its predicate.")
        try:
            modes.append(Mode.parse(parse_goals(tree)[0], None if recall == "*" else int(recall), file, int(line)))
        except ValueError as error:
            raise InputError(f"{file}:{line}: {error}.") from None
        if len(modes[-1].places) > MAX_PLACES:
            raise InputError(f"{file}:{line}: a mode may have at most {MAX_PLACES} arguments. Split its predicate.")
    return modes


def target_modes(notes: list[Note], target: Predicate, problems: list[Diagnostic]) -> list[Mode]:
    first, *others = (mode for mode in head_modes(notes) if mode.predicate == target)
    for mode in others:
        if mode.shape != first.shape:
            problems.append(Diagnostic(mode.file, mode.line, f"this modeh is not used: it nests unlike {first}."))
    return [mode for mode in [first, *others] if mode.shape == first.shape]


def admitted_modes(
    notes: list[Note], target: Predicate, defined: set[Predicate], problems: list[Diagnostic]
) -> list[Mode]:
    determinations = [note[1:] for note in notes if note[0] == "determination"]
    admitted = {Predicate(p, int(m)): (f, k) for f, k, t, n, p, m in determinations if Predicate(t, int(n)) == target}
    declared, modes = _with_bounds(_modes(notes, "modeb", "mode"), notes), []
    for_head_too = [mode for mode in _modes(notes, "mode") if mode.predicate == target]
    for mode in declared:
        # mode/2 of the target is often meant for the head alone. A determination tells, or else an output does.
        if mode in for_head_too and not (target in admitted if determinations else mode.positions(OUTPUT)):
            continue
        if determinations and mode.predicate not in admitted:
            message = f"{mode} is not used, since there is no determination({target},{mode.predicate})."
            if mode.predicate not in {*defined, target} and (hint := suggestion(str(mode.predicate), defined)):
                message += f" Nor has it facts or rules.{hint}"
            problems.append(Diagnostic(mode.file, mode.line, message))
        else:
            modes.append(mode)
    known = {mode.predicate for mode in declared}
    for predicate, (file, line) in admitted.items():
        if known and predicate not in known and predicate != target:
            message = f"this determination does nothing, since {predicate} has no modeb."
            problems.append(Diagnostic(file, int(line), message + (suggestion(str(predicate), known) or " Add one.")))
    return modes


def _with_bounds(modes: list[Mode], notes: list[Note]) -> list[Mode]:
    """A note of bounds has the file, the line and the text of its mode, and then each bound or an empty field."""
    bounds = {
        tuple(note[1:4]): Bounds(*(int(most) if most else None for most in note[4:]))
        for note in notes
        if note[0] == "bounds"
    }
    return [replace(mode, bounds=bounds.get((mode.file, str(mode.line), str(mode)), Bounds())) for mode in modes]


def depths(heads: list[Mode], bodies: list[Mode]) -> dict[Mode, int]:
    """For each body mode that can be reached, the least `i` that lets it into a bottom clause."""
    reached = {place.type for mode in heads for place in mode.places if place.role == INPUT}
    found: dict[Mode, int] = {}
    for depth in itertools.count(1):
        ready = [m for m in bodies if m not in found and all(m.places[n].type in reached for n in m.inputs)]
        if not ready:
            break
        found |= dict.fromkeys(ready, depth)
        reached |= {place.type for mode in ready for place in mode.places if place.role == OUTPUT}
    return found


def read_settings(
    notes: list[Note], overrides: Iterable[tuple[str, str]], problems: list[Diagnostic], settings: Settings
) -> Settings:
    """The given settings, as the task and then the overrides change them."""
    given = [(note[3], note[4], note[1], int(note[2])) for note in notes if note[0] == "set"]
    overrides = list(overrides)
    names = [name for name, *_ in (*given, *overrides)]
    for number, (name, value, file, line) in enumerate(given):
        if name not in SETTING_NAMES:
            if name not in names[:number]:
                problems.append(Diagnostic(file, line, f"the setting {name} is not used."))
            continue
        if name == "clauselength" and (value in INFINITE or (value.isdecimal() and int(value) > MAX_CLAUSE_LENGTH)):
            problems.append(Diagnostic(file, line, f"clauselength is lowered to the limit, {MAX_CLAUSE_LENGTH}."))
            value = str(MAX_CLAUSE_LENGTH)
        try:
            settings = settings.with_value(name, value, f"{file}:{line}")
        except InputError:
            if name not in names[number + 1 :]:  # a bad value does no harm if a later one replaces it
                raise
    for name, value in overrides:
        settings = settings.with_value(name, value, "--set")
    return settings


def usable_modes(modes: list[Mode], background: Background, session: Session, problems: list[Diagnostic]) -> list[Mode]:
    """Drop the modes of undefined predicates, and refuse those that reach an unsafe rule."""
    undefined: set[str] = set()
    for shape, mode in {mode.shape: mode for mode in modes if mode.predicate not in background.pure}.items():
        rules = background.rules.get(mode.predicate)
        file, line = (rules[0].file, rules[0].line) if rules else (mode.file, mode.line)
        verdict = session.check(shape)
        if verdict.unsafe:
            raise InputError(
                f"{file}:{line}: {mode.predicate} is unsafe: {verdict.unsafe}. If the task is your own, pass --trust."
            )
        undefined.update(verdict.undefined)
        for name in verdict.undefined:
            if name != str(mode.predicate):
                caller = mode.predicate if rules else write(shape)
                message = f"{caller} reaches {name}, which has no facts or rules, and fails."
                problems.append(Diagnostic(file, line, message + suggestion(name, background.predicates)))
    for mode in modes:
        if (name := str(mode.predicate)) in undefined:
            message = f"modeb names {name}, which has no facts or rules."
            others = [
                f"{p} is defined: check the arity" for p in background.predicates if p.name == mode.predicate.name
            ]
            hint = f" {min(others)}." if others else suggestion(name, background.predicates)
            problems.append(Diagnostic(mode.file, mode.line, message + hint))
    return [mode for mode in modes if str(mode.predicate) not in undefined]
