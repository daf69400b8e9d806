"""NAME.text.json, which a task that was made from text keeps beside NAME.b. Its models carry it with them."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import msgspec
from msgspec import Struct

from gleaner.errors import InputError
from gleaner.formats.aleph import TEXT_SUFFIX
from gleaner.logic.modes import Mode
from gleaner.logic.terms import Predicate
from gleaner.prepare.sentences import documents_of
from gleaner.prepare.word_statistics import WordStatistics
from gleaner.task.background import Background, no_rows
from gleaner.task.task import Task

SUFFIX = TEXT_SUFFIX


class Lexicon(Struct):
    """Word lists and ontologies."""

    names: dict[str, list[str]] = {}  # the terms that each name stands for
    parents: dict[str, list[str]] = {}


class Preparation(Struct, kw_only=True, forbid_unknown_fields=True):
    """How a task was made from text, so that new text can be prepared in the same way."""

    relation: str
    argument_types: tuple[str, str]  # the commonest in the corpus
    pipeline: str | None  # spaCy's, or None for the user's CoNLL-U
    pipeline_version: str | None
    entities: list[str] | None  # the types of the mentions that are candidates, or None for noun phrases
    reachable: int  # the annotated relations that are among the candidates
    unreachable: int  # the others
    statistics: WordStatistics
    views: tuple[list[str], list[str]]  # the predicates about words, and those about structure
    described: list[Predicate]  # their facts are made anew for each text
    lexicon: Lexicon
    # Only in a model: the rest of the task's background, and how clauses call it.
    program: str = ""
    modes: list[Mode] = []

    @property
    def reach(self) -> float:
        """Times a recall on the task's examples, this gives the recall of all annotated relations."""
        return self.reachable / max(self.reachable + self.unreachable, 1)


def attach(task: Task, path: Path) -> Task:
    """The task with its `preparation`, its documents as groups and its fitters, if it was made from text."""
    if not path.is_file():
        return task
    try:
        preparation = msgspec.json.decode(path.read_text(encoding="utf-8-sig"), type=Preparation)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{path}: {error}. Correct it, or run `gleaner corpus` again.") from None
    preparation.program = "".join(_program(task.background, {*preparation.described}))
    preparation.modes = [replace(mode, file="", line=0) for mode in task.body_modes]
    absent = {
        predicate: no_rows(predicate) for predicate in preparation.described if predicate not in task.background.facts
    }
    return replace(
        task,
        background=task.background.with_facts(absent),
        examples=replace(task.examples, groups=documents_of(task, task.examples.rows[:, 0])),
        fitted=[*task.fitted, preparation.statistics],
        preparation=msgspec.json.decode(msgspec.json.encode(preparation)),
        digest=task.digest_with(preparation),
    )


def _program(background: Background, described: set[Predicate]) -> Iterator[str]:
    """The library's rules, and any rules and facts that the user has added."""
    yield from (f":- {declaration}.\n" for declaration in background.declarations)
    for predicate in sorted(background.predicates):
        rules = background.rules.get(predicate, [])
        if predicate in described or (predicate not in background.facts and all(rule.clause for rule in rules)):
            for rule in rules:
                yield f"{rule.clause}\n" if rule.clause else f"{rule.text} .\n"
        else:
            yield from background.source(predicate)
