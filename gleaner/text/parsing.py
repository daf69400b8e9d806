"""From documents to batches of parsed sentences: by spaCy, or from the user's CoNLL-U files."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, pairwise
from pathlib import Path
from typing import Any, Protocol

import numpy as np
lazy import spacy

from gleaner.errors import InputError
from gleaner.text.conllu_parser import ConlluParser
from gleaner.text.documents import BYTE_ORDER_MARK, Document
from gleaner.text.sentences import Passage, Sentence, Word, passages_of

PARSER_BATCH = 16  # paragraphs. Larger batches leave the processor's cache, and are slower
UNUSED_COMPONENTS = ["ner", "entity_linker", "textcat", "textcat_multilabel", "spancat"]

_CHARACTERS_PER_WORD = 6  # a rough guess, by which documents are grouped before their words are known
# A blank line, or the end of a line between a sentence's last mark and a capital.
_PARAGRAPH_END = re.compile(r"\n[^\S\n]*\n|(?<=[.!?])[^\S\n]*\n(?=[^\S\n]*[A-Z])")
# The parser's memory grows with its input. A long paragraph is cut after a sentence, or else a word, or else anywhere.
_PIECE = re.compile(r".{1,10000}$|.{1,10000}[.!?] |.{1,10000} |.{1,10000}")


class Parser(Protocol):
    pipeline: str | None
    version: str | None

    def sentences(self, documents: list[Document]) -> Iterator[Iterable[Sentence]]:
        """The sentences of each document, which must be read to their end before those of the next."""


def open_parser(pipeline: str | None) -> Parser:
    return SpacyParser(pipeline) if pipeline else ConlluParser()


def batches(parser: Parser, documents: Iterable[Document], words: int) -> Iterator[list[Passage]]:
    """Parses the documents as they come, and gives passages of about so many words in all at a time."""
    for group in _grouped(documents, lambda document: len(document.text) + 1, _CHARACTERS_PER_WORD * words):
        parsed = zip(group, parser.sentences(group), strict=True)
        passages = (passage for document, sentences in parsed for passage in passages_of(document, sentences))
        # A group is one batch, unless a long document has made it much larger than was asked.
        yield from _grouped(passages, lambda passage: sum(map(len, passage.sentences)), 2 * words)


def _grouped[Item](items: Iterable[Item], size_of: Callable[[Item], int], full: int) -> Iterator[list[Item]]:
    """A group ends with the item that makes it full."""
    group: list[Item] = []
    size = 0
    for item in items:
        group.append(item)
        size += size_of(item)
        if size >= full:
            yield group
            group = []
            size = 0
    if group:
        yield group


def paragraphs(text: str) -> list[str]:
    """What the parser sees. It is the same however the lines are wrapped within a sentence, and however they end."""
    spaced = (" ".join(part.split()) for part in _PARAGRAPH_END.split(text.replace(BYTE_ORDER_MARK, " ")))
    return [piece.rstrip() for paragraph in spaced for piece in _PIECE.findall(paragraph) if piece != " "]


class SpacyParser:
    def __init__(self, pipeline: str) -> None:
        try:
            self.nlp = spacy.load(pipeline, exclude=UNUSED_COMPONENTS)
        except OSError, AttributeError, ImportError:
            raise InputError(
                f"the spaCy pipeline {pipeline} is not installed. Get it with: python -m spacy download {pipeline}, "
                f"or from conda-forge as spacy-model-{pipeline}. --pipeline names another, or a folder."
            ) from None
        self.pipeline: str | None = pipeline if spacy.util.is_package(pipeline) else str(Path(pipeline).resolve())
        self.version: str | None = self.nlp.meta["version"]
        if not any("token.dep" in self.nlp.get_pipe_meta(name).assigns for name in self.nlp.pipe_names):
            raise InputError(f"the spaCy pipeline {pipeline} has no dependency parser. Name another with --pipeline.")

    def sentences(self, documents: list[Document]) -> Iterator[Iterable[Sentence]]:
        texts_per_document = [paragraphs(document.text) for document in documents]
        with self.nlp.memory_zone():  # or the vocabulary would keep every new word
            parsed = self.nlp.pipe(chain.from_iterable(texts_per_document), batch_size=PARSER_BATCH)
            for document, texts in zip(documents, texts_per_document, strict=True):
                yield self._sentences_in(document.text, (next(parsed) for _ in texts))

    def _sentences_in(self, text: str, parsed_paragraphs: Iterable[Any]) -> Iterator[Sentence]:
        """The parser saw the text with other spacing, so each word's offsets are found again in the original."""
        end = 0
        for paragraph in parsed_paragraphs:
            words = []
            for (form, lemma, word_class, tag, relation), head in self._tokens(paragraph):
                start = text.index(form, end)
                end = start + len(form)
                words.append(Word(start, end, form, lemma or form, word_class, tag, relation, head))
            starts = [sentence.start for sentence in paragraph.sents]
            for first, stop in pairwise([*starts, len(words)]):
                yield words[first:stop]

    def _tokens(self, paragraph: Any) -> Iterator[tuple[list[str], int]]:
        """Each token's texts and its head. spaCy's arrays are several times quicker to read than its token objects."""
        table = paragraph.to_array(["ORTH", "LEMMA", "POS", "TAG", "DEP", "HEAD"])
        keys, places = np.unique(table[:, :-1], return_inverse=True)
        texts = np.array([self.nlp.vocab.strings[key] for key in keys.tolist()], object)[places]
        return zip(texts.tolist(), table[:, -1].astype(np.int64).tolist(), strict=True)
