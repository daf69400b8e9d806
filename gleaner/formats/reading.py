"""What a reader found in a task's files, in a form that the cache can keep."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from gleaner import cache
from gleaner.errors import Problem
from gleaner.logic.terms import Predicate
from gleaner.prolog.worker import Record
from gleaner.symbols import Ids, Symbols
from gleaner.task import Mask

Note = list[str]  # a kind, and its fields: a mode, a setting, a rule or a warning


@dataclass
class Reading:
    started: float = 0
    ran_directives: bool = False
    files: list[str] = field(default_factory=list)  # also those looked for in vain, since they may appear
    digest: str = ""
    notes: list[Note] = field(default_factory=list)
    symbols: Symbols = field(default_factory=Symbols)
    facts: dict[Predicate, Ids] = field(default_factory=dict)
    rows: Ids = field(default_factory=lambda: np.zeros((0, 0), np.int32))
    labels: Mask = field(default_factory=lambda: np.zeros(0, np.bool_))
    folds: Ids = field(default_factory=lambda: np.zeros(0, np.int32))

    def take(self, record: Record) -> None:
        if record.kind == "file":
            self.files.append(record.fields[0])
        else:
            self.notes.append([record.kind, *record.fields])

    def warn(self, file: object, line: int, message: str) -> None:
        self.notes.append(["warning", str(file), str(line), message])

    def problems(self) -> list[Problem]:
        return [Problem(note[1], int(note[2]), note[3]) for note in self.notes if note[0] == "warning"]

    def remember(self, name: str, key: str) -> None:
        digests = [cache.file_digest(file) for file in self.files]
        if any(found and Path(file).stat().st_ctime >= self.started for file, found in zip(self.files, digests)):  # noqa: B905
            return  # a file changed as we read it
        self.digest = cache.digest(key, digests)
        arrays = {f"facts{number}": rows for number, rows in enumerate(self.facts.values())}
        examples = {"rows": self.rows, "labels": self.labels, "folds": self.folds}
        symbols = {"symbols": cache.lines_to_array(self.symbols.texts)}
        cache.save(name, [self.digest, self.files, self.notes, list(self.facts)], arrays | examples | symbols)

    @classmethod
    def recall(cls, name: str, key: str) -> "Reading | None":
        if not (entry := cache.load(name)):
            return None
        (digest, files, notes, predicates), arrays = entry
        if digest != cache.digest(key, [cache.file_digest(file) for file in files]):
            return None
        return cls(
            files=files,
            digest=digest,
            notes=notes,
            symbols=Symbols(cache.array_to_lines(arrays["symbols"])),
            facts={Predicate(*predicate): arrays[f"facts{number}"] for number, predicate in enumerate(predicates)},
            rows=arrays["rows"],
            labels=arrays["labels"],
            folds=arrays["folds"],
        )
