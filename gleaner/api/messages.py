"""Rewords messages for Python callers.

Every message in the package is written for the command line, as in "Raise it with --set steps=N". This is the one
place that turns such flags into Python's parameters: "Raise it with settings={"steps": N}".
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from gleaner.errors import InputError
from gleaner.learners.options import METHODS, offered

# Only known flags are reworded, so that a file name or a cell that looks like a flag stays as the user wrote it.
_SWITCHES = {"conllu", "entities", "prolog", "reliability", "resume", "roc", "sql", "trust"}
_WITH_VALUE = {
    "branch", "cache_memory", "dialect",
    "examples", "folds", "format", "ignore", "jobs", "label", "method", "name", "ontology",
    "outside", "output", "pipeline", "positives", "precision", "recall", "relation", "scheduler", "schema", "target",
    "time", "top", "unlabelled", "without",
}  # fmt: skip
_METHOD_OPTIONS = {option.name for options in METHODS.values() for option in offered(options)}

_NUMBER_OR_PLACEHOLDER = r"\d+(?:\.\d+)?\b|[A-Z]+\b"
_FLAG_OR_QUOTATION = re.compile(
    rf"""
    (?<!\w) (?: '[^'\n]*' | "[^"\n]*" | `[^`\n]*` )
    | (?<![^\s(]) --set [ ] (?P<setting>\w+) = (?P<setting_value> {_NUMBER_OR_PLACEHOLDER} | \w+ )
    | (?<![^\s(]) --(?P<flag> [a-z]+ (?:-[a-z]+)* ) (?![\w/-]|\.\w) (?: [ ] (?P<value> {_NUMBER_OR_PLACEHOLDER} ) )?
    """,
    re.VERBOSE,
)


def for_python(message: str) -> str:
    """The message with Python's parameters in place of flags. Text in quotes or backticks is left alone."""
    return _FLAG_OR_QUOTATION.sub(_reworded, message)


def _reworded(found: re.Match[str]) -> str:
    if found["setting"]:
        value = found["setting_value"]
        if not re.fullmatch(_NUMBER_OR_PLACEHOLDER, value):
            value = f'"{value}"'
        return f'settings={{"{found["setting"]}": {value}}}'
    if not found["flag"]:
        return found[0]
    name = found["flag"].replace("-", "_")
    if name == "set":
        return found[0].replace("--set", "`settings`")
    if name in _SWITCHES:
        return found[0].replace(f"--{found['flag']}", f"{name}=True")
    if name not in _WITH_VALUE | _METHOD_OPTIONS:
        return found[0]
    if found["value"]:
        return f"{name}={found['value']}"
    return f"`{name}`"


@contextmanager
def python_errors() -> Iterator[None]:
    """Rewords an InputError that passes through. The commands print its `message`, which keeps the flags."""
    try:
        yield
    except InputError as error:
        error.args = (for_python(error.message),)
        raise
