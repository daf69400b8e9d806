"""Sentences from the user's own parser, in CoNLL-U: a word per line, and a blank line after each sentence."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

lazy from conllu.exceptions import ParseException
lazy from conllu.parser import DEFAULT_FIELDS, parse_line

from gleaner.errors import InputError
from gleaner.support.wording import counted
from gleaner.text.documents import BYTE_ORDER_MARK, Document, Span, read_lines
from gleaner.text.sentences import Sentence, Word

_USED_COLUMNS = 8  # of ten: up to the relation to the head
_QUOTED_CHARACTERS = 40  # of the text, in a message

_Token = dict[str, Any]  # a line, as the conllu library reads it
_NumberedLines = list[tuple[int, str]]


class ConlluParser:
    """Reads NAME.conllu beside NAME.txt, and finds its words in the text."""

    pipeline: str | None = None
    version: str | None = None

    def sentences(self, documents: list[Document]) -> Iterator[Iterable[Sentence]]:
        return map(_read, documents)


class _Cursor:
    """Finds one word after another in a text."""

    def __init__(self, text: str) -> None:
        self._text = text.replace(BYTE_ORDER_MARK, " ")
        self._position = 0

    def advance(self, form: str, where: str) -> Span:
        start, self._position = self._find(form, where)
        return start, self._position

    def rest(self) -> str:
        return self._text[self._position :]

    def _find(self, form: str, where: str) -> Span:
        text, start = self._text, self._position
        if text.startswith(" ", start):
            start += 1
        if text.startswith(form, start):  # the usual case needs no regular expression
            return start, start + len(form)
        with_any_spacing = r"\s+".join(map(re.escape, form.split()))
        if found := re.compile(rf"\s*({with_any_spacing})").match(text, self._position):
            return found.span(1)
        following = " ".join(self.rest()[:_QUOTED_CHARACTERS].split())
        raise InputError(
            f'{where}: the word is "{form}", but the text goes on with "{following}". Parse this same text.'
        )


def _read(document: Document) -> Iterator[Sentence]:
    path = document.path.with_suffix(".conllu")
    if not path.exists():
        raise InputError(f"{path}: there is no such file. Put your parser's CoNLL-U for {document.path.name} there.")
    cursor = _Cursor(document.text)
    for lines in _lines_per_sentence(path):
        yield _sentence(lines, path, cursor)
    if unparsed := cursor.rest().split(maxsplit=1):
        word = unparsed[0][:_QUOTED_CHARACTERS]
        raise InputError(f'{path}: this ends before "{word}" of {document.path.name}. Parse the whole text.')


def _lines_per_sentence(path: Path) -> Iterator[_NumberedLines]:
    lines: _NumberedLines = []
    for number, line in enumerate(read_lines(path), 1):
        if not line.strip():
            yield lines
            lines = []
        elif not line.startswith("#"):
            lines.append((number, line))
    yield lines


def _sentence(lines: _NumberedLines, path: Path, cursor: _Cursor) -> Sentence:
    """A line's id is a word's number, a range such as 3-4 for a contraction, or one such as 3.1 for an elided word."""
    words: Sentence = []
    sources = []  # the file and line of each word
    span = (0, 0)
    contracted_until = 0  # the words of a contraction share its span
    for line_number, line in lines:
        where = f"{path}:{line_number}"
        token = _token(line, where)
        is_word = not isinstance(token["id"], tuple)
        number, separator, last = (token["id"], "", 0) if is_word else token["id"]
        if separator == ".":
            continue
        if number != len(words) + 1:
            raise InputError(
                f"{where}: this is word {number}, where {len(words) + 1} is due. "
                "Number each sentence's words from 1, and put a blank line after it."
            )
        if number > contracted_until:
            span = cursor.advance(token["form"], where)
            contracted_until = last
        if is_word:
            words.append(_word(token, span))
            sources.append(where)
    _check_heads(words, sources)
    return words


def _token(line: str, where: str) -> _Token:
    try:
        token: _Token = parse_line(line, DEFAULT_FIELDS[:_USED_COLUMNS])
    except ParseException:
        token = {}
    is_complete = len(token) == _USED_COLUMNS and token["id"]
    if is_complete and (isinstance(token["id"], tuple) or token["head"] is not None):
        return token
    raise InputError(f"{where}: this is not a word of CoNLL-U with a head. It needs ten columns, with tabs between.")


def _word(token: _Token, span: Span) -> Word:
    return Word(
        *span,
        form=token["form"],
        lemma=token["form"] if token["lemma"] == "_" else token["lemma"],
        word_class=token["upos"],
        tag=token["xpos"] or token["upos"],
        relation=token["deprel"],
        head=token["head"] - token["id"] if token["head"] else 0,
    )


def _check_heads(words: Sentence, sources: list[str]) -> None:
    for place, (word, where) in enumerate(zip(words, sources, strict=True)):
        if not 0 <= place + word.head < len(words):
            raise InputError(
                f"{where}: the head is word {place + word.head + 1}, but the sentence has "
                f"{counted(len(words), 'word')}. Correct it."
            )
