"""Cuts up the text of languages that look like Prolog and are not: BoostSRL's files, and Popper's bias."""

import re
from collections.abc import Iterable, Iterator

# In double quotes, or in single ones. An apostrophe inside a word opens nothing.
QUOTED = r""""(?:[^"\\\n]|\\.)*"|(?<!\w)'(?:[^'\\\n]|\\.)*'"""
# What may hold a dot or a quote without ending a statement: quoted text, a range, the dot of 1.5 or a.b, a lone quote.
_NOT_A_STOP = rf"""{QUOTED}|\.\.|\.(?=\w)(?<!\)\.)|["']"""
_UP_TO_STOP = rf"""(?:[^."']++|{_NOT_A_STOP})*+"""
_UP_TO_STOP_OR_NEWLINE = rf"""(?:[^.\n"']++|{_NOT_A_STOP})*+"""
_NEVER = r"(?!)"
_TOKENS = re.compile(rf"""{QUOTED}|[^,()\[\]{{}}"']+|.""", re.DOTALL)
_BRACKET_OR_QUOTE = re.compile(r"""[(\[{"']""")


def statements(lines: Iterable[tuple[int, str]], comments: str, one_line: str = _NEVER) -> Iterator[tuple[int, str]]:
    """The line of each statement, and its text without the full stop.

    `comments` and `one_line` are regular expressions. A statement that starts with the second also ends with its line.
    """
    text = _without_comments("".join(line for _, line in lines), comments)
    line = 1
    counted_to = 0
    for found in re.finditer(rf"\s*+((?:{one_line}){_UP_TO_STOP_OR_NEWLINE}|{_UP_TO_STOP})\.?", text):
        line += text.count("\n", counted_to, found.start(1))
        counted_to = found.start(1)
        if found[1]:
            yield line, found[1].rstrip()


def _without_comments(text: str, comments: str) -> str:
    """A comment leaves its line breaks behind, so that lines keep their numbers. Quoted text holds no comments."""

    def replacement(found: re.Match[str]) -> str:
        return found["quoted"] or "\n" * found[0].count("\n")

    return re.sub(f"(?P<quoted>{QUOTED})|{comments}", replacement, text, flags=re.DOTALL)


def arguments(text: str) -> list[str]:
    """The pieces between the commas that are outside brackets and quotes. A last comma adds none."""
    pieces = _split_at_outer_commas(text) if _BRACKET_OR_QUOTE.search(text) else text.split(",")
    pieces = [piece.strip() for piece in pieces]
    if not pieces[-1]:
        pieces.pop()
    return pieces


def _split_at_outer_commas(text: str) -> list[str]:
    pieces = [""]
    depth = 0
    for token in _TOKENS.findall(text):
        if token in ("(", "[", "{"):
            depth += 1
        elif token in (")", "]", "}"):
            depth -= 1
        if token == "," and not depth:
            pieces.append("")
        else:
            pieces[-1] += token
    return pieces
