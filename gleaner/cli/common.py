"""What all commands share: their output, their errors, and the options that open a task."""

import functools
import os
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
import msgspec

from gleaner.api.runtime import CACHE_MEGABYTES, Warn, all_cores
from gleaner.cli.signals import INTERRUPTED
from gleaner.errors import InputError

if TYPE_CHECKING:
    from gleaner.api.dataset import Dataset
    from gleaner.models.model import Model

PATH = click.Path(path_type=Path, readable=False)
SHARE = click.FloatRange(0, 1)
OUT_OF_TIME = 124  # as the timeout command exits


@dataclass
class Reply:
    """Either form may be a function, so that only the one that is asked for is made."""

    data: dict[str, Any] | Callable[[], dict[str, Any]]
    text: str | Callable[[], str]
    status: int = 0


def command(function: Callable[..., Reply]) -> click.Command:
    """A command that prints its reply as text or JSON, and turns bad input into a message."""

    @functools.wraps(function)
    def run(as_json: bool, **arguments: Any) -> None:
        try:
            reply = function(**arguments)
            form = reply.data if as_json else reply.text
            content = form() if callable(form) else form
            click.echo(msgspec.json.encode(content).decode() if as_json else content)
        except BrokenPipeError:
            raise
        except (InputError, OSError) as error:
            named = isinstance(error, OSError) and error.filename
            click.echo(f"error: {f'{named}: {error.strerror}.' if named else error}", err=True)  # type: ignore[union-attr]
            sys.exit(2)
        except RecursionError:
            click.echo("error: the nesting of a clause or a mode is too deep. Write it with fewer levels.", err=True)
            sys.exit(2)
        except KeyboardInterrupt:
            click.echo("Interrupted.", err=True)
            sys.exit(INTERRUPTED)
        sys.exit(reply.status)

    made = click.command()(run)
    made.params.append(click.Option(["--json", "as_json"], is_flag=True, help="Print one JSON object."))
    return made


def warn(messages: Iterable[object]) -> None:
    for message in messages:
        click.echo(f"warning: {message}", err=True)


def check_empty(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder}: this is there already. Name a new folder.")


def check_output(path: Path, folder: bool = False) -> None:
    """Refuse now what could not be written after a long run."""
    if path.exists() and path.is_dir() != folder:
        raise InputError(
            f"{path}: this is {'not ' * folder}a folder. Name a {'folder' if folder else 'file'} to write."
        )
    nearest = next(place for place in (path, *path.absolute().parents) if place.exists())
    if (nearest != path and not nearest.is_dir()) or not os.access(nearest, os.W_OK):
        raise InputError(f"{path}: this cannot be written, because of {nearest}. Choose another place.")


def check_not_input(output: Path | None, inputs: Iterable[str | Path | None]) -> None:
    """An earlier ranking or trace among a task's tables is no input: the reader passes it over."""
    if output and output.is_file() and any(Path(file).exists() and output.samefile(file) for file in inputs if file):
        with output.open("rb") as content:
            if not content.read(20).startswith((b"example,score,", b"seed,clause,")):
                raise InputError(f"{output}: this is one of the inputs. Name another file to write.")


@dataclass
class Source:
    """A task, as the command line names it."""

    path: Path
    target: str | None
    settings: tuple[str, ...]
    trust: bool
    jobs: int
    cache_memory: int
    outside: tuple[Path, ...] = ()
    unlabelled: Path | None = None

    def load(self, labelled: bool = True, model: "Model | None" = None, warn: Warn = warn) -> "Dataset":
        """With a model, the target is by default the model's."""
        from gleaner.api.loading import load_task

        if malformed := [setting for setting in self.settings if "=" not in setting]:
            raise InputError(f"--set {malformed[0]}: write it as NAME=VALUE.")
        return load_task(
            self.path,
            self.target,
            settings={name.strip(): value.strip() for name, _, value in (s.partition("=") for s in self.settings)},
            trust=self.trust,
            labelled=labelled,
            model=model,
            outside=self.outside,
            unlabelled=self.unlabelled,
            jobs=self.jobs,
            cache_memory=self.cache_memory,
            warn=warn,
        )


def with_task(function: Callable[..., Reply]) -> Callable[..., Reply]:
    """Adds the TASK argument and its options, and passes them on as `source`."""

    @click.argument("task", type=PATH)
    @click.option("--target", help="The predicate, relation or table to learn, where the task has several.")
    @click.option("--set", "settings", multiple=True, metavar="NAME=VALUE", help="Override a setting of the task.")
    @click.option("--trust", is_flag=True, help="Let the task's rules use the shell, files and the network.")
    @click.option("--jobs", type=click.IntRange(1, 1024), default=all_cores, help="Threads.  [default: all cores]")
    @click.option(
        "--cache-memory",
        type=click.IntRange(0),
        default=CACHE_MEGABYTES,
        show_default=True,
        metavar="MB",
        help="Memory for cached coverage, over all threads.",
    )
    @click.option("--outside", type=PATH, multiple=True, metavar="CSV", help="Another system's scores, for a stack.")
    @functools.wraps(function)
    def run(
        task: Path,
        target: str | None,
        settings: tuple[str, ...],
        trust: bool,
        jobs: int,
        cache_memory: int,
        outside: tuple[Path, ...],
        **rest: Any,
    ) -> Reply:
        return function(source=Source(task, target, settings, trust, jobs, cache_memory, outside), **rest)

    return run
