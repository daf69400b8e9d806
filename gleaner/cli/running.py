"""The surroundings of a long run: signals, the time limit, progress, the checkpoint and the cluster."""

import signal
import sys
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import click

from gleaner.checks.summary import assumptions
from gleaner.cli.common import Source, warn
from gleaner.cli.signals import interrupt, raising_after
from gleaner.engine.compiled import is_compiled
from gleaner.engine.engine import Engine
from gleaner.errors import InputError
from gleaner.search.warmup import warm_up
from gleaner.support.checkpoint import Checkpoint
from gleaner.support.stopping import Stop, StoppedError
from gleaner.workflow.execution import Execution, Pool, Threads

_TERMINAL_SECONDS, _LOG_SECONDS = 0.2, 10


@dataclass
class Progress:
    """One line on standard error, over `runs` models. It is redrawn on a terminal, and repeated in a log."""

    runs: int
    stop: Stop
    done: int = 0
    scored_before: int = 0

    def __post_init__(self) -> None:
        self._live = sys.stderr.isatty()
        self._started = self._drawn = time.monotonic()

    def __call__(self, scored: int, share: float) -> None:
        now = time.monotonic()
        if now - self._drawn < (_TERMINAL_SECONDS if self._live else _LOG_SECONDS):
            return
        self._drawn, elapsed = now, now - self._started
        scored, share = scored + self.scored_before, (self.done + min(share, 1)) / self.runs
        left = min(elapsed * (1 - share) / max(share, 1e-4), self.stop.seconds_left)
        clock = f"{left // 60:.0f}:{int(left % 60):02}"
        line = f"{share:4.0%}  {scored:,} clauses, {scored / elapsed:,.0f} per second, {clock} left"
        bar = "#" * round(24 * share)
        click.echo(f"\r\x1b[K[{bar:24}] {line}" if self._live else line, err=True, nl=not self._live)

    def warn(self, messages: Iterable[object]) -> None:
        self.say()
        warn(messages)

    def say(self, message: str = "") -> None:
        click.echo("\r\x1b[K" * self._live + message, err=True, nl=bool(message))


@dataclass
class Running:
    engine: Engine
    execution: Execution
    load_seconds: float


@contextmanager
def running(
    source: Source, stop: Stop, checkpoint: Checkpoint, scheduler: str | None, folds: int | None = None
) -> Iterator[Running]:
    """Load a task for learning. A stop ends the loading at once, and later asks the search to hand in what it has."""
    started = time.monotonic()
    with ExitStack() as stack:
        stack.callback(signal.signal, signal.SIGINT, signal.getsignal(signal.SIGINT))
        with raising_after(stop.seconds_left, StoppedError):
            if not is_compiled():
                click.echo("Compiling the engine. This happens once, and takes about a minute.", err=True)
            kernels = ThreadPoolExecutor(1).submit(warm_up)
            data = source.load()
            stack.callback(data.close)
            engine = data.engine_to_learn(folds)
            kernels.result()
            load_seconds = time.monotonic() - started
            for line in assumptions(engine.task):
                click.echo(line, err=True)
            pool = stack.enter_context(_cluster(scheduler, engine)) if scheduler else Threads(source.jobs)

        def ask_to_stop(*_: object) -> None:
            stop.interrupted = True
            signal.signal(signal.SIGINT, interrupt)  # a second Ctrl-C does not wait

        signal.signal(signal.SIGINT, ask_to_stop)
        yield Running(engine, Execution(pool, source.jobs, stop, checkpoint), load_seconds)


@contextmanager
def _cluster(address: str, engine: Engine) -> Iterator[Pool]:
    try:
        from gleaner.workflow.cluster import Cluster
    except ImportError:
        raise InputError("--scheduler needs Dask. Install Gleaner with its extra: pip install '.[cluster]'") from None
    try:
        cluster = Cluster(address, engine, warn)
    except (OSError, ValueError) as error:
        raise InputError(f"--scheduler {address}: no Dask scheduler answers there. {error}") from None
    try:
        yield cluster
    except CancelledError:
        raise InputError(f"--scheduler {address}: the scheduler has gone. Start it again, and pass --resume.") from None
    finally:
        cluster.close()


def checkpoint_at(path: Path, resume: bool) -> Checkpoint:
    checkpoint = Checkpoint(path, resume)
    if resume and not checkpoint.saved:
        click.echo(f"There is nothing to resume in {path}, so the run starts from the beginning.", err=True)
    return checkpoint
