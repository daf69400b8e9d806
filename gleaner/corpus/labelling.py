"""Which pairs of candidates are the annotated relations, and which fold each document is in."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import product

import numpy as np

from gleaner.corpus.candidates import matches
from gleaner.corpus.documents import Mention
from gleaner.corpus.layout import Layout, PlacedSentence
from gleaner.folds import DEFAULT_FOLDS, stratified
from gleaner.logic.terms import Compound
from gleaner.symbols import Ids, Symbols
from gleaner.task import Examples, Mask

Pair = tuple[Mention, Mention]


def label(layout: Layout, annotated: dict[str, list[Pair]], exact: bool) -> tuple[Mask, Mask, int]:
    """The layout's positive pairs, its negative ones, and how many annotated relations the positives express.

    A pair that overlaps a positive is neither. With `exact`, the candidates are the mentions themselves.
    """
    sentences: dict[str, list[PlacedSentence]] = {}
    for sentence in layout.sentences:
        sentences.setdefault(sentence.document.name, []).append(sentence)
    size, positives, blurred = len(layout.candidates), [], []
    for name, own in sentences.items():
        for first, second in annotated[name]:
            sentence = own[bisect_right(own, first.spans[0][0], key=lambda sentence: sentence.start) - 1]
            if pair := _expressed(sentence, first, second, exact):
                a, b = (sentence.first_candidate + number for number in pair)
                positives.append(a * size + b)
                blurred += [x * size + y for x, y in product(layout.overlapping(a), layout.overlapping(b))]
    codes = layout.a * size + layout.b

    def among(chosen: list[int]) -> Mask:
        found, places = np.zeros(len(codes), np.bool_), np.searchsorted(codes, chosen).clip(max=len(codes) - 1)
        found[places[codes[places] == chosen]] = True
        return found

    return among(positives), ~among(blurred), len(positives)


def _expressed(sentence: PlacedSentence, first: Mention, second: Mention, exact: bool) -> tuple[int, int] | None:
    candidates = sentence.candidates
    if exact:
        pairs = product(*([n for n, c in enumerate(candidates) if c.spans == m.spans] for m in (first, second)))
        return next(((a, b) for a, b in pairs if a != b), None)
    pairs = product(*(matches(sentence.words, candidates, mention) for mention in (first, second)))
    apart = (
        (a, b) for a, b in pairs if candidates[a].last < candidates[b].first or candidates[b].last < candidates[a].first
    )
    return next(apart, None)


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
