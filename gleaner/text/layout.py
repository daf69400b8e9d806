"""The words, candidates and pairs of some passages, numbered from the first to the last and laid out as arrays."""

from bisect import bisect_left
from collections.abc import Collection
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gleaner.text.candidates import Candidate, NounPhrase, mention_candidates, noun_phrases, overlap, phrase_candidates
from gleaner.text.documents import Document, Mention
from gleaner.text.sentences import Passage, Sentence

Numbers = NDArray[np.int64]


class PlacedSentence(NamedTuple):
    document: Document
    words: Sentence
    noun_phrases: list[NounPhrase]
    candidates: list[Candidate]
    first_candidate: int  # the layout's number for it

    @property
    def start(self) -> int:
        return self.words[0].start

    @property
    def end(self) -> int:
        """A parser may end a sentence inside a mention."""
        return max([self.words[-1].end, *(candidate.end for candidate in self.candidates)])


def expand(counts: Numbers) -> tuple[Numbers, Numbers]:
    """For groups of these sizes, each member's group and its place there: [2, 1] gives [0, 0, 1] and [0, 1, 0]."""
    groups = np.repeat(np.arange(len(counts)), counts)
    return groups, np.arange(len(groups)) - (np.cumsum(counts) - counts)[groups]


class Layout:
    def __init__(self, passages: list[Passage], entities: Collection[str] | None) -> None:
        """The candidates are the mentions of the types in `entities`, or without that the noun phrases and words."""
        self.of_mentions = entities is not None
        self.sentences = _placed_sentences(passages, entities)
        self.words = [word for sentence in self.sentences for word in sentence.words]
        self.candidates = [candidate for sentence in self.sentences for candidate in sentence.candidates]

        # Per sentence.
        lengths = np.array([len(sentence.words) for sentence in self.sentences])
        first_words = np.cumsum(lengths) - lengths
        passages_of, places_in_passage = expand(np.array([len(passage.sentences) for passage in passages]))
        candidate_counts = np.array([len(sentence.candidates) for sentence in self.sentences])

        # Per word.
        self.sentence_of_word, self.words_before = expand(lengths)
        self.words_after = lengths[self.sentence_of_word] - self.words_before - 1
        self.passage_of_word = passages_of[self.sentence_of_word]
        self.in_first_sentence = places_in_passage[self.sentence_of_word] == 0
        self.parent = np.arange(len(self.words)) + np.array([word.head for word in self.words])  # a root is its own
        self.noun_phrase_head = self._noun_phrase_heads(first_words.tolist())  # -1 outside noun phrases

        # Per candidate.
        self.sentence_of_candidate, places_in_sentence = expand(candidate_counts)
        offsets = first_words[self.sentence_of_candidate]
        self.first_word = offsets + np.array([candidate.first for candidate in self.candidates], np.int64)
        self.last_word = offsets + np.array([candidate.last for candidate in self.candidates], np.int64)
        self.head_word = offsets + np.array([candidate.head for candidate in self.candidates], np.int64)

        # Per pair, the candidates that are its first and its second argument.
        self.first_argument, self.second_argument = self._pairs(candidate_counts, places_in_sentence)

    def _noun_phrase_heads(self, first_words: list[int]) -> Numbers:
        heads = np.full(len(self.words), -1)
        for sentence, offset in zip(self.sentences, first_words, strict=True):
            for phrase in sentence.noun_phrases:
                heads[offset + phrase.first : offset + phrase.last + 1] = offset + phrase.head
        return heads

    def _pairs(self, candidate_counts: Numbers, places_in_sentence: Numbers) -> tuple[Numbers, Numbers]:
        """A phrase is not paired with its own words, but one mention may lie within another."""
        firsts, places = expand(candidate_counts[self.sentence_of_candidate])
        seconds = firsts - places_in_sentence[firsts] + places
        kept = firsts != seconds if self.of_mentions else self.words_between(firsts, seconds) >= 0
        return firsts[kept], seconds[kept]

    def words_between(self, firsts: Numbers, seconds: Numbers) -> Numbers:
        """For pairs of candidates in either order. It is negative if they share a word."""
        first, last = self.first_word, self.last_word
        return np.maximum(first[seconds] - last[firsts], first[firsts] - last[seconds]) - 1

    def sentence_with(self, candidate: int) -> PlacedSentence:
        return self.sentences[self.sentence_of_candidate[candidate]]

    def overlapping(self, candidate: int) -> list[int]:
        """The candidates that share a character with this one, and itself."""
        sentence, spans = self.sentence_with(candidate), self.candidates[candidate].spans
        numbered = enumerate(sentence.candidates, sentence.first_candidate)
        return [number for number, other in numbered if overlap(other.spans, spans)]

    def names(self) -> list[str]:
        """A candidate is named by its document and its offsets."""
        return [
            f"{sentence.document.name}:{';'.join([f'{start}-{end}' for start, end in candidate.spans])}"
            for sentence in self.sentences
            for candidate in sentence.candidates
        ]


def _placed_sentences(passages: list[Passage], entities: Collection[str] | None) -> list[PlacedSentence]:
    placed = []
    first_candidate = 0
    for passage in passages:
        mentions = [mention for mention in passage.document.mentions if entities and mention.type in entities]
        mentions.sort(key=_start)
        for words in passage.sentences:
            phrases = noun_phrases(words)
            if entities is None:
                candidates = phrase_candidates(words, phrases)
            else:
                candidates = mention_candidates(words, _starting_in(words, mentions))
            placed.append(PlacedSentence(passage.document, words, phrases, candidates, first_candidate))
            first_candidate += len(candidates)
    return placed


def _starting_in(sentence: Sentence, sorted_mentions: list[Mention]) -> list[Mention]:
    first = bisect_left(sorted_mentions, sentence[0].start, key=_start)
    stop = bisect_left(sorted_mentions, sentence[-1].end, key=_start)
    return sorted_mentions[first:stop]


def _start(mention: Mention) -> int:
    return mention.spans[0][0]
