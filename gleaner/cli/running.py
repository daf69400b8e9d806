"""What `learn` and `cv` add to a run: a time limit on loading, Ctrl-C, and the words for a stop and for the cost."""

import logging
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any

import click

from gleaner.api.plan import Plan
from gleaner.api.progress import Progress
from gleaner.api.running import LearningRun, announce_compiling, load_kernels, open_run
from gleaner.cli.replies import OUT_OF_TIME, Reply
from gleaner.cli.signals import INTERRUPTED, raising_after, stopping_on_interrupt
from gleaner.cli.task_options import TaskSource
from gleaner.support.stopping import Stop, StoppedError
from gleaner.support.wording import counted


@contextmanager
def running(source: TaskSource, plan: Plan, unlabelled: Path | None) -> Iterator[tuple[LearningRun, float]]:
    """Load a task, and yield the run with the seconds that loading took.

    Ctrl-C or the time limit ends the loading at once. Later, they ask the search to hand in what it has.
    """
    started = time.monotonic()
    if plan.scheduler:
        logging.disable()  # Dask logs a traceback for each call to a scheduler that has gone, and we say so ourselves
    with ExitStack() as stack:
        with raising_after(plan.stop.seconds_left, StoppedError):
            announce_compiling(Progress(visible=True))
            kernels = ThreadPoolExecutor(1).submit(load_kernels, plan)  # they load while the task is read
            data = stack.enter_context(closing(source.load(unlabelled=unlabelled)))
            run = stack.enter_context(open_run(data, plan))
            kernels.result()
        stack.enter_context(stopping_on_interrupt(plan.stop))
        yield run, time.monotonic() - started


def stopped_reply(stop: Stop, data: dict[str, Any], before_what: str) -> Reply:
    """A run that has no result fails, so that a script does not go on with the files of an earlier run."""
    if stop.interrupted:
        cause, status = "Interrupted", INTERRUPTED
    else:
        cause, status = "The time limit came", OUT_OF_TIME
    click.echo(f"{cause} before {before_what}.", err=True)
    return Reply(data | {"partial": True}, "Nothing was written.", status)


def describe_cost(cost: dict[str, Any]) -> str:
    scored, seconds = cost["clauses_scored"], cost["search_seconds"]
    text = f"Scored {counted(scored, 'clause')} in {seconds:.1f} s ({scored / max(seconds, 1e-6):,.0f} per second)"
    if cost["clauses_resumed"]:
        text += f", after {cost['clauses_resumed']:,} in the run that this one resumed"
    if cost["partial"]:
        return f"{text}. The search was cut short: --resume goes on with it."
    return f"{text}."
