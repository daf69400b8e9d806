"""Cuts up the text of languages that look like Prolog and are not: BoostSRL's files, and Popper's bias."""

import re
from collections.abc import Iterable, Iterator

QUOTED = r""""(?:[^"\\\n]|\\.)*"|(?<!\w)'(?:[^'\\\n]|\\.)*'"""
_PIECES = re.compile(rf"""{QUOTED}|[^,()\[\]{{}}"']+|.""", re.DOTALL)
_NESTED = re.compile(r"""[(\[{"']""")


def statements(lines: Iterable[tuple[int, str]], comments: str, one_line: str = r"(?!)") -> Iterator[tuple[int, str]]:
    """Each statement without its full stop, and its line. One that starts with `one_line` may end without a stop."""
    text = "".join(line for _, line in lines)
    text = re.sub(
        f"({QUOTED})|{comments}", lambda found: found[1] or "\n" * found[0].count("\n"), text, flags=re.DOTALL
    )
    inside = rf"""{QUOTED}|\.\.|\.(?=\w)(?<!\)\.)|["']"""
    pattern = rf"""\s*+((?:{one_line})(?:[^.\n"']++|{inside})*+|(?:[^."']++|{inside})*+)\.?"""
    line, start = 1, 0
    for found in re.finditer(pattern, text):
        line, start = line + text.count("\n", start, found.start(1)), found.start(1)
        if found[1]:
            yield line, found[1].rstrip()


def arguments(text: str) -> list[str]:
    """The parts between the commas that are outside brackets and quotes. A last comma adds none."""
    if _NESTED.search(text):
        parts, depth = [""], 0
        for piece in _PIECES.findall(text):
            depth += (piece in ("(", "[", "{")) - (piece in (")", "]", "}"))
            if piece == "," and not depth:
                parts.append("")
            else:
                parts[-1] += piece
    else:
        parts = text.split(",")
    parts = [part.strip() for part in parts]
    return parts if parts[-1] else parts[:-1]
