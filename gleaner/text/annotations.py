"""The lines of a brat or BioNLP standoff file. Each is an id, a tab, its fields, and perhaps a tab and a free tail."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from gleaner.errors import InputError
from gleaner.text.documents import Span, read_lines

Arguments = list[tuple[str, str]]  # each role as it is written, and an id. A role may occur twice


@dataclass
class Annotation:
    where: str = field(compare=False)
    id: str
    type: str


@dataclass
class TextBound(Annotation):
    spans: list[Span]
    tail: str  # the annotated text, unless it was left out, and perhaps a tab and more


@dataclass
class BinaryRelation(Annotation):
    arguments: Arguments


@dataclass
class Event(Annotation):
    trigger: str | None
    arguments: Arguments


@dataclass
class Equivalence(Annotation):
    """A symmetric and transitive relation between all its members."""

    members: list[str]


@dataclass
class Attribute(Annotation):
    target: str
    value: str | None


def _text_bound(where: str, key: str, fields: list[str], tail: str) -> TextBound:
    pieces = (piece.split() for piece in " ".join(fields[1:]).split(";"))
    return TextBound(where, key, fields[0], [(int(start), int(end)) for start, end in pieces], tail)


def _relation(where: str, key: str, fields: list[str], tail: str) -> BinaryRelation:
    kind, first, second = fields
    return BinaryRelation(where, key, kind, _arguments([first, second]))


def _event(where: str, key: str, fields: list[str], tail: str) -> Event:
    kind, _, trigger = fields[0].partition(":")
    return Event(where, key, kind, trigger or None, _arguments(fields[1:]))


def _equivalence(where: str, key: str, fields: list[str], tail: str) -> Equivalence:
    return Equivalence(where, key, fields[0], fields[1:])


def _attribute(where: str, key: str, fields: list[str], tail: str) -> Attribute:
    return Attribute(where, key, fields[0], fields[1], " ".join(fields[2:]) or None)


def _arguments(fields: list[str]) -> Arguments:
    return [(role, key) for role, key in (argument.split(":") for argument in fields)]


# By an id's first character: the reader, which raises ValueError or IndexError for a bad line, and an example.
_READERS: dict[str, tuple[Callable[[str, str, list[str], str], Annotation], str]] = {
    "T": (_text_bound, "T1<tab>Protein 0 4<tab>COP1"),
    "R": (_relation, "R1<tab>found_in Arg1:T1 Arg2:T2"),
    "E": (_event, "E1<tab>Localization:T3 Theme:T1 AtLoc:T2"),
    "*": (_equivalence, "*<tab>Equiv T1 T2"),
    "A": (_attribute, "A1<tab>Negation E1"),
    "M": (_attribute, "M1<tab>Negation E1"),
}
_NOTES_AND_NORMALIZATIONS = ("#", "N")


def read_annotations(file: Path) -> Iterator[Annotation]:
    for number, line in enumerate(read_lines(file), 1):
        line, where = line.strip(), f"{file}:{number}"
        if not line or line.startswith(_NOTES_AND_NORMALIZATIONS):
            continue
        if line[0] not in _READERS:
            raise _bad_line(where, "T")
        key, _, rest = line.partition("\t")
        fields, _, tail = rest.partition("\t")
        read, _ = _READERS[line[0]]
        try:
            yield read(where, key.strip(), fields.split(), tail)
        except InputError:
            raise
        except ValueError, IndexError:
            raise _bad_line(where, line[0]) from None


def _bad_line(where: str, kind: str) -> InputError:
    _, example = _READERS[kind]
    return InputError(f"{where}: this is not a standoff annotation. Write it as {example}")
