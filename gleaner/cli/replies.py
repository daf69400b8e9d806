"""How every command answers: text or JSON on standard output, and warnings and errors on standard error."""

import functools
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, NoReturn

import click
import msgspec

from gleaner.cli.signals import INTERRUPTED
from gleaner.errors import InputError

BAD_INPUT = 2  # the exit status that click gives for bad usage
OUT_OF_TIME = 124  # the exit status of the command `timeout`


@dataclass
class Reply:
    """The answer as JSON and as text. Either may be a function, so that only the form that is asked for is made."""

    data: dict[str, Any] | Callable[[], dict[str, Any]]
    text: str | Callable[[], str]
    status: int = 0


CommandFunction = Callable[..., Reply]


def command(function: CommandFunction) -> click.Command:
    """Make a command that has the option --json, prints its reply, and turns bad input into a message."""

    @functools.wraps(function)
    def run(as_json: bool, **arguments: Any) -> None:
        try:
            reply = function(**arguments)
            _print_reply(reply, as_json)
        except BrokenPipeError:
            raise  # click ends quietly
        except InputError as error:
            _fail(error.message)
        except OSError as error:
            _fail(f"{error.filename}: {error.strerror}." if error.filename else str(error))
        except RecursionError:
            _fail("the nesting of a clause or a mode is too deep. Write it with fewer levels.")
        except KeyboardInterrupt:
            click.echo("Interrupted.", err=True)
            sys.exit(INTERRUPTED)
        sys.exit(reply.status)

    made = click.command()(run)
    made.params.append(click.Option(["--json", "as_json"], is_flag=True, help="Print the result as one JSON object."))
    return made


def _print_reply(reply: Reply, as_json: bool) -> None:
    form = reply.data if as_json else reply.text
    content = form() if callable(form) else form
    click.echo(msgspec.json.encode(content).decode() if as_json else content)


def _fail(message: str) -> NoReturn:
    click.echo(f"error: {message}", err=True)
    sys.exit(BAD_INPUT)


def warn(messages: Iterable[object]) -> None:
    for message in messages:
        click.echo(f"warning: {message}", err=True)


def paragraphs(*texts: str) -> str:
    """The texts that are not empty, with a blank line between them."""
    return "\n\n".join(text for text in texts if text)
