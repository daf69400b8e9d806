"""Words as Prolog atoms, and back."""

import re

_BARE = re.compile(r"[a-z][a-zA-Z0-9_]*").fullmatch
_SPECIAL = re.compile(r"[\\'\x00-\x1f\x7f-\x9f\u2028\u2029\ufeff\ufffd]")
_ESCAPE = re.compile(r"\\(?:x([0-9a-fA-F]+)\\|u([0-9a-fA-F]{4})|U([0-9a-fA-F]{8})|([0-7]+)\\|(.))")
_LETTERS = dict(zip("abefnrstv", "\a\b\x1b\f\n\r \t\v", strict=True))
_NOT_AN_ATOM = re.compile(r'-?\d|"|\[\]$').match


def atom(text: str) -> str:
    """Prolog reads this as the atom with that text. It may write the atom in another way."""
    return text if _BARE(text) else quote(text)


def quote(text: str) -> str:
    return f"'{_SPECIAL.sub(_escaped, text)}'"


def bare(term: str) -> str:
    """An atom without its quotes, for matching and for showing."""
    return (text_of(term) or "") if term.startswith("'") else term


def _escaped(found: re.Match[str]) -> str:
    return f"\\{found[0]}" if found[0] in "\\'" else f"\\x{ord(found[0]):X}\\"


def text_of(term: str) -> str | None:
    """The text of an atom as Prolog wrote it, or None for a number or a string."""
    if term[0] == term[-1] == "'":
        return _ESCAPE.sub(_unescaped, term[1:-1])
    return None if _NOT_AN_ATOM(term) else term


def _unescaped(found: re.Match[str]) -> str:
    if code := found[1] or found[2] or found[3]:
        return chr(int(code, 16))
    return chr(int(found[4], 8)) if found[4] else _LETTERS.get(found[5], found[5])
