"""What a reader is asked for, and what it found in a task's files, in a form that the cache can keep."""

import time
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

import msgspec

from gleaner.errors import Diagnostic, InputError, suggestion
from gleaner.logic.atoms import bare
from gleaner.logic.modes import Place
from gleaner.logic.symbols import Symbols
from gleaner.logic.terms import Compound, Predicate
from gleaner.models.legend import Legend
from gleaner.prolog.worker import Record
from gleaner.support import cache
from gleaner.task.background import Facts
from gleaner.task.settings import Settings
from gleaner.task.task import Examples, Headers, Side

Note = list[str]  # a kind, and its fields: a mode, a setting, a rule, a column's name or a warning


@dataclass(frozen=True)
class Request:
    target: str | None = None
    trusted: bool = False
    limits: Settings = field(default_factory=Settings)
    shape: Compound | None = None  # of the model that the task is read for
    known: tuple[Predicate, ...] = ()  # to that model. Tables give these, where they could be read in several ways
    headers: Headers = field(default_factory=Headers)  # of the tables that it learned from
    constants_as_typed: bool = False  # as it read BoostSRL's files

    def for_model(self, legend: Legend | None) -> "Request":
        if not legend or not legend.signatures:
            return self
        head, *bodies = (signature.shape for signature in legend.signatures)
        known = tuple(sorted({body.predicate for body in bodies}))
        return replace(
            self, shape=head, known=known, headers=legend.headers, constants_as_typed=legend.constants_as_typed
        )

    def choose(self, offered: Collection[Predicate], likely: Collection[Predicate], file: object) -> Predicate:
        """The target that was named, or else the model's, or else the only likely one."""
        if self.target:
            spellings = {p: (p.name, str(p), bare(p.name), f"{bare(p.name)}/{p.arity}") for p in offered}
            chosen = [p for p in offered if self.target in spellings[p]]
            chosen = chosen or [p for p in offered if self.target.lower() in map(str.lower, spellings[p])]
        else:
            chosen = [p for p in offered if self.shape and p == self.shape.predicate] or list(likely or offered)
        if len(chosen) != 1:
            names = [f"{bare(p.name)}/{p.arity}" for p in sorted(offered)]
            listed = ", ".join(names[:30]) + f" and {len(names) - 30:,} more" * (len(names) > 30)
            hint = suggestion(self.target or "", (bare(p.name) for p in offered))
            raise InputError(f"{file}: choose the target with --target. The task offers {listed or 'none'}.{hint}")
        if not chosen[0].arity:
            raise InputError(f"{file}: the target {chosen[0]} has no arguments, so there is nothing to learn.")
        return chosen[0]

    def admit(self, path: Path) -> None:
        if path.stat().st_size > self.limits.megabytes * 1_000_000:
            raise InputError(
                f"{path}: the file is larger than the limit of {self.limits.megabytes:,} MB. "
                "Raise it with --set megabytes=N."
            )


@dataclass
class Reading:
    started: float = field(default_factory=time.time)
    ran_directives: bool = False
    files: list[str] = field(default_factory=list)  # also those looked for in vain, since they may appear
    digest: str = ""
    notes: list[Note] = field(default_factory=list)
    symbols: Symbols = field(default_factory=Symbols)
    facts: Facts = field(default_factory=dict)
    parts: list[Side] = field(default_factory=list)  # the examples, or each split's training and test part in turn

    def take(self, record: Record) -> None:
        if record.kind == "file":
            self.file_number(record.fields[0])
        else:
            self.notes.append([record.kind, *record.fields])

    def file_number(self, path: object) -> int:
        if str(path) not in self.files:
            self.files.append(str(path))
        return self.files.index(str(path))

    def lines(self, path: Path, request: Request) -> Iterator[tuple[int, str]]:
        """The numbered lines of a text file, which from now on is one of the task's."""
        request.admit(path)
        self.file_number(path)
        try:
            with path.open(encoding="utf-8-sig") as file:
                yield from enumerate(file, 1)
        except UnicodeDecodeError:
            raise InputError(f"{path}: this is not UTF-8 text. Save the file as UTF-8.") from None

    def warn(self, file: object, line: int, message: str) -> None:
        self.notes.append(["warning", str(file), str(line), message])

    def declare(self, kind: str, name: str, places: list[Place], file: object, line: int) -> None:
        """Note a flat mode of any recall, as the Prolog reader would."""
        tree = [field for role, kind in places for field in [f"c1 {role}"] * bool(role) + [f"g{kind}"]]
        self.notes.append([kind, str(file), str(line), "*", f"c{len(places)} {name}", *tree])

    def locate(self, predicate: Predicate, file: object, line: int) -> None:
        self.notes.append(["origin", str(file), str(line), predicate.name, str(predicate.arity)])

    def noted(self, kind: str) -> list[Note]:
        return [note[1:] for note in self.notes if note[0] == kind]

    def problems(self) -> list[Diagnostic]:
        return [Diagnostic(file, int(line), message) for file, line, message in self.noted("warning")]

    def remember(self, name: str, key: str) -> None:
        digests = [cache.file_digest(file) for file in self.files]
        if any(found and Path(file).stat().st_ctime >= self.started for file, found in zip(self.files, digests)):  # noqa: B905
            return  # a file changed as we read it
        self.digest = cache.digest(key, digests)
        tables = [self.facts, *(part.facts for part in self.parts)]
        arrays: cache.Arrays = {"symbols": cache.lines_to_array(self.symbols.texts)}
        arrays |= {f"facts{n}.{m}": rows for n, facts in enumerate(tables) for m, rows in enumerate(facts.values())}
        for number, part in enumerate(self.parts):
            arrays |= {f"part{number}.{name}": column for name, column in part.examples.columns.items()}
        shape = self.parts[0].examples.shape
        cache.save(name, [self.digest, self.files, self.notes, [list(facts) for facts in tables], shape], arrays)

    @classmethod
    def recall(cls, name: str, key: str) -> "Reading | None":
        if not (entry := cache.load(name)):
            return None
        (digest, files, notes, *rest), arrays = entry
        if digest != cache.digest(key, [cache.file_digest(file) for file in files]):
            return None
        predicates, shape = msgspec.convert(rest, tuple[list[list[Predicate]], Compound])
        shared, *own = ({p: arrays[f"facts{n}.{m}"] for m, p in enumerate(some)} for n, some in enumerate(predicates))
        parts = []
        for number, facts in enumerate(own):
            prefix = f"part{number}."
            columns = {name.removeprefix(prefix): array for name, array in arrays.items() if name.startswith(prefix)}
            parts.append(Side(Examples(shape, **columns), facts))
        symbols = Symbols(cache.array_to_lines(arrays["symbols"]))
        return cls(files=files, digest=digest, notes=notes, symbols=symbols, facts=shared, parts=parts)
