"""New text files, parsed in a process of their own: one batch is parsed while the one before it is scored."""

import gc
import multiprocessing
import signal
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from gleaner.errors import InputError
from gleaner.text.documents import Document, names_of, read_text
from gleaner.text.parsing import batches, open_parser
lazy from gleaner.text.standoff import read_mentions

_BATCH_WORDS = 10_000  # larger batches have less overhead, but the first takes longer and each needs more memory
_ALLOCATIONS_PER_COLLECTION = 100_000  # a parse makes very many small objects, and frequent collections slow it down


@dataclass
class Parsing:
    """Iterating gives the version of the pipeline, and then batches of passages."""

    files: list[Path]
    entities: bool
    pipeline: str | None

    def __iter__(self) -> Iterator[Any]:
        parser = open_parser(self.pipeline)
        yield parser.version
        yield from batches(parser, map(self._read, self.files, names_of(self.files), strict=True), _BATCH_WORDS)

    def _read(self, file: Path, name: str) -> Document:
        if not self.entities:
            return Document(file, name, read_text(file))
        return read_mentions(file, name)


@contextmanager
def in_process(parsing: Parsing) -> Iterator[Iterator[Any]]:
    """The same items, from another process. That waits until a batch is taken, so it is never more than one ahead."""
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    process = context.Process(target=_serve, args=(theirs,), daemon=True)
    before = signal.signal(signal.SIGINT, signal.SIG_IGN)  # the process inherits this, and leaves Ctrl-C to us
    try:
        process.start()
    finally:
        signal.signal(signal.SIGINT, before)
    theirs.close()
    try:
        ours.send(parsing)
        yield _received(ours)
    finally:
        process.kill()
        process.join()
        ours.close()


def _serve(connection: Connection) -> None:
    """Sends each item, and then either an error or StopIteration."""
    gc.set_threshold(_ALLOCATIONS_PER_COLLECTION)
    with suppress(ConnectionError, EOFError):
        try:
            for item in connection.recv():
                connection.send(item)
        except (InputError, OSError) as error:
            connection.send(error)
        else:
            connection.send(StopIteration())


def _received(connection: Connection) -> Iterator[Any]:
    try:
        while True:
            item = connection.recv()
            if isinstance(item, StopIteration):
                return
            if isinstance(item, Exception):
                raise item
            yield item
    except EOFError:
        raise InputError("the parser's process ended early, perhaps because memory ran out. Try --jobs 1.") from None
