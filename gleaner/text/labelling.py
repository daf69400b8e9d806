"""Which pairs of candidates are the annotated relations, and which fold each document is in."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from gleaner.logic.symbols import Ids, Symbols
from gleaner.logic.terms import Compound
from gleaner.task.examples import Examples
from gleaner.task.folds import DEFAULT_FOLDS, stratified
from gleaner.task.rows import Mask, rows_in
from gleaner.text.candidates import Candidate, candidates_for
from gleaner.text.documents import Mention
from gleaner.text.layout import Layout, PlacedSentence
from gleaner.text.relations import Pair, Relation

_CandidatePair = tuple[int, int]  # the layout's numbers


class Labels(NamedTuple):
    """Which of a layout's pairs are positive and which are negative. Some are neither."""

    positive: Mask
    negative: Mask
    reached: set[tuple[str, int]]  # the relations that the positives express, by document and number


def label(layout: Layout, relations_by_document: dict[str, list[Relation]]) -> Labels:
    """A relation's positive is its own pair or, if no candidates express that, the first equivalent pair that some do.

    Its other equivalent pairs are neither positive nor negative, and nor is a pair that overlaps one of these.
    """
    sentences_by_document: defaultdict[str, list[PlacedSentence]] = defaultdict(list)
    for sentence in layout.sentences:
        sentences_by_document[sentence.document.name].append(sentence)
    positives: list[_CandidatePair] = []
    not_negative: list[_CandidatePair] = []
    reached = set()
    for document, sentences in sentences_by_document.items():
        for number, relation in enumerate(relations_by_document[document]):
            pairs = (relation.pair, *relation.equivalent_pairs)
            attempts = (_expressing(pair, sentences, layout.of_mentions) for pair in pairs)
            expressing = [candidates for candidates in attempts if candidates is not None]
            if expressing:
                positives.append(expressing[0])
                reached.add((document, number))
            for first, second in expressing:
                not_negative += product(layout.overlapping(first), layout.overlapping(second))
    return Labels(_among(layout, positives), ~_among(layout, not_negative), reached)


def _among(layout: Layout, chosen: list[_CandidatePair]) -> Mask:
    pairs = np.column_stack([layout.first_argument, layout.second_argument]).astype(np.int32)
    return rows_in(pairs, np.array(chosen, np.int32).reshape(-1, 2))


def _expressing(pair: Pair, sentences: list[PlacedSentence], of_mentions: bool) -> _CandidatePair | None:
    """The two candidates of one sentence that stand for the pair's mentions, if there are any."""
    if not all(mention.spans for mention in pair):
        return None
    start = pair[0].spans[0][0]
    sentence = sentences[bisect_right(sentences, start, key=lambda sentence: sentence.start) - 1]
    candidates = sentence.candidates

    def standing_for(mention: Mention) -> list[int]:
        if of_mentions:
            return [number for number, candidate in enumerate(candidates) if candidate.spans == mention.spans]
        return candidates_for(mention, sentence.words, candidates)

    for first, second in product(*map(standing_for, pair)):
        are_paired = first != second if of_mentions else _are_apart(candidates[first], candidates[second])
        if are_paired:
            return sentence.first_candidate + first, sentence.first_candidate + second
    return None


def _are_apart(one: Candidate, other: Candidate) -> bool:
    return one.last < other.first or other.last < one.first


def deal_folds(texts: Sequence[str], documents_of_positives: Ids) -> Ids:
    """A fold for each document. Copies of a text stay together. All are 0 if fewer than two texts have positives."""
    text_of = Symbols().numbers(" ".join(text.split()) for text in texts)
    count = min(DEFAULT_FOLDS, len(set(text_of[documents_of_positives])))
    if count < 2:
        return np.zeros(len(texts), np.int32)
    # Folds are dealt to examples. Each document stands in as a negative, in one group with its positives.
    groups = np.concatenate([text_of, text_of[documents_of_positives]])
    is_positive = np.arange(len(groups)) >= len(texts)
    stand_ins = Examples(Compound("document", (0,)), groups[:, None], is_positive, folds=groups, groups=groups)
    return stratified(stand_ins, count, np.random.default_rng(0))[: len(texts)]
