"""The phrases of a sentence that may be arguments, and the one that stands for an annotated mention."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from gleaner.text.documents import Mention, Span
from gleaner.text.parsing import Sentence, Word

# Labels of Universal Dependencies, and those that spaCy's English pipelines have in their place.
_NOUNS = {"NOUN", "PROPN", "PRON", "X"}
_NOUN_ROLES = {"nsubj", "nsubjpass", "obj", "dobj", "iobj", "pobj", "obl", "appos"}
_MODIFIERS = {"compound", "amod", "nummod", "nmod", "poss", "npadvmod", "nk"}
_NAME_PARTS = {"flat", "fixed", "nummod", "goeswith", "pnc"}
_FUNCTION_WORDS = {"DET", "ADP", "CCONJ", "SCONJ", "PART", "AUX", "PUNCT", "SYM"}
_HAS_CONTENT = re.compile(r"[^\W_]").search
_IS_SYMBOL = re.compile(r"[^\W\d_][\dA-Z]").search  # such as Sec61p or mRNA, which taggers often misread


class Candidate(NamedTuple):
    """Its words are numbered within its sentence."""

    first: int
    last: int
    head: int
    spans: tuple[Span, ...]
    types: tuple[str, ...]


class NounPhrase(NamedTuple):
    first: int
    last: int
    head: int


def noun_phrases(sentence: Sentence) -> list[NounPhrase]:
    """Each noun with the modifiers before it and the rest of its name after it, but no determiner. None overlap."""
    phrases: list[NounPhrase] = []
    head, limit = len(sentence) - 1, len(sentence)
    while head >= 0:
        word = sentence[head]
        continues_name = word.head < 0 and _role(word) in _NAME_PARTS and _is_noun(sentence[head - 1])
        if _is_noun(word) and not continues_name:
            first = last = head
            while first and _modifies(sentence, first - 1, head):
                first -= 1
            while first < head and (not _is_content(sentence[first]) or sentence[first].word_class == "PRON"):
                first += 1
            while last + 1 < limit and sentence[last + 1].head < 0 and _role(sentence[last + 1]) in _NAME_PARTS:
                last += 1
            phrases.append(NounPhrase(first, last, head))
            head = limit = first
        head -= 1
    return phrases[::-1]


def _role(word: Word) -> str:
    return word.relation.partition(":")[0]


def _is_noun(word: Word) -> bool:
    nounlike = word.word_class in _NOUNS or _role(word) in _NOUN_ROLES or _IS_SYMBOL(word.form)
    return bool(nounlike and _HAS_CONTENT(word.form))


def _is_content(word: Word) -> bool:
    return bool(_HAS_CONTENT(word.form) and (word.word_class not in _FUNCTION_WORDS or _IS_SYMBOL(word.form)))


def _modifies(sentence: Sentence, place: int, head: int) -> bool:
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
        found.append(candidate(first, last, head, "long_phrase" if first < last else "one_word"))
        for n in range(first, last + 1) if first < last else ():
            if n == head or _is_content(sentence[n]):
                found.append(candidate(n, n, n, "head" if n == head else "modifier"))
    return list({candidate.spans: candidate for candidate in found}.values())


def mention_candidates(sentence: Sentence, mentions: Sequence[Mention]) -> list[Candidate]:
    """Mentions that differ only in their type are one candidate."""
    found: dict[tuple[Span, ...], Candidate] = {}
    for mention in mentions:
        if words := list(words_of(sentence, mention.spans)):
            types = found[mention.spans].types if mention.spans in found else ()
            found[mention.spans] = Candidate(
                words[0], words[-1], head_of(sentence, words), mention.spans, (*types, mention.type)
            )
    return list(found.values())


def words_of(sentence: Sentence, spans: Sequence[Span]) -> Iterator[int]:
    for start, end in spans:
        first = bisect_right(sentence, start, key=lambda word: word.end)
        yield from range(first, bisect_left(sentence, end, key=lambda word: word.start))


def head_of(sentence: Sentence, words: list[int]) -> int:
    """The last of the words that depends on none of the others, with punctuation as the last resort."""

    def rank(n: int) -> tuple[bool, bool, int]:
        return bool(_HAS_CONTENT(sentence[n].form)), not sentence[n].head or n + sentence[n].head not in words, n

    return max(words, key=rank)


def matches(sentence: Sentence, candidates: Sequence[Candidate], mention: Mention) -> list[int]:
    """The candidates that hold the mention's head word, by how well their characters agree with the mention's."""
    if not (words := list(words_of(sentence, mention.spans))):
        return []
    head, wanted = head_of(sentence, words), _characters(mention.spans)

    def agreement(number: int) -> float:
        own = _characters(candidates[number].spans)
        return len(own & wanted) / len(own | wanted)

    return sorted((n for n, c in enumerate(candidates) if c.first <= head <= c.last), key=agreement, reverse=True)


def _characters(spans: Sequence[Span]) -> set[int]:
    return {place for start, end in spans for place in range(start, end)}


def overlap(one: Sequence[Span], other: Sequence[Span]) -> bool:
    return any(start < stop and begin < end for start, end in one for begin, stop in other)
