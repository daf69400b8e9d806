"""A SWI-Prolog process that can be killed. It takes a request per line, and replies in records: see wire.pl."""

import os
import shutil
import subprocess
import sys
import tempfile
import weakref
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from gleaner.errors import InputError
from gleaner.logic.clauses import Clause
from gleaner.logic.terms import Compound, Term
from gleaner.settings import Settings

_HERE = Path(__file__).parent
_HOW_TO_INSTALL = """Gleaner needs SWI-Prolog, and there is no swipl on the PATH. Install it with one of:
  sudo apt install swi-prolog-nox      (Debian, Ubuntu)
  brew install swi-prolog              (macOS)
  conda install -c conda-forge swi-prolog"""


class Record(NamedTuple):
    """A long block of lines arrives as several records with the same kind and fields."""

    kind: str
    fields: list[str]
    block: str

    def cells(self) -> list[str]:
        return self.block.replace("\n", "\t").split("\t")[:-1]


class WorkerDiedError(InputError):
    pass


class Worker:
    def __init__(self, trusted: bool) -> None:
        their_requests, requests = os.pipe()
        replies, their_replies = os.pipe()
        self._requests = open(requests, "w", encoding="utf-8", newline="\n")  # noqa: PTH123
        self._replies = open(replies, "rb", buffering=0)  # noqa: PTH123
        self._log = tempfile.TemporaryFile()
        environment = os.environ | {
            "PATH": _path_with_swipl(),
            "LC_ALL": "en_US.UTF-8" if sys.platform == "darwin" else "C.UTF-8",
            "GLEANER_SERVER": str(_HERE / "server.pl"),
            "GLEANER_REQUESTS": f"/dev/fd/{their_requests}",
            "GLEANER_REPLIES": f"/dev/fd/{their_replies}",
            "GLEANER_TRUSTED": str(trusted).lower(),
        }
        self._process = subprocess.Popen(
            [sys.executable, "-P", str(_HERE / "host.py")],
            env=environment,
            pass_fds=(their_requests, their_replies),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=self._log,
            start_new_session=True,  # Ctrl-C is ours to handle
        )
        os.close(their_requests)
        os.close(their_replies)
        self.kill = weakref.finalize(self, _kill, self._process)

    def __enter__(self) -> "Worker":
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()

    def limit(self, settings: Settings) -> "Worker":
        """Tell it what files to refuse."""
        for name in ("megabytes", "nesting"):
            list(self.ask(f"limit(gleaner_{name},{getattr(settings, name)})"))
        return self

    def ask(self, request: str, payload: Iterable[str] = ()) -> Iterator[Record]:
        """Send a request, and then any text that it reads. The caller must take the whole reply."""
        if "\n" in request:  # the rest would be another request, which the sandbox has not seen
            raise InputError("a clause holds a line break outside quotes. Copy or learn its model again.")
        try:
            self._requests.write(request + "\n")
            self._requests.writelines(payload)
            self._requests.flush()
        except BrokenPipeError:
            raise self._death() from None
        failure = None
        for record in self._records():
            if record.kind == "error":
                failure = InputError(record.fields[0])
            else:
                yield record
        if failure:
            raise failure

    def _records(self) -> Iterator[Record]:
        header, pending = [""], b""
        while chunk := self._replies.read(1 << 20):
            whole, newline, rest = chunk.rpartition(b"\n")
            if not newline:
                pending += rest
                continue
            continued, *records = (pending + whole + newline).decode().split("\1")
            pending = rest
            if continued:
                yield Record(header[0], header[1:], continued)
            for record in records:
                line, _, block = record.partition("\n")
                header = line.split("\t")
                if header[0] == "end":
                    return
                yield Record(header[0], header[1:], block)
        raise self._death()

    def _death(self) -> WorkerDiedError:
        status = self._process.wait()
        self._log.seek(0)
        last_words = self._log.read().decode(errors="replace").strip().rpartition("\n")[2]
        return WorkerDiedError(f"SWI-Prolog stopped with status {status}. {last_words}".strip())


def parse_goals(fields: list[str]) -> list[Compound]:
    """Read goals that wire.pl wrote in prefix order."""
    rest = iter(fields)
    return [goal for field in rest if isinstance(goal := _parse_term(field, rest), Compound)]


def parse_clause(fields: list[str]) -> Clause:
    head, *body = parse_goals(fields)
    return Clause(head, tuple(body))


def _parse_term(field: str, rest: Iterator[str]) -> Term:
    if field[0] == "v":
        return int(field[1:])
    if field[0] == "g":
        return field[1:]
    arity, _, name = field[1:].partition(" ")
    return Compound(name, tuple(_parse_term(next(rest), rest) for _ in range(int(arity))))


def _kill(process: subprocess.Popen[bytes]) -> None:
    process.kill()
    process.wait()


def _path_with_swipl() -> str:
    path = os.pathsep.join([os.environ.get("PATH", os.defpath), str(Path(sys.executable).parent)])
    if not shutil.which("swipl", path=path):
        raise InputError(_HOW_TO_INSTALL)
    return path
