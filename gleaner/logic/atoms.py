"""Words as Prolog atoms, and back."""

import re

_needs_no_quotes = re.compile(r"[a-z][a-zA-Z0-9_]*").fullmatch
_NEEDS_ESCAPE = re.compile(r"[\\'\x00-\x1f\x7f-\x9f\u2028\u2029\ufeff\ufffd]")
_ESCAPE = re.compile(
    r"""
    \\ (?: x (?P<hex>[0-9a-fA-F]+) \\
         | u (?P<hex4>[0-9a-fA-F]{4})
         | U (?P<hex8>[0-9a-fA-F]{8})
         | (?P<octal>[0-7]+) \\
         | (?P<letter>.) )
    """,
    re.VERBOSE,
)
_ESCAPED_LETTERS = dict(zip("abefnrstv", "\a\b\x1b\f\n\r \t\v", strict=True))
_is_not_an_atom = re.compile(r'-?\d|"|\[\]$').match


def atom(text: str) -> str:
    """The atom with this text, quoted if it needs to be. Prolog may spell the same atom in another way."""
    return text if _needs_no_quotes(text) else quote(text)


def quote(text: str) -> str:
    return f"'{_NEEDS_ESCAPE.sub(_escaped, text)}'"


def bare(term: str) -> str:
    """An atom without its quotes, for matching and for showing."""
    if not term.startswith("'"):
        return term
    return text_of(term) or ""


def _escaped(found: re.Match[str]) -> str:
    character = found[0]
    if character in "\\'":
        return f"\\{character}"
    return f"\\x{ord(character):X}\\"


def text_of(term: str) -> str | None:
    """The text of an atom as Prolog wrote it, or None for a number or a string."""
    if term[0] == term[-1] == "'":
        return _ESCAPE.sub(_unescaped, term[1:-1])
    return None if _is_not_an_atom(term) else term


def _unescaped(found: re.Match[str]) -> str:
    hexadecimal = found["hex"] or found["hex4"] or found["hex8"]
    if hexadecimal:
        return chr(int(hexadecimal, 16))
    if found["octal"]:
        return chr(int(found["octal"], 8))
    return _ESCAPED_LETTERS.get(found["letter"], found["letter"])
