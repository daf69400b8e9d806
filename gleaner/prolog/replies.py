"""The messages that SWI-Prolog sends, as typed values. No other module knows their fields: see wire.pl for the text."""

from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from gleaner.errors import Diagnostic, InputError
from gleaner.logic.clauses import Clause
from gleaner.logic.modes import Mode
from gleaner.logic.terms import Compound, Predicate, Term
from gleaner.task.settings import MAX_PLACES

# A mode with more nodes than this has too many places, and is refused before its depth can overflow Python's stack.
_MOST_NODES_IN_MODE = 4 * MAX_PLACES

# Blocks of rows. The cells are the texts of terms, row after row. A long block arrives as several messages.


class FactRows(Struct):
    predicate: Predicate
    cells: list[str]


class ExampleRows(Struct):
    """Each row has the line of an example, and then its leaves."""

    cells: list[str]


class AnswerRows(Struct):
    """Each row has the number of a call, and then a value for each of its free places."""

    cells: list[str]


class TermRows(Struct):
    """Each row is one term, as SWI-Prolog spells it."""

    cells: list[str]


# What is found while a file is read. A warning arrives as a Diagnostic.


class FileWanted(Struct):
    """A file that is about to be read, or that was looked for and is not there."""

    path: str


class Restart(Struct):
    """The task has code that must run, so it is read again from the start. What was sent before no longer holds."""


class Running(Struct):
    """A directive or an expansion is about to run."""

    file: str
    line: int


class FirstFact(Struct):
    predicate: Predicate
    file: str
    line: int


class RuleText(Struct):
    predicate: Predicate
    text: str
    clause: Clause | None  # None if it is too large to analyse
    file: str
    line: int


class Declaration(Struct):
    """An operator, a flag, a library or a tabled predicate, which every worker must be told of."""

    text: str


class ModeDeclaration(Struct):
    kind: Literal["modeh", "modeb", "mode"]
    mode: Mode


class LazyDeclaration(Struct):
    kind: str  # lazy_evaluate or positive_only
    predicate: Predicate


class Determination(Struct):
    """Aleph's permission for a predicate to stand in the bodies of a target's clauses."""

    target: Predicate
    predicate: Predicate
    file: str
    line: int


class Setting(Struct):
    name: str
    value: str
    file: str
    line: int


class ExampleSetting(Struct):
    """One of Aleph's settings that name a file of examples."""

    name: Literal["train_pos", "train_neg", "test_pos", "test_neg"]
    path: str
    file: str
    line: int


class ExampleSection(Struct):
    """A background file has examples in it, after `:- begin_in_pos.` or `:- begin_in_neg.`"""

    label: Literal["pos", "neg"]
    file: str


# The results of other requests.


class NamedPredicate(Struct):
    predicate: Predicate


class ParsedClause(Struct):
    clause: Clause


class Undefined(Struct):
    """A goal reaches a predicate that has no facts or rules."""

    indicator: str  # as in parent/2


class Unsafe(Struct):
    """The sandbox refuses to run a goal."""

    reason: str


class OpenAnswer(Struct):
    """A call gave an answer that is not ground."""

    call: int


class CallFailed(Struct):
    """A call raised an error or passed a limit. The calls after it were not made."""

    call: int
    reason: str


class Rejected(Struct):
    """A constraint of the task holds of the clause."""


class RequestFailed(Struct):
    message: str


Reply = (
    FactRows
    | ExampleRows
    | AnswerRows
    | TermRows
    | Diagnostic
    | FileWanted
    | Restart
    | Running
    | FirstFact
    | RuleText
    | Declaration
    | ModeDeclaration
    | Determination
    | LazyDeclaration
    | Setting
    | ExampleSetting
    | ExampleSection
    | NamedPredicate
    | ParsedClause
    | Undefined
    | Unsafe
    | OpenAnswer
    | CallFailed
    | Rejected
    | RequestFailed
)


