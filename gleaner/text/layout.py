"""The words, candidates and pairs of some passages, numbered through and laid out as arrays."""

from bisect import bisect_left
from collections.abc import Collection
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gleaner.text.candidates import Candidate, mention_candidates, noun_phrases, overlap, phrase_candidates
from gleaner.text.documents import Document, Mention
from gleaner.text.parsing import Passage, Sentence

Numbers = NDArray[np.int64]


class PlacedSentence(NamedTuple):
    document: Document
    words: Sentence
    candidates: list[Candidate]
    first_candidate: int

    @property
    def start(self) -> int:
        return self.words[0].start

    @property
    def end(self) -> int:
        """A parser may end a sentence inside a mention."""
        return max([self.words[-1].end, *(candidate.spans[-1][1] for candidate in self.candidates)])


def runs(counts: Numbers) -> tuple[Numbers, Numbers]:
    """For runs of these lengths, each member's run and its place in that."""
    owners = np.repeat(np.arange(len(counts)), counts)
    return owners, np.arange(len(owners)) - (np.cumsum(counts) - counts)[owners]


class Layout:
    def __init__(self, passages: list[Passage], entities: Collection[str] | None) -> None:
        """The candidates are the mentions of the types in `entities`, or without that the noun phrases and words."""
        self.of_mentions = entities is not None
        self.sentences: list[PlacedSentence] = []
        self.candidates: list[Candidate] = []
        phrase_heads: list[int] = []
        for passage in passages:
            waiting = sorted((m for m in passage.document.mentions if m.type in (entities or ())), key=_start)
            for words in passage.sentences:
                phrases = noun_phrases(words)
                if entities is None:
                    found = phrase_candidates(words, phrases)
                else:
                    first, stop = (bisect_left(waiting, place, key=_start) for place in (words[0].start, words[-1].end))
                    found = mention_candidates(words, waiting[first:stop])
                self.sentences.append(PlacedSentence(passage.document, words, found, len(self.candidates)))
                self.candidates += found
                offset = len(phrase_heads)
                phrase_heads += [-1] * len(words)
                for first, last, head in phrases:
                    phrase_heads[offset + first : offset + last + 1] = [offset + head] * (last + 1 - first)

        # Per word.
        self.words = [word for sentence in self.sentences for word in sentence.words]
        lengths = np.array([len(sentence.words) for sentence in self.sentences])
        self.sentence_of, self.place = runs(lengths)
        self.words_left = lengths[self.sentence_of] - self.place - 1
        passage_of, rank = runs(np.array([len(passage.sentences) for passage in passages]))
        self.passage_of, self.in_first_sentence = passage_of[self.sentence_of], rank[self.sentence_of] == 0
        self.parent = np.arange(len(self.words)) + np.array([word.head for word in self.words])  # a root is its own
        self.phrase_head = np.array(phrase_heads)  # -1 outside noun phrases

        # Per candidate.
        counts = np.array([len(sentence.candidates) for sentence in self.sentences])
        self.owner, rank = runs(counts)
        own = np.array([candidate[:3] for candidate in self.candidates], np.int64).reshape(-1, 3)
        self.first, self.last, self.head = own.T + (np.cumsum(lengths) - lengths)[self.owner]

        # Per pair. A phrase is not paired with its own words, but one mention may lie within another.
        a, b = runs(counts[self.owner])
        b += a - rank[a]
        keep = a != b if self.of_mentions else (self.last[a] < self.first[b]) | (self.last[b] < self.first[a])
        self.a, self.b = a[keep], b[keep]

    def overlapping(self, number: int) -> list[int]:
        """The candidates that share a character with this one, and itself."""
        sentence, spans = self.sentences[self.owner[number]], self.candidates[number].spans
        return [n for n, c in enumerate(sentence.candidates, sentence.first_candidate) if overlap(c.spans, spans)]

    def names(self) -> list[str]:
        """A candidate is named by its document and its offsets."""
        return [
            f"{sentence.document.name}:{';'.join([f'{start}-{end}' for start, end in candidate.spans])}"
            for sentence in self.sentences
            for candidate in sentence.candidates
        ]


def _start(mention: Mention) -> int:
    return mention.spans[0][0]
