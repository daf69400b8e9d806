"""Extracted relations: ranked on disk, so that memory does not grow, and written as TSV, JSON Lines or brat."""

import csv
import re
import sqlite3
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TextIO

import msgspec
from msgspec import Struct

from gleaner.errors import InputError
from gleaner.support.files import replacing
from gleaner.text.documents import Span, names_of, read_text

_COLUMNS = "file score confidence first first_start first_end second second_start second_end sentence"
_WITHIN_LINE = re.compile(r"\S([^\r\n]*\S)?")


class Argument(Struct, omit_defaults=True):
    """One side of an extracted relation. Its offsets count from the start of the file."""

    text: str
    start: int
    end: int
    type: str
    spans: tuple[Span, ...] | None = None  # the pieces of a discontinuous mention


class Found(Struct):
    """An extracted relation."""

    file: str
    score: float
    confidence: float  # the estimated precision of the operating point
    sentence: str
    sentence_start: int
    arguments: list[Argument]


class Ranked:
    """Relations in a temporary database. Iterating gives the best first, as JSON."""

    def __init__(self) -> None:
        self._rows = sqlite3.connect("")  # with no name, SQLite makes a file that it deletes on closing
        self._rows.executescript("CREATE TABLE found (file, score, json); CREATE INDEX by_file ON found (file)")
        self.count = 0

    def add(self, relations: list[Found]) -> None:
        rows = ((found.file, found.score, msgspec.json.encode(found)) for found in relations)
        self._rows.executemany("INSERT INTO found VALUES (?, ?, ?)", rows)
        self.count += len(relations)

    def close(self) -> None:
        self._rows.close()

    def __iter__(self) -> Iterator[bytes]:
        return (json for [json] in self._rows.execute("SELECT json FROM found ORDER BY score DESC, rowid"))

    def in_file(self, file: Path) -> Iterator[bytes]:
        query = "SELECT json FROM found WHERE file = ? ORDER BY score DESC, rowid"
        return (json for [json] in self._rows.execute(query, [str(file)]))


def decoded(rows: Iterable[bytes]) -> Iterator[Found]:
    return map(msgspec.json.Decoder(Found).decode, rows)


def one_line(text: str) -> str:
    return " ".join(text.split())


def write_jsonl(ranked: Ranked, output: TextIO) -> None:
    output.writelines(f"{json.decode()}\n" for json in ranked)


def write_tsv(ranked: Ranked, output: TextIO) -> None:
    writer = csv.writer(output, delimiter="\t", lineterminator="\n")
    writer.writerow(_COLUMNS.split())
    for found in decoded(ranked):
        arguments: list[object] = []
        for argument in found.arguments:
            arguments += [_cell(argument.text), argument.start, argument.end]
        writer.writerow([_cell(found.file), found.score, found.confidence, *arguments, _cell(found.sentence)])


def _cell(text: str) -> str:
    """A spreadsheet would run what begins like a formula."""
    return re.sub(r"^(?=[=+@-])", "'", one_line(text))


def brat_files(files: list[Path], folder: Path) -> list[Path]:
    """Where each text is copied to. Annotations that this program did not write are never replaced."""
    copies = [folder / f"{name}.txt" for name in names_of(files)]
    for file, copy in zip(files, copies, strict=True):
        annotations = copy.with_suffix(".ann")
        if copy.resolve() == file.resolve() or (annotations.exists() and not _is_ours(read_text(annotations))):
            raise InputError(
                f"{annotations}: writing this would replace your own files or annotations. Name another folder."
            )
    return copies


def _is_ours(annotations: str) -> bool:
    """A file that we wrote is empty, or has a note with a score for each of its relations."""
    if not annotations.strip():
        return True
    relations = re.findall("^R", annotations, re.MULTILINE)
    notes = re.findall(r"^#.*\tscore ", annotations, re.MULTILINE)
    return bool(notes) and len(notes) == len(relations)


def write_brat(ranked: Ranked, relation: str, files: list[Path], copies: list[Path]) -> None:
    for file, copy in zip(files, copies, strict=True):
        text = read_text(file)
        annotations = "".join(_standoff(decoded(ranked.in_file(file)), relation, text))
        for path, content in ((copy, text), (copy.with_suffix(".ann"), annotations)):
            with replacing(path) as scratch:
                scratch.write_bytes(content.encode())


def _standoff(relations: Iterable[Found], relation: str, text: str) -> Iterator[str]:
    """The lines of an .ann file. A mention is written once, before the first relation that has it."""
    ids: dict[str, str] = {}
    for number, found in enumerate(relations, 1):
        first, second = (_mention(argument, text) for argument in found.arguments)
        for mention in (first, second):
            if mention not in ids:
                ids[mention] = f"T{len(ids) + 1}"
                yield f"{ids[mention]}\t{mention}\n"
        yield f"R{number}\t{relation} Arg1:{ids[first]} Arg2:{ids[second]}\n"
        yield f"#{number}\tAnnotatorNotes R{number}\tscore {found.score:.6g}, confidence {found.confidence:.3f}\n"


def _mention(argument: Argument, text: str) -> str:
    """A mention's line without its id. brat wants it in pieces where it crosses the end of a line."""
    spans = argument.spans or [(argument.start, argument.end)]
    pieces = [piece for start, end in spans for piece in _WITHIN_LINE.finditer(text, start, end)]
    offsets = ";".join(f"{piece.start()} {piece.end()}" for piece in pieces)
    return f"{argument.type} {offsets}\t{' '.join(piece[0] for piece in pieces)}"
