"""From documents to sentences of words with a dependency tree: by spaCy, or from the user's CoNLL-U files."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, pairwise
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np

from gleaner.errors import InputError
from gleaner.text.documents import BYTE_ORDER_MARK, Document, read_lines

LONGEST_SENTENCE = 150  # words. A longer one is cut, since its pairs grow with the square
PASSAGE_WORDS = 4000
PARSER_BATCH = 16  # paragraphs. Larger batches leave the processor's cache, and are slower
UNUSED_COMPONENTS = ["ner", "entity_linker", "textcat", "textcat_multilabel", "spancat"]

_CHARACTERS_PER_WORD = 6
_PARAGRAPH_END = re.compile(r"\n[^\S\n]*\n|(?<=[.!?])[^\S\n]*\n(?=[^\S\n]*[A-Z])")
_PIECE = re.compile(r".{1,10000}$|.{1,10000}[.!?] |.{1,10000} |.{1,10000}")  # the parser's memory grows with its input


class Word(NamedTuple):
    start: int
    end: int
    form: str
    lemma: str
    word_class: str  # the universal part of speech
    tag: str
    relation: str  # to its head
    head: int  # how many words later its head is: negative if it is earlier, and 0 for a root


Sentence = list[Word]


@dataclass
class Passage:
    """A document, or a run of the sentences of a long one."""

    document: Document
    sentences: list[Sentence]


class Parser(Protocol):
    pipeline: str | None
    version: str | None

    def sentences(self, documents: list[Document]) -> Iterator[Iterable[Sentence]]:
        """Those of each document, which must be read to their end before the next."""


def open_parser(pipeline: str | None) -> Parser:
    return SpacyParser(pipeline) if pipeline else ConlluParser()


def batches(parser: Parser, documents: Iterable[Document], words: int) -> Iterator[list[Passage]]:
    """Parse as the documents come, and give passages of about so many words in all at a time."""
    batch, size = [], 0
    for some in _groups(documents, _CHARACTERS_PER_WORD * words):
        for document, sentences in zip(some, parser.sentences(some), strict=True):
            for passage in _passages(document, sentences):
                batch.append(passage)
                size += sum(map(len, passage.sentences))
                if size >= 2 * words:
                    yield batch
                    batch, size = [], 0
        if batch:
            yield batch
        batch, size = [], 0


def _groups(documents: Iterable[Document], characters: int) -> Iterator[list[Document]]:
    group, size = [], 0
    for document in documents:
        group.append(document)
        if (size := size + len(document.text) + 1) >= characters:
            yield group
            group, size = [], 0
    if group:
        yield group


def _passages(document: Document, sentences: Iterable[Sentence]) -> Iterator[Passage]:
    passage, size = Passage(document, []), 0
    for sentence in chain.from_iterable(map(_cut, sentences)):
        if (size := size + len(sentence)) > PASSAGE_WORDS:
            yield passage
            passage, size = Passage(document, []), len(sentence)
        passage.sentences.append(sentence)
    if passage.sentences:
        yield passage


def _cut(sentence: Sentence) -> Iterator[Sentence]:
    for first in range(0, len(sentence), LONGEST_SENTENCE):
        piece = sentence[first : first + LONGEST_SENTENCE]
        yield [word if 0 <= n + word.head < len(piece) else word._replace(head=0) for n, word in enumerate(piece)]


def paragraphs(text: str) -> list[str]:
    """What the parser sees. It is the same however the lines are wrapped within a sentence, and however they end."""
    spaced = (" ".join(part.split()) for part in _PARAGRAPH_END.split(text.replace(BYTE_ORDER_MARK, " ")))
    return [piece.rstrip() for paragraph in spaced for piece in _PIECE.findall(paragraph) if piece != " "]


class SpacyParser:
    def __init__(self, pipeline: str) -> None:
        import spacy

        try:
            self.nlp = spacy.load(pipeline, exclude=UNUSED_COMPONENTS)
        except (OSError, AttributeError, ImportError):
            raise InputError(
                f"the spaCy pipeline {pipeline} is not installed. Get it with: python -m spacy download {pipeline}, "
                f"or from conda-forge as spacy-model-{pipeline}. --pipeline names another, or a folder."
            ) from None
        self.pipeline: str | None = pipeline if spacy.util.is_package(pipeline) else str(Path(pipeline).resolve())
        self.version: str | None = self.nlp.meta["version"]
        if not any("token.dep" in self.nlp.get_pipe_meta(name).assigns for name in self.nlp.pipe_names):
            raise InputError(f"the spaCy pipeline {pipeline} has no dependency parser. Name another with --pipeline.")

    def sentences(self, documents: list[Document]) -> Iterator[Iterable[Sentence]]:
        pieces = [paragraphs(document.text) for document in documents]
        with self.nlp.memory_zone():  # or the vocabulary would keep every new word
            parsed = self.nlp.pipe(chain.from_iterable(pieces), batch_size=PARSER_BATCH)
            for document, own in zip(documents, pieces, strict=True):
                yield self._located(document.text, (next(parsed) for _ in own))

    def _located(self, text: str, parsed: Iterable[Any]) -> Iterator[Sentence]:
        end = 0
        for paragraph in parsed:
            # Arrays are several times quicker to read than tokens.
            table = paragraph.to_array(["ORTH", "LEMMA", "POS", "TAG", "DEP", "HEAD"])
            keys, places = np.unique(table[:, :-1], return_inverse=True)
            texts = np.array([self.nlp.vocab.strings[key] for key in keys.tolist()], object)[places]
            words, heads = [], table[:, -1].astype(np.int64).tolist()
            for (form, lemma, word_class, tag, relation), head in zip(texts.tolist(), heads, strict=True):
                start = text.index(form, end)
                end = start + len(form)
                words.append(Word(start, end, form, lemma or form, word_class, tag, relation, head))
            starts = [sentence.start for sentence in paragraph.sents]
            yield from (words[first:stop] for first, stop in pairwise([*starts, len(words)]))


class ConlluParser:
    """Reads NAME.conllu beside NAME.txt, and finds its words in the text."""

    pipeline: str | None = None
    version: str | None = None

    def sentences(self, documents: list[Document]) -> Iterator[Iterable[Sentence]]:
        return map(self._read, documents)

    def _read(self, document: Document) -> Iterator[Sentence]:
        path, text = document.path.with_suffix(".conllu"), document.text.replace(BYTE_ORDER_MARK, " ")
        if not path.exists():
            raise InputError(
                f"{path}: there is no such file. Put your parser's CoNLL-U for {document.path.name} there."
            )
        words: Sentence = []
        lines: list[int] = []  # of the words
        start = end = joined_until = 0
        for number, line in enumerate([*read_lines(path), ""], 1):
            if not line.strip():
                _check_heads(words, lines, path)
                yield words
                words, lines, joined_until = [], [], 0
            elif not line.startswith("#"):
                token = _token(line, f"{path}:{number}")
                first, mark, last = token["id"] if isinstance(token["id"], tuple) else (token["id"], "", 0)
                if mark != "." and first != len(words) + 1:
                    raise InputError(
                        f"{path}:{number}: this is word {first}, where {len(words) + 1} is due. "
                        "Number each sentence's words from 1, and put a blank line after it."
                    )
                if mark != "." and first > joined_until:  # the words of a contraction share its place
                    pattern = r"\s*(" + r"\s+".join(map(re.escape, token["form"].split())) + ")"
                    start, end = _locate(text, end, token["form"], pattern, f"{path}:{number}")
                    joined_until = last
                if not mark:
                    lemma = token["form"] if token["lemma"] == "_" else token["lemma"]
                    tags = token["upos"], token["xpos"] or token["upos"], token["deprel"]
                    words.append(Word(start, end, token["form"], lemma, *tags, token["head"] and token["head"] - first))
                    lines.append(number)
        if rest := text[end:].split(maxsplit=1):
            raise InputError(
                f'{path}: this ends before "{rest[0][:40]}" of {document.path.name}. Parse the whole text.'
            )


def _check_heads(words: Sentence, lines: list[int], path: Path) -> None:
    for place, (word, line) in enumerate(zip(words, lines, strict=True)):
        if not 0 <= place + word.head < len(words):
            raise InputError(
                f"{path}:{line}: the head is word {place + word.head + 1}, but the sentence has {len(words)} words. "
                "Correct it."
            )


def _token(line: str, where: str) -> Any:
    from conllu.exceptions import ParseException
    from conllu.parser import DEFAULT_FIELDS, parse_line

    try:
        token = parse_line(line, DEFAULT_FIELDS[:8])
        if len(token) == 8 and token["id"] and (isinstance(token["id"], tuple) or token["head"] is not None):
            return token
    except ParseException:
        pass
    raise InputError(f"{where}: this is not a word of CoNLL-U with a head. It needs ten columns, with tabs between.")


def _locate(text: str, after: int, form: str, pattern: str, where: str) -> tuple[int, int]:
    start = after + (text[after : after + 1] == " ")
    if text.startswith(form, start):
        return start, start + len(form)
    if found := re.compile(pattern).match(text, after):
        return found.span(1)
    following = " ".join(text[after : after + 40].split())
    raise InputError(f'{where}: the word is "{form}", but the text goes on with "{following}". Parse this same text.')
