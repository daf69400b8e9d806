"""Where tables can be read in two ways that give different models, Gleaner asks."""

from collections.abc import Sequence
from typing import NamedTuple

from gleaner.database.statements import SCHEMA_FILE
from gleaner.errors import InputError


class Question(NamedTuple):
    place: str  # a file, and perhaps a line
    doubt: str  # a sentence that names the readings
    answers: list[str]  # for each reading, the line of schema.toml that chooses it


def ask(questions: Sequence[Question]) -> None:
    """Stop with all the questions at once, if there are any."""
    paragraphs = [
        f"{question.place}: {question.doubt} Add one of these lines to {SCHEMA_FILE}, beside the tables:\n"
        + "\n".join(f"    {line}" for line in question.answers)
        for question in questions
    ]
    if paragraphs:
        raise InputError("\n".join(paragraphs))
