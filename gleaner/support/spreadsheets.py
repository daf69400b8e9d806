"""A spreadsheet runs a cell that begins like a formula, so users' text is disarmed before it goes into a CSV file."""

import re

_FORMULA = re.compile(r"\s*[=+@-]")
_SIGNED_NUMBER = re.compile(r"[-+][\d.,]*\d([eE][-+]?\d+)?")


def safe_cell(text: str) -> str:
    """The text, after an apostrophe if it begins like a formula. A negative number stays a number."""
    text = re.sub(r"\r\n?", "\n", text)  # Python's CSV writer would leave a lone \r unquoted, where it ends the row
    if _FORMULA.match(text) and not _SIGNED_NUMBER.fullmatch(text):
        return f"'{text}"
    return text


def safe_fact(fact: str) -> str:
    """The same fact for Prolog, with quotes around a predicate's name such as `-` or `=>`."""
    if not _FORMULA.match(fact):
        return fact
    name, bracket, arguments = fact.partition("(")
    escaped = name.replace("\\", "\\\\")
    return f"'{escaped}'{bracket}{arguments}"