def decode(header: str, block: str) -> Reply:
    """The message with this first line, and these lines of rows below it."""
    match header.split("\t"):
        case ["facts", name, arity]:
            return FactRows(Predicate(name, int(arity)), _cells(block))
        case ["examples"]:
            return ExampleRows(_cells(block))
        case ["answers"]:
            return AnswerRows(_cells(block))
        case ["terms"]:
            return TermRows(_cells(block))
        case ["rule", file, line, name, arity, text, *tree]:
            clause = _parse_clause(tree) if tree else None
            return RuleText(Predicate(name, int(arity)), text, clause, file, int(line))
        case ["origin", file, line, name, arity]:
            return FirstFact(Predicate(name, int(arity)), file, int(line))
        case ["warning", file, line, *words]:
            return Diagnostic(file, int(line), " ".join(words))
        case ["file", path]:
            return FileWanted(path)
        case ["restart"]:
            return Restart()
        case ["running", file, line]:
            return Running(file, int(line))
        case ["declaration", text]:
            return Declaration(text)
        case ["modeh" | "modeb" | "mode" as kind, file, line, recall, *tree]:
            return ModeDeclaration(kind, _parse_mode(tree, recall, file, int(line)))
        case ["determination", file, line, target, target_arity, name, arity]:
            return Determination(Predicate(target, int(target_arity)), Predicate(name, int(arity)), file, int(line))
        case ["lazy_evaluate" | "positive_only" as kind, name, arity]:
            return LazyDeclaration(kind, Predicate(name, int(arity)))
        case ["set", file, line, name, value]:
            return Setting(name, value, file, int(line))
        case ["train_pos" | "train_neg" | "test_pos" | "test_neg" as setting, file, line, *path_pieces]:
            return ExampleSetting(setting, "\t".join(path_pieces), file, int(line))
        case ["section", "pos" | "neg" as label, file]:
            return ExampleSection(label, file)
        case ["predicate", name, arity]:
            return NamedPredicate(Predicate(name, int(arity)))
        case ["clause", *tree]:
            return ParsedClause(_parse_clause(tree))
        case ["undefined", indicator]:
            return Undefined(indicator)
        case ["unsafe", *words]:
            return Unsafe(" ".join(words))
        case ["open", call]:
            return OpenAnswer(int(call))
        case ["trouble", call, *words]:
            return CallFailed(int(call), " ".join(words))
        case ["rejected"]:
            return Rejected()
        case ["error", *words]:
            return RequestFailed(" ".join(words))
    raise InputError(f"SWI-Prolog sent a message that Gleaner cannot read: {header[:200]!r}.")


def require_few_places(places: int, file: str, line: int) -> None:
    if places > MAX_PLACES:
        raise InputError(f"{file}:{line}: a mode may have at most {MAX_PLACES} arguments. Split its predicate.")


def _cells(block: str) -> list[str]:
    return block.replace("\n", "\t").split("\t")[:-1]


def _parse_mode(tree: list[str], recall: str, file: str, line: int) -> Mode:
    if len(tree) > _MOST_NODES_IN_MODE:
        require_few_places(len(tree), file, line)
    try:
        mode = Mode.parse(_parse_goals(tree)[0], None if recall == "*" else int(recall), file, line)
    except ValueError as error:
        raise InputError(f"{file}:{line}: {error}.") from None
    require_few_places(len(mode.places), file, line)
    return mode


def _parse_clause(tree: list[str]) -> Clause:
    head, *body = _parse_goals(tree)
    return Clause(head, tuple(body))


def _parse_goals(tree: list[str]) -> list[Compound]:
    """Read goals whose nodes are in prefix order."""
    nodes = iter(tree)
    terms = [_parse_term(node, nodes) for node in nodes]
    return [term for term in terms if isinstance(term, Compound)]


def _parse_term(node: str, following: Iterator[str]) -> Term:
    """A node is a variable (`v0`), a ground term (`gann`), or the arity and name of a compound (`c2 parent`)."""
    tag, text = node[0], node[1:]
    if tag == "v":
        return int(text)
    if tag == "g":
        return text
    arity, _, name = text.partition(" ")
    return Compound(name, tuple(_parse_term(next(following), following) for _ in range(int(arity))))
