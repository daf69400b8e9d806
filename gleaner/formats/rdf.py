"""N-Triples and Turtle. A resource is named as Turtle would write it with the files' own prefixes."""

import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import pyoxigraph

from gleaner.errors import InputError

_BASE = "relative:/"  # A relative address needs some base. This one is taken off again.
_UNNAMED = re.compile(r"[0-9a-f]{24,32}")  # The parser makes up such a name for each `[...]`, and another on each run.
_NUMBER_TYPES = re.compile(r"XMLSchema#(decimal|double|float|int|long|short|byte|gYear|unsigned\w+|\w*[iI]nteger)$")
_LOCAL_NAME = re.compile(r"[\w.:%-]*")


def read_rdf(files: list[Path]) -> list[list[tuple[int, str, str, str]]]:
    """Each file's triples, numbered in their order. An earlier file's prefixes are preferred."""
    prefixes: dict[str, str] = {}
    unnamed: dict[str, str] = {}

    @cache
    def name(term: Any) -> str:
        if isinstance(term, pyoxigraph.NamedNode):
            return _resource(term.value, prefixes)
        if isinstance(term, pyoxigraph.BlankNode) and _UNNAMED.fullmatch(term.value):
            return unnamed.setdefault(term.value, f"_:unnamed{len(unnamed) + 1}")
        if isinstance(term, pyoxigraph.Literal) and _NUMBER_TYPES.search(term.datatype.value):
            return term.value.strip().removeprefix("+")
        return str(term)

    contents = []
    for file in files:
        quads = list(_quads(file, prefixes))
        contents.append(
            [
                (number, name(quad.subject), name(quad.predicate), name(quad.object))
                for number, quad in enumerate(quads, 1)
            ]
        )
    return contents


def _quads(path: Path, prefixes: dict[str, str]) -> Iterator[pyoxigraph.Quad]:
    """It adds the file's prefixes to the others once it has been read. N-Triples is a part of Turtle."""
    try:
        parser = pyoxigraph.parse(path.read_text("utf-8-sig"), pyoxigraph.RdfFormat.TURTLE, base_iri=_BASE)
        yield from parser
    except UnicodeDecodeError:
        raise InputError(f"{path}: this is not UTF-8 text. Save the file as UTF-8.") from None
    except SyntaxError as error:
        raise InputError(f"{path}:{error.lineno}: {error.msg.partition(': ')[2]}. Correct the line.") from None
    for prefix, address in parser.prefixes.items():
        prefixes.setdefault(prefix, address)


def _resource(address: str, prefixes: dict[str, str]) -> str:
    for prefix, start in prefixes.items():
        if address.startswith(start) and _LOCAL_NAME.fullmatch(address, len(start)):
            return f"{prefix}:{address.removeprefix(start)}"
    return f"<{address.removeprefix(_BASE)}>"
