"""Files that SWI-Prolog reads for us: background, and examples."""

import signal
from dataclasses import dataclass, field
from importlib import resources
from pathlib import Path

import numpy as np

from gleaner.errors import Diagnostic, InputError
from gleaner.formats.example_files import ExampleFile, read_example_file
from gleaner.formats.reading import Reading
from gleaner.formats.request import Request
from gleaner.logic.atoms import quote
from gleaner.logic.symbols import Ids
from gleaner.logic.terms import Compound, Predicate, write
from gleaner.prolog import replies
from gleaner.prolog.watch import LimitError
from gleaner.prolog.worker import Worker, WorkerDiedError
from gleaner.task.rules import Rule

LIBRARY = Path(str(resources.files("gleaner.background")))


@dataclass
class _Pending:
    """What a background file has given so far. It is dropped if SWI-Prolog starts the file again."""

    blocks: dict[Predicate, list[Ids]] = field(default_factory=dict)
    fact_counts: dict[Predicate, int] = field(default_factory=dict)
    rules: list[tuple[Predicate, Rule]] = field(default_factory=list)
    others: list[replies.Reply] = field(default_factory=list)


class PrologFiles:
    """Adds what files hold to a reading. Use it in a `with` statement, which stops SWI-Prolog at the end."""

    def __init__(self, reading: Reading, request: Request) -> None:
        self.example_settings: list[replies.ExampleSetting] = []
        self.example_sections: list[replies.ExampleSection] = []
        self._reading = reading
        self._worker = Worker(request.trusted, request.limits)
        self._running = "the task"  # the place of the latest directive or expansion

    def __enter__(self) -> PrologFiles:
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
        """Read a file of facts, rules and declarations, and the files that it loads."""
        pending = _Pending()
        for reply in self._worker.ask(f"read_background({quote(str(path))},{quote(str(LIBRARY))})"):
            match reply:
                case replies.FactRows():
                    self._collect_facts(reply, pending)
                case replies.RuleText():
                    self._collect_rule(reply, pending)
                case replies.Running(file, line):
                    self._running = f"{file}:{line}"
                case replies.FileWanted(file):
                    self._reading.file_number(file)
                    self._allow_memory_for(Path(file))
                case replies.Restart():
                    pending = _Pending()
                    self._reading.ran_directives = True
                case _:
                    pending.others.append(reply)
        self._add_facts(pending)
        self._reading.rules += pending.rules
        for reply in pending.others:
            self._add(reply)

    def examples(self, path: Path, shape: Compound, which: str = "all") -> ExampleFile | None:
        """None if there is no such file. `which` selects among its terms: see each_example/3 in examples.pl."""
        self._reading.file_number(path)
        if not path.exists():
            return None
        self._allow_memory_for(path)
        found = self._worker.ask(f"read_examples({quote(str(path))},{write(shape)},{which})")
        return read_example_file(path, found, shape, self._reading)

    def first_predicate(self, path: Path, which: str) -> Predicate | None:
        """The predicate of a file's first example, if there is one."""
        if not path.exists():
            return None
        found = list(self._worker.ask(f"first_predicate({quote(str(path))},{which})"))
        return next((reply.predicate for reply in found if isinstance(reply, replies.NamedPredicate)), None)

    def _allow_memory_for(self, path: Path) -> None:
        if path.is_file():
            self._worker.watch.allow_for_text(path.stat().st_size)

    def _collect_facts(self, reply: replies.FactRows, pending: _Pending) -> None:
        predicate = reply.predicate
        values = self._reading.symbols.numbers(reply.cells)
        pending.blocks.setdefault(predicate, []).append(values)
        pending.fact_counts[predicate] = pending.fact_counts.get(predicate, 0) + len(values) // max(predicate.arity, 1)

    def _collect_rule(self, reply: replies.RuleText, pending: _Pending) -> None:
        predicate = reply.predicate
        facts_before = len(self._reading.facts.get(predicate, ())) + pending.fact_counts.get(predicate, 0)
        pending.rules.append((predicate, Rule(reply.text, reply.clause, facts_before, reply.file, reply.line)))

    def _add_facts(self, pending: _Pending) -> None:
        facts = self._reading.facts
        for predicate, count in pending.fact_counts.items():
            rows = np.concatenate(pending.blocks.pop(predicate)).reshape(count, predicate.arity)
            if predicate in facts:
                rows = np.concatenate([facts[predicate], rows])
            facts[predicate] = rows

    def _add(self, reply: replies.Reply) -> None:
        reading = self._reading
        match reply:
            case replies.ModeDeclaration("modeh", mode):
                reading.modes.heads.append(mode)
            case replies.ModeDeclaration("modeb", mode):
                reading.modes.bodies.append(mode)
            case replies.ModeDeclaration("mode", mode):
                reading.modes.heads.append(mode)
                reading.modes.bodies.append(mode)
                reading.modes.in_both.append(mode)
            case replies.Determination():
                reading.determinations.append(reply)
            case replies.LazyDeclaration("lazy_evaluate", predicate):
                reading.bias.lazy.append(predicate)
            case replies.LazyDeclaration("positive_only", predicate):
                reading.bias.positive_only.append(predicate)
            case replies.Setting():
                reading.settings.append(reply)
            case replies.Declaration(text):
                reading.declarations.append(text)
            case replies.FirstFact():
                reading.first_facts.append(reply)
            case replies.ExampleSetting():
                self.example_settings.append(reply)
            case replies.ExampleSection():
                self.example_sections.append(reply)
            case Diagnostic():
                reading.diagnostics.append(reply)
