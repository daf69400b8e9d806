"""The URL of a database server. It may hold a password, so only the driver ever sees all of it."""

import os
import re
from pathlib import Path

from gleaner.errors import InputError

_MEANT_AS_URL = re.compile(r"[a-z][\w+:]+://|postgres(ql)?(\+\w+)?:/|(.* )?password *=", re.IGNORECASE)
# It is strict, since a driver takes the rest of a password with a bare @ or / for the host, and would print that.
_POSTGRES = re.compile(
    r"""
    postgres(?:ql)? (?:\+\w+)? ://
    (?P<rest>
        (?: [^@/?:]* (?: : [^@/]* )? @ )?
        (?P<place> (?: [\w.%,-] | \[[\w:.%]+\] | :\d+\b )* (?: / [^@/?]* )? )
        (?: \? \w+ = .* )?
    )
    """,
    re.VERBOSE,
)


class DatabaseUrl:
    """It prints as its host and database alone."""

    def __init__(self, text: str) -> None:
        found = _POSTGRES.fullmatch(text)
        if not found or _has_stray_at_sign(found):
            raise InputError(
                "a database's URL must have the form postgresql://USER:PASSWORD@HOST:PORT/NAME. "
                "In a password, write @ as %40, / as %2F, & as %26 and % as %25, or set PGPASSWORD instead."
            )
        self._shown = f"postgresql://{found['place']}"
        self.with_password = f"postgresql://{found['rest']}"

    def __repr__(self) -> str:
        return self._shown


def _has_stray_at_sign(url: re.Match[str]) -> bool:
    """The driver takes all before an @ for the user, unless a / comes first."""
    return "/" not in url["place"] and "@" in url.string[url.end("place") :]


def is_url(text: str) -> bool:
    return bool(_MEANT_AS_URL.match(text))


def path_or_url(given: str | os.PathLike[str] | DatabaseUrl) -> Path | DatabaseUrl:
    if isinstance(given, DatabaseUrl):
        return given
    return DatabaseUrl(os.fspath(given)) if is_url(os.fspath(given)) else Path(given)
