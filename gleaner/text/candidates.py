"""The phrases of a sentence that may be arguments, and the one that stands for an annotated mention."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from typing import NamedTuple

from gleaner.text.documents import Mention, Span
from gleaner.text.sentences import Sentence, Word

# Labels of Universal Dependencies, and those that spaCy's English pipelines have in their place.
_NOUNS = {"NOUN", "PROPN", "PRON", "X"}
_NOUN_ROLES = {"nsubj", "nsubjpass", "obj", "dobj", "iobj", "pobj", "obl", "appos"}
_MODIFIERS = {"compound", "amod", "nummod", "nmod", "poss", "npadvmod", "nk"}
_NAME_PARTS = {"flat", "fixed", "nummod", "goeswith", "pnc"}
_FUNCTION_WORDS = {"DET", "ADP", "CCONJ", "SCONJ", "PART", "AUX", "PUNCT", "SYM"}
_has_letter_or_digit = re.compile(r"[^\W_]").search
_looks_like_symbol = re.compile(r"[^\W\d_][\dA-Z]").search  # such as Sec61p or mRNA, which taggers often misread


class Candidate(NamedTuple):
    """A phrase that may be an argument. `first`, `last` and `head` are numbers of words within its sentence."""

    first: int
    last: int
    head: int
    spans: tuple[Span, ...]
    types: tuple[str, ...]  # a mention's annotated types, or else what part of a noun phrase it is

    @property
    def start(self) -> int:
        return self.spans[0][0]

    @property
    def end(self) -> int:
        return self.spans[-1][1]


class NounPhrase(NamedTuple):
    first: int
    last: int
    head: int


def noun_phrases(sentence: Sentence) -> list[NounPhrase]:
    """Each noun with the modifiers before it and the rest of its name after it, but no determiner. None overlap."""
    phrases: list[NounPhrase] = []
    taken_from = len(sentence)  # the sentence is read backwards, and the words from here on are in phrases
    for head in reversed(range(len(sentence))):
        if head < taken_from and _heads_phrase(sentence, head):
            phrases.append(NounPhrase(_first_word(sentence, head), _last_word(sentence, head, taken_from), head))
            taken_from = phrases[-1].first
    return phrases[::-1]


def _heads_phrase(sentence: Sentence, place: int) -> bool:
    if _continues_name(sentence[place]) and _is_noun(sentence[place - 1]):
        return False
    return _is_noun(sentence[place])


def _first_word(sentence: Sentence, head: int) -> int:
    first = head
    while first > 0 and _modifies(sentence, first - 1, head):
        first -= 1
    while first < head and (not _is_content(sentence[first]) or sentence[first].word_class == "PRON"):
        first += 1
    return first


def _last_word(sentence: Sentence, head: int, stop: int) -> int:
    last = head
    while last + 1 < stop and _continues_name(sentence[last + 1]):
        last += 1
    return last


def _continues_name(word: Word) -> bool:
    return word.head < 0 and _role(word) in _NAME_PARTS


def _role(word: Word) -> str:
    """Its relation without the subtype: `nmod:poss` gives `nmod`."""
    return word.relation.partition(":")[0]


def _is_noun(word: Word) -> bool:
    nounlike = word.word_class in _NOUNS or _role(word) in _NOUN_ROLES or _looks_like_symbol(word.form)
    return bool(nounlike and _has_letter_or_digit(word.form))


def _is_content(word: Word) -> bool:
    return bool(
        _has_letter_or_digit(word.form) and (word.word_class not in _FUNCTION_WORDS or _looks_like_symbol(word.form))
    )


def _modifies(sentence: Sentence, place: int, head: int) -> bool:
    """Whether a word modifies the later head, itself or through words between them."""
    for _ in range(head):  # a user's parse may have a cycle
        word = sentence[place]
        place += word.head
        if place >= head or not word.head:
            return place == head and (_role(word) in _MODIFIERS or word.form == "-")
    return False


def phrase_candidates(sentence: Sentence, phrases: list[NounPhrase]) -> list[Candidate]:
    """The noun phrases, and the words within them."""

    def candidate(first: int, last: int, head: int, kind: str) -> Candidate:
        return Candidate(first, last, head, ((sentence[first].start, sentence[last].end),), (kind,))

    found = []
    for first, last, head in phrases:
        if first == last:
            found.append(candidate(first, last, head, "one_word"))
            continue
        found.append(candidate(first, last, head, "long_phrase"))
        for place in range(first, last + 1):
            if place == head:
                found.append(candidate(place, place, place, "head"))
            elif _is_content(sentence[place]):
                found.append(candidate(place, place, place, "modifier"))
    # The words of a contraction have the same span, and must not be several candidates with one name.
    return list({one.spans: one for one in found}.values())


def mention_candidates(sentence: Sentence, mentions: Sequence[Mention]) -> list[Candidate]:
    """Mentions that differ only in their type are one candidate."""
    types_by_spans: dict[tuple[Span, ...], list[str]] = {}
    for mention in mentions:
        types_by_spans.setdefault(mention.spans, []).append(mention.type)
    found = []
    for spans, types in types_by_spans.items():
        words = _words_touching(sentence, spans)
        if words:
            found.append(Candidate(words[0], words[-1], _head_of(sentence, words), spans, tuple(types)))
    return found


def _words_touching(sentence: Sentence, spans: Sequence[Span]) -> list[int]:
    words: list[int] = []
    for start, end in spans:
        first = bisect_right(sentence, start, key=lambda word: word.end)
        words += range(first, bisect_left(sentence, end, key=lambda word: word.start))
    return words


def _head_of(sentence: Sentence, words: list[int]) -> int:
    """The last of the words that depends on none of the others, with punctuation as the last resort."""

    def rank(place: int) -> tuple[bool, bool, int]:
        word = sentence[place]
        is_independent = word.head == 0 or place + word.head not in words
        return bool(_has_letter_or_digit(word.form)), is_independent, place

    return max(words, key=rank)


def candidates_for(mention: Mention, sentence: Sentence, candidates: Sequence[Candidate]) -> list[int]:
    """The candidates that hold the mention's head word, by how well their characters agree with the mention's."""
    words = _words_touching(sentence, mention.spans)
    if not words:
        return []
    head = _head_of(sentence, words)
    wanted = _characters(mention.spans)

    def agreement(number: int) -> float:
        own = _characters(candidates[number].spans)
        return len(own & wanted) / len(own | wanted)

    holding = [number for number, candidate in enumerate(candidates) if candidate.first <= head <= candidate.last]
    return sorted(holding, key=agreement, reverse=True)


def _characters(spans: Sequence[Span]) -> set[int]:
    return {place for start, end in spans for place in range(start, end)}


def overlap(one: Sequence[Span], other: Sequence[Span]) -> bool:
    return any(start < other_end and other_start < end for start, end in one for other_start, other_end in other)
