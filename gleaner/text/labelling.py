"""Which pairs of candidates are the annotated relations, and which fold each document is in."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import product

import numpy as np

from gleaner.logic.symbols import Ids, Symbols
from gleaner.logic.terms import Compound
from gleaner.task.folds import DEFAULT_FOLDS, stratified
from gleaner.task.rows import Mask
from gleaner.task.task import Examples
from gleaner.text.candidates import Candidate, matches
from gleaner.text.layout import Layout, PlacedSentence
from gleaner.text.relations import Pair, Relation


def label(layout: Layout, annotated: dict[str, list[Relation]], exact: bool) -> tuple[Mask, Mask, set[tuple[str, int]]]:
    """The layout's positive pairs, its negative ones, and the relations that they express, by document and number.

    A relation's positive is its own pair or, if no candidates express that, the first equivalent pair that some do.
    Its other equivalent pairs are neither positive nor negative, and nor is a pair that overlaps one of these.
    With `exact`, the candidates are the mentions themselves.
    """
    sentences: dict[str, list[PlacedSentence]] = {}
    for sentence in layout.sentences:
        sentences.setdefault(sentence.document.name, []).append(sentence)
    size, positives, blurred, reached = len(layout.candidates), [], [], set()
    for name, own in sentences.items():
        for number, relation in enumerate(annotated[name]):
            attempts = (_expressed(own, pair, exact) for pair in (relation.pair, *relation.equivalent_pairs))
            expressed = [candidates for candidates in attempts if candidates]
            if expressed:
                a, b = expressed[0]
                positives.append(a * size + b)
                reached.add((name, number))
            for a, b in expressed:
                blurred += [x * size + y for x, y in product(layout.overlapping(a), layout.overlapping(b))]
    codes = layout.a * size + layout.b

    def among(chosen: list[int]) -> Mask:
        found, places = np.zeros(len(codes), np.bool_), np.searchsorted(codes, chosen).clip(max=len(codes) - 1)
        found[places[codes[places] == chosen]] = True
        return found

    return among(positives), ~among(blurred), reached


def _expressed(sentences: list[PlacedSentence], pair: Pair, exact: bool) -> tuple[int, int] | None:
    """The layout's numbers for the two candidates of one sentence that stand for the mentions."""
    first, second = pair
    if not first.spans or not second.spans:
        return None
    sentence = sentences[bisect_right(sentences, first.spans[0][0], key=lambda sentence: sentence.start) - 1]
    candidates = sentence.candidates
    if exact:
        pairs = product(*([n for n, c in enumerate(candidates) if c.spans == m.spans] for m in pair))
        usable = ((a, b) for a, b in pairs if a != b)
    else:
        pairs = product(*(matches(sentence.words, candidates, mention) for mention in pair))
        usable = ((a, b) for a, b in pairs if _are_apart(candidates[a], candidates[b]))
    return next(((sentence.first_candidate + a, sentence.first_candidate + b) for a, b in usable), None)


def _are_apart(one: Candidate, other: Candidate) -> bool:
    return one.last < other.first or other.last < one.first


def deal_folds(texts: Sequence[str], positives: Ids) -> Ids:
    """A fold for each document, given that of each positive. Copies of a text stay together. 0 if they are too few."""
    copy_of = Symbols().numbers(" ".join(text.split()) for text in texts)
    if (count := min(DEFAULT_FOLDS, len(set(copy_of[positives])))) < 2:
        return np.zeros(len(texts), np.int32)
    groups = np.concatenate([copy_of, copy_of[positives]])
    stand_ins = Examples(
        Compound("document", (0,)), groups[:, None], np.arange(len(groups)) >= len(texts), groups, groups
    )
    return stratified(stand_ins, count, np.random.default_rng(0))[: len(texts)]
