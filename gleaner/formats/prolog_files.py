"""Files that SWI-Prolog reads for us: background, and examples."""

import signal
from importlib import resources
from pathlib import Path

import numpy as np

from gleaner.errors import InputError
from gleaner.formats.example_files import ExampleFile, read_example_file
from gleaner.formats.reading import Reading, Request
from gleaner.logic.atoms import quote
from gleaner.logic.symbols import Ids
from gleaner.logic.terms import Compound, Predicate, write
from gleaner.prolog.watch import LimitError
from gleaner.prolog.worker import Worker, WorkerDiedError

LIBRARY = Path(str(resources.files("gleaner.background")))


class PrologFiles:
    def __init__(self, reading: Reading, request: Request) -> None:
        self._reading, self._worker = reading, Worker(request.trusted, request.limits)
        self._running = "the task"  # the place of the latest directive or expansion

    def __enter__(self) -> "PrologFiles":
        return self

    def __exit__(self, _: object, error: object, __: object) -> None:
        self._worker.kill()
        if isinstance(error, LimitError):
            raise InputError(f"{self._running}: SWI-Prolog was stopped here, since {error}.") from None
        if isinstance(error, WorkerDiedError) and f"status {-signal.SIGSEGV}." in str(error):
            file = next((file for file in reversed(self._reading.files) if Path(file).exists()), "the task")
            raise InputError(
                f"{file}: SWI-Prolog crashed on this file, as it does on a term nested tens of thousands deep. "
                "--set nesting=N raises the limit only below that. Write the term as several facts."
            )

    def background(self, path: Path) -> None:
        """Add a file's facts to those of the reading, and note all else."""
        reading, notes = self._reading, len(self._reading.notes)
        blocks: dict[Predicate, list[Ids]] = {}
        sizes: dict[Predicate, int] = {}
        for record in self._worker.ask(f"read_background({quote(str(path))},{quote(str(LIBRARY))})"):
            if record.kind == "facts":
                predicate = _predicate(record.fields)
                values = reading.symbols.numbers(record.cells())
                blocks.setdefault(predicate, []).append(values)
                sizes[predicate] = sizes.get(predicate, 0) + len(values) // max(predicate.arity, 1)
            elif record.kind == "rule":
                predicate = _predicate(record.fields[2:])
                before = len(reading.facts.get(predicate, ())) + sizes.get(predicate, 0)
                reading.notes.append(["rule", str(before), *record.fields])
            elif record.kind == "running":
                self._running = ":".join(record.fields)
            elif record.kind == "file":
                self._expect(Path(record.fields[0]))
                reading.take(record)
            elif record.kind == "restart":
                blocks, sizes, reading.notes, reading.ran_directives = {}, {}, reading.notes[:notes], True
            else:
                reading.take(record)
        for predicate, size in sizes.items():
            rows = np.concatenate(blocks.pop(predicate)).reshape(size, predicate.arity)
            earlier = reading.facts.get(predicate)
            reading.facts[predicate] = rows if earlier is None else np.concatenate([earlier, rows])

    def examples(self, path: Path, shape: Compound, which: str = "all") -> ExampleFile | None:
        self._reading.file_number(path)
        if not path.exists():
            return None
        self._expect(path)
        records = self._worker.ask(f"read_examples({quote(str(path))},{write(shape)},{which})")
        return read_example_file(path, records, shape, self._reading)

    def _expect(self, path: Path) -> None:
        if path.is_file():
            self._worker.watch.allow_for_text(path.stat().st_size)

    def first_predicate(self, path: Path, which: str) -> Predicate | None:
        records = list(self._worker.ask(f"first_predicate({quote(str(path))},{which})")) if path.exists() else []
        return next((_predicate(record.fields) for record in records if record.kind == "predicate"), None)


def _predicate(fields: list[str]) -> Predicate:
    return Predicate(fields[0], int(fields[1]))
