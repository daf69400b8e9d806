"""Questions about links, such as `lives_in(ann,X)`, or a graph's own line with `?` for the unknown."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from gleaner.errors import InputError
from gleaner.formats.reading import Reading
from gleaner.formats.request import Request
from gleaner.formats.triple_files import cells_of
from gleaner.logic.atoms import bare

UNKNOWN = "?"
_QUOTED = r"'(?:[^'\\]|\\.)*'"
_FACT = re.compile(rf"(?P<name>{_QUOTED}|<[^>]*>|[^(\t]+?)\((?P<arguments>[^\t]*)\)\s*\.?", re.DOTALL)
_TOKEN = re.compile(rf"""(?<![\w]){_QUOTED}|"(?:[^"\\]|\\.)*"|<[^<>\s]*>|.""", re.DOTALL)
_VARIABLE = re.compile(r"[A-Z_]\w*")


class Statement(NamedTuple):
    """A relation with its arguments, as they were typed."""

    text: str
    relation: str
    arguments: list[str]
    is_line: bool  # of a graph, in which quotes belong to a name

    def name_at(self, place: int) -> str:
        """An argument as a graph's file spells it."""
        argument = self.arguments[place]
        is_quoted = not self.is_line and re.fullmatch(_QUOTED, argument, re.DOTALL)
        return bare(argument) if is_quoted else argument

    def unknown_place(self, is_entity: Callable[[str], bool]) -> int:
        """A name may start with a capital too. So of several that look like variables, those of entities are not."""
        places = [place for place, argument in enumerate(self.arguments) if argument == UNKNOWN]
        if not places and not self.is_line:
            places = [place for place, argument in enumerate(self.arguments) if _VARIABLE.fullmatch(argument)]
            if len(places) > 1:
                places = [place for place in places if not is_entity(self.arguments[place])]
        if len(places) != 1:
            raise InputError(
                f"{self.text}: a query has exactly one unknown, as in lives_in(ann,X). "
                "Put quotes around a name that starts with a capital."
            )
        return places[0]


def parse_statement(text: str, suffix: str = ".txt") -> Statement:
    """`suffix` is that of the file from which the line comes."""
    text = text.strip()
    if fact := _FACT.fullmatch(text):
        name = fact["name"].strip()
        return Statement(text, bare(name) if re.fullmatch(_QUOTED, name) else name, _split(fact["arguments"]), False)
    if cells := cells_of(text, suffix):
        return Statement(text, cells[1], [cells[0], cells[2]], True)
    raise InputError(f"{text}: write this as relation(subject,object), or as a line of the graph.")


def _split(arguments: str) -> list[str]:
    """At the commas that stand outside quotes and brackets."""
    pieces, depth = [""], 0
    for token in _TOKEN.findall(arguments):
        depth += (token in "([{") - (token in ")]}")
        if token == "," and depth == 0:
            pieces.append("")
        else:
            pieces[-1] += token
    return [piece.strip() for piece in pieces]


def read_statements(path: Path) -> list[Statement]:
    statements = []
    for number, line in Reading().lines(path, Request()):
        if line.strip(" \t\r\n,;") and not line.startswith(("# ", "% ")):
            try:
                statements.append(parse_statement(line, path.suffix.lower()))
            except InputError as error:
                raise InputError(f"{path}:{number}: {error.message}") from None
    if not statements:
        raise InputError(f"{path}: this file is empty. Write one query or link per line.")
    return statements
