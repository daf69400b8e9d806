"""What a reader returns: all that a task's files say, in a form that is the same for every format."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from gleaner.errors import Diagnostic, InputError
from gleaner.formats.request import Request
from gleaner.logic.aggregates import History
from gleaner.logic.modes import Mode, Place
from gleaner.logic.symbols import Symbols
from gleaner.logic.terms import Predicate
from gleaner.prolog.replies import Determination, FirstFact, Setting, require_few_places
from gleaner.tables.schema import Schema
from gleaner.task.background import Facts
from gleaner.task.bias import Bias
from gleaner.task.examples import Examples, OwnColumns, Side, Split
from gleaner.task.provenance import Traits
from gleaner.task.rules import Rule


@dataclass
class Modes:
    """The modes that a task declares, for any target. Without body modes, the reader asks to have them inferred."""

    heads: list[Mode] = field(default_factory=list)
    bodies: list[Mode] = field(default_factory=list)
    in_both: list[Mode] = field(default_factory=list)  # declared with mode/2, and so among both heads and bodies
    untyped: bool = False  # their types are to be found from the data
    undirected: list[Mode] = field(default_factory=list)  # the bodies whose inputs and outputs are to be found
    inferred: bool = False  # the reader made them from the data


class Defaults(NamedTuple):
    """How to choose `i` and `clauselength` where the task does not set them."""

    from_modes: bool = True  # if not, Aleph's defaults hold, unless the modes are inferred
    least_depth: int = 2  # from the two ends of a pair, this reaches chains of four links
    least_depth_with_rules: int = 2


@dataclass
class Reading:
    """The cache keeps `symbols`, `facts` and the examples as arrays, and any other field through msgspec."""

    # The data
    symbols: Symbols = field(default_factory=Symbols)
    facts: Facts = field(default_factory=dict)
    sides: list[Side] = field(default_factory=list)  # one, or the training and test side of each split in turn
    unlabelled_rows: Examples | None = None  # the rows of a table of examples that have no label
    own_columns: OwnColumns = field(default_factory=OwnColumns)
    rules: list[tuple[Predicate, Rule]] = field(default_factory=list)
    declarations: list[str] = field(default_factory=list)  # operators, flags, libraries and tabling

    # How to learn from it
    modes: Modes = field(default_factory=Modes)
    determinations: list[Determination] = field(default_factory=list)
    settings: list[Setting] = field(default_factory=list)  # a later one replaces an earlier one
    defaults: Defaults = field(default_factory=Defaults)
    traits: Traits = field(default_factory=Traits)
    bias: Bias = field(default_factory=Bias)
    schema: Schema | None = None  # of the tables that it was read from
    history: History = field(default_factory=History)
    text_preparation_file: str = ""  # if this file exists, the task was made from text

    # Where it came from
    files: list[str] = field(default_factory=list)  # also those looked for in vain, since they may appear
    digest: str = ""  # of their contents, once the reading is cached
    first_facts: list[FirstFact] = field(default_factory=list)
    positives_file: str = ""
    positives_file_is_missing: bool = False
    ran_directives: bool = False
    diagnostics: list[Diagnostic] = field(default_factory=list)

    @property
    def splits(self) -> list[Split]:
        if len(self.sides) == 1:
            return []
        return list(map(Split, self.sides[::2], self.sides[1::2], strict=True))

    def file_number(self, path: Path | str) -> int:
        """The number of a file, which from now on is one of the task's."""
        if str(path) not in self.files:
            self.files.append(str(path))
        return self.files.index(str(path))

    def lines(self, path: Path, request: Request) -> Iterator[tuple[int, str]]:
        """The numbered lines of a text file, which from now on is one of the task's."""
        request.check_size(path)
        self.file_number(path)
        try:
            with path.open(encoding="utf-8-sig") as file:
                yield from enumerate(file, 1)
        except UnicodeDecodeError:
            raise InputError(f"{path}: this is not UTF-8 text. Save the file as UTF-8.") from None

    def warn(self, file: Path | str, line: int, message: str) -> None:
        self.diagnostics.append(Diagnostic(str(file), int(line), message))

    def note_first_fact(self, predicate: Predicate, file: Path | str, line: int) -> None:
        self.first_facts.append(FirstFact(predicate, str(file), int(line)))

    def note_positives_file(self, path: Path) -> None:
        self.positives_file = str(path)
        self.positives_file_is_missing = not path.exists()


def flat_mode(name: str, places: list[Place], file: Path | str, line: int) -> Mode:
    """A mode without nesting that takes every answer."""
    require_few_places(len(places), str(file), line)
    return Mode(Predicate(name, len(places)).shape, tuple(places), None, str(file), line)
