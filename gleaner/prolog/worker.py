"""A SWI-Prolog process that can be killed. It takes a request per line, and replies with messages: see replies.py."""

import os
import selectors
import shutil
import subprocess
import sys
import tempfile
import weakref
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from gleaner.errors import InputError
from gleaner.prolog.replies import Reply, RequestFailed, decode
from gleaner.prolog.watch import INTERVAL, LimitError, Watch
from gleaner.task.settings import Settings

_HERE = Path(__file__).parent
_HOW_TO_INSTALL = """Gleaner needs SWI-Prolog, and there is no swipl on the PATH. Install it with one of:
  sudo apt install swi-prolog-nox      (Debian, Ubuntu)
  brew install swi-prolog              (macOS)
  conda install -c conda-forge swi-prolog"""


class WorkerDiedError(InputError):
    """The process ended before it had replied."""


class Walls(NamedTuple):
    """The two walls of the sandbox. Neither depends on the other."""

    checked: bool  # sandbox.pl admits only pure goals
    confined: bool  # the operating system denies the rest: see host.py


SANDBOX = Walls(checked=True, confined=True)
_NO_WALLS = Walls(checked=False, confined=False)
_READ_SIZE = 1 << 20  # bytes; more than a pipe holds, so one read takes all that is waiting
_MESSAGE_START = "\1"
_PROGRESS = b"\2"  # stands anywhere in a reply, and says that a call has ended: see limits.pl


class Worker:
    def __init__(self, trusted: bool, settings: Settings | None = None) -> None:
        settings = settings or Settings()
        walls = _NO_WALLS if trusted else SANDBOX
        their_requests, requests = os.pipe()
        replies, their_replies = os.pipe()
        self._requests = open(requests, "w", encoding="utf-8", newline="\n")  # noqa: PTH123
        self._replies = open(replies, "rb", buffering=0)  # noqa: PTH123
        self._log = tempfile.TemporaryFile()
        self._process = subprocess.Popen(
            [sys.executable, "-P", str(_HERE / "host.py")],
            env=_environment(walls, their_requests, their_replies),
            pass_fds=(their_requests, their_replies),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=self._log,
            start_new_session=True,  # Ctrl-C is ours to handle
        )
        os.close(their_requests)
        os.close(their_replies)
        self.kill = weakref.finalize(self, _kill, self._process)
        self.watch = Watch(self._process.pid, settings)
        self._incoming = selectors.PollSelector()
        self._incoming.register(self._replies, selectors.EVENT_READ)
        for name in ("megabytes", "nesting", "memory"):
            self.tell(f"set_limit({name},{getattr(settings, name)})")

    def __enter__(self) -> Worker:
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()

    def tell(self, request: str, payload: Iterable[str] = ()) -> None:
        """Send a request that has no result, and wait until it is done."""
        list(self.ask(request, payload))

    def ask(self, request: str, payload: Iterable[str] = ()) -> Iterator[Reply]:
        """Send a request, and then any text that it reads. The caller must take the whole reply."""
        try:
            self._requests.write(request + "\n")
            self.watch.allow_for_text(sum(map(self._requests.write, payload)))
            self._requests.flush()
        except BrokenPipeError:
            raise self._death() from None
        failure = None
        for reply in self._messages():
            if isinstance(reply, RequestFailed):
                failure = InputError(reply.message)
            else:
                yield reply
        if failure:
            raise failure

    def _messages(self) -> Iterator[Reply]:
        """The messages up to the end of a reply. A block that spans several reads comes as several messages."""
        header = ""
        for lines in self._whole_lines():
            rest_of_block, *messages = lines.split(_MESSAGE_START)
            if rest_of_block:
                yield decode(header, rest_of_block)
            for message in messages:
                header, _, block = message.partition("\n")
                if header == "end":
                    return
                yield decode(header, block)

    def _whole_lines(self) -> Iterator[str]:
        self.watch.begin_request()
        pending: list[bytes] = []
        while True:
            whole, newline, rest = self._read().replace(_PROGRESS, b"").rpartition(b"\n")
            if newline:
                yield b"".join([*pending, whole, newline]).decode()
                pending = []
            pending.append(rest)

    def _read(self) -> bytes:
        try:
            self.watch.check()
            while not self._incoming.select(INTERVAL):
                self.watch.check()
        except LimitError:
            self.kill()
            raise
        if not (chunk := self._replies.read(_READ_SIZE)):
            raise self._death()
        self.watch.note_progress()
        return chunk

    def _death(self) -> WorkerDiedError:
        status = self._process.wait()
        self._log.seek(0)
        last_line = self._log.read().decode(errors="replace").strip().rpartition("\n")[2]
        return WorkerDiedError(f"SWI-Prolog stopped with status {status}. {last_line}".strip())


def _environment(walls: Walls, requests: int, replies: int) -> dict[str, str]:
    return os.environ | {
        "PATH": _path_with_swipl(),
        "LC_ALL": "en_US.UTF-8" if sys.platform == "darwin" else "C.UTF-8",
        "GLEANER_SERVER": str(_HERE / "server.pl"),
        "GLEANER_REQUESTS": f"/dev/fd/{requests}",
        "GLEANER_REPLIES": f"/dev/fd/{replies}",
        "GLEANER_CHECKED": str(walls.checked).lower(),
        "GLEANER_CONFINED": str(walls.confined).lower(),
    }


def _kill(process: subprocess.Popen[bytes]) -> None:
    process.kill()
    process.wait()


def _path_with_swipl() -> str:
    path = os.pathsep.join([os.environ.get("PATH", os.defpath), str(Path(sys.executable).parent)])
    if not shutil.which("swipl", path=path):
        raise InputError(_HOW_TO_INSTALL)
    return path
