"""Whether a text is exactly one Prolog term, so that it stays one term wherever it is written.

Only the spellings that Prolog itself writes are admitted. Anything that could end a term early or hide the rest of a
line is not: a full stop, a comment, a line break, a character code such as 0'a, or an unmatched bracket or quote.
"""

import re

_ESCAPE = r"""\\(?:x[0-9a-fA-F]+\\|[0-7]+\\|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|[abefnrstv\\'"`])"""
_LETTER = r"(?:\w|[^\s\x00-\x9f])"
_TOKEN = re.compile(
    rf"""
      (?P<quoted>  (?<!\d) '(?:[^'\\\x00-\x1f]|''|{_ESCAPE})*+' )
    | (?P<string>  "(?:[^"\\\x00-\x1f]|""|{_ESCAPE})*+" )
    | (?P<number>  [0-9]\w*+ (?:\.[0-9]\w*+)? )
    | (?P<word>    {_LETTER}++ )
    | (?P<symbol>  (?!/\*) [-+*/\\^<>=~:.?@\#&$]++ | [!;] )
    | (?P<opening> [(\[] | \{{(?!\|) )
    | (?P<closing> [)\]}}] )
    | (?P<comma>   [,|] )
    | (?P<space>   [ ] )
    | (?P<other>   . )
    """,
    re.VERBOSE | re.DOTALL,
)
_PLAIN = re.compile(r"[a-z][a-zA-Z0-9_]*|-?[0-9]+")
_CLOSING = {"(": ")", "[": "]", "{": "}"}


def is_atom(text: str) -> bool:
    if text in ("[]", "{}"):
        return True
    token = _TOKEN.fullmatch(text)
    return token is not None and token.lastgroup in ("quoted", "word", "symbol") and is_constant(text)


def is_constant(text: str) -> bool:
    """Whether it is one ground term that can stand as an argument."""
    return bool(_PLAIN.fullmatch(text)) or _is_one_term(text, ground=True)


def is_rule(text: str) -> bool:
    """Whether it is one term, which may hold variables, and lacks its full stop."""
    # No text can close both kinds of bracket early, as `a), (b` would close the first.
    return _is_one_term(f"({text})", ground=False) and _is_one_term(f"[{text}]", ground=False)


def _is_one_term(text: str, ground: bool) -> bool:
    expected_brackets: list[str] = []  # The closing brackets that are still to come, innermost last.
    for token in _TOKEN.finditer(text):
        kind, spelling = token.lastgroup, token[0]
        if kind == "opening":
            expected_brackets.append(_CLOSING[spelling])
        elif kind == "closing":
            if not expected_brackets or expected_brackets.pop() != spelling:
                return False
        elif kind == "comma":
            if not expected_brackets:  # Outside brackets, it would begin another term.
                return False
        elif kind == "other" or spelling == ".":
            return False
        elif kind == "word" and ground and _is_variable(spelling):
            return False
    return bool(text.strip()) and not expected_brackets


def _is_variable(word: str) -> bool:
    return word[0] == "_" or word[0].isupper()
