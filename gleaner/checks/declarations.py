"""Modes that cannot be used, and facts that a slip puts out of their reach."""

from collections import Counter
from collections.abc import Iterator
from string import digits
from unicodedata import normalize

import numpy as np

from gleaner.errors import Diagnostic, suggestion
from gleaner.logic.atoms import bare
from gleaner.logic.modes import CONSTANT, INPUT, OUTPUT, Mode
from gleaner.logic.terms import Predicate
from gleaner.prepare.depths import depths, types_in
from gleaner.task.task import Task

# Misspelt facts are few: a single one, or at most this share of those of the predicate that they were meant for.
_STRAY_SHARE = 0.2
# How alike two names must be for one to be taken as a slip. Lower values warn more often in vain.
_ALIKE_TYPES = 0.8
_ALIKE_PREDICATES = 0.85


def check_modes(task: Task) -> Iterator[Diagnostic]:
    if not task.body_modes and not task.history.offers:
        yield _no_modes(task)
    depth_of = depths(task.head_modes, task.body_modes)
    available = types_in(task.head_modes, INPUT) | types_in(list(depth_of), OUTPUT)
    for mode in task.body_modes:
        if mode not in depth_of:
            yield _unreachable(mode, available)
        elif not task.inferred and _is_too_deep(mode, depth_of, task):
            depth = depth_of[mode]
            message = f"{mode} is never used: it needs a depth of {depth}, and i is {task.settings.i}."
            yield Diagnostic(mode.file, mode.line, f"{message} Raise it with :- set(i,{depth}).")
    if not task.inferred:
        yield from _misspelt_types([*task.head_modes, *depth_of], task)


def _no_modes(task: Task) -> Diagnostic:
    if task.inferred:
        what, advice = "no fact shares a value with the examples", "Check that they spell them alike."
    else:
        what, advice = "no modeb can be used", "Declare one for a defined predicate."
    return Diagnostic(task.file, 0, f"{what}, so there is nothing to learn from. {advice}", "error")


def _unreachable(mode: Mode, available: set[str]) -> Diagnostic:
    missing = next(place.type for place in mode.places if place.role == INPUT and place.type not in available)
    hint = suggestion(missing, available) or f" Add a mode with -{missing}."
    message = f"{mode} is never used: neither the head nor a mode that is used gives the type {missing}.{hint}"
    return Diagnostic(mode.file, mode.line, message)


def _is_too_deep(mode: Mode, depth_of: dict[Mode, int], task: Task) -> bool:
    """Only the shallowest modes of a predicate count. A threshold takes no depth of its own."""
    allowed = task.settings.i + 1 if task.is_threshold(mode) else task.settings.i
    if depth_of[mode] <= allowed:
        return False
    return depth_of[mode] == min(depth for other, depth in depth_of.items() if other.predicate == mode.predicate)


def _misspelt_types(modes: list[Mode], task: Task) -> Iterator[Diagnostic]:
    """Types that occur once, and are spelt much like one that occurs more often."""
    all_modes = task.head_modes + task.body_modes
    uses = Counter(place.type for mode in all_modes for place in mode.places if place.role in (INPUT, OUTPUT))
    of_constants = types_in(all_modes, CONSTANT)
    for mode in modes:
        for place in mode.places:
            if uses[place.type] != 1 or place.type in of_constants:
                continue
            others = [name for name, count in uses.items() if count > 1 and not _differ_in_number(name, place.type)]
            if hint := suggestion(place.type, others, cutoff=_ALIKE_TYPES):
                message = f"the type {place.type} occurs only in {mode}, so it joins nothing.{hint}"
                yield Diagnostic(mode.file, mode.line, message)


def _differ_in_number(one: str, other: str) -> bool:
    """Names such as `ring5` and `ring6` differ on purpose."""
    return one.rstrip(digits) == other.rstrip(digits)


def check_facts(task: Task) -> Iterator[Diagnostic]:
    """A few facts that nothing uses, whose name or arity is nearly that of a predicate with a mode."""
    if task.inferred:
        return
    background = task.background
    with_modes = {mode.predicate for mode in task.body_modes}
    named_in_rules = {predicate.name for predicate in background.mentioned_in(background.text_of_rules)}

    def size(predicate: Predicate) -> int:
        return len(background.facts.get(predicate, ()))

    for predicate, (file, line) in background.origins.items():
        if predicate in with_modes or predicate == task.target or predicate.name in named_in_rules:
            continue
        larger = [other for other in with_modes if size(predicate) <= max(_STRAY_SHARE * size(other), 1)]
        if message := _likely_slip(predicate, larger):
            yield Diagnostic(file, line, message)


def _likely_slip(predicate: Predicate, others: list[Predicate]) -> str | None:
    if namesakes := [other for other in others if other.name == predicate.name]:
        return f"no mode uses {predicate}, but one uses {min(namesakes)}. Check the arity here."
    alike = [other for other in others if other.arity == predicate.arity]
    alike = [other for other in alike if not _differ_in_number(other.name, predicate.name)]
    if hint := suggestion(str(predicate), alike, cutoff=_ALIKE_PREDICATES):
        return f"no mode or rule uses {predicate}.{hint}"
    return None


def check_spellings(task: Task) -> Iterator[Diagnostic]:
    """The first two cells of tables that differ only in their case or in how an accent is encoded."""
    if not task.traits.has_cells:
        return
    texts = task.symbols.texts
    for words in _words_that_may_meet(task):
        first_spelling: dict[str, int] = {}
        for word in words:
            first = first_spelling.setdefault(normalize("NFKC", bare(texts[word])).casefold(), word)
            if first != word:
                both = f"{texts[word]} and {texts[first]}"
                message = f"{both} are two different values. If they are one, spell them alike."
                yield Diagnostic(_file_with(word, task), 0, message)
                return


def _words_that_may_meet(task: Task) -> list[list[int]]:
    """The words of each type, if a schema gives the types. A name such as Monza may well have the code monza."""
    is_word = np.isnan(task.symbols.values())
    if not task.has_modes_from_schema:
        return [np.flatnonzero(is_word).tolist()]
    tables = task.background.facts | {task.target: task.examples.rows}
    modes = (mode for mode in task.head_modes + task.body_modes if mode.predicate in tables)
    columns = {(mode.predicate, number, place.type) for mode in modes for number, place in enumerate(mode.places)}
    by_type: dict[str, set[int]] = {}
    for predicate, number, kind in sorted(columns):
        values = tables[predicate][:, number]
        by_type.setdefault(kind, set()).update(values[is_word[values]].tolist())
    return list(map(sorted, by_type.values()))


def _file_with(value: int, task: Task) -> str:
    holders = (predicate for predicate, rows in task.background.facts.items() if (rows == value).any())
    file, _ = task.background.origins.get(next(holders, task.target), (task.file, 0))
    return file
