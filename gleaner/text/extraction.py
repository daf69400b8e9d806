"""From the scores of a layout's pairs to the relations that are reported."""

from collections.abc import Iterator
from itertools import product

import numpy as np
from numpy.typing import NDArray

from gleaner.models.model import Point
from gleaner.prepare.text_task import Preparation
from gleaner.text.candidates import Candidate
from gleaner.text.layout import Layout
from gleaner.text.results import Argument, Found


def relations(layout: Layout, scores: NDArray[np.float64], point: Point, preparation: Preparation) -> Iterator[Found]:
    """The pairs that reach the operating point, except those that overlap a better one."""
    overlapping_better: set[tuple[int, int]] = set()
    for pair in _best_first(layout, scores, point.threshold):
        first, second = int(layout.first_argument[pair]), int(layout.second_argument[pair])
        if (first, second) in overlapping_better:
            continue
        overlapping_better.update(product(layout.overlapping(first), layout.overlapping(second)))
        sentence = layout.sentence_with(first)
        text = sentence.document.text
        yield Found(
            file=str(sentence.document.path),
            score=float(scores[pair]),
            confidence=point.precision,
            sentence=text[sentence.start : sentence.end],
            sentence_start=sentence.start,
            arguments=[
                _argument(text, layout.candidates[number], usual_type, layout.of_mentions)
                for number, usual_type in zip((first, second), preparation.argument_types, strict=True)
            ],
        )


def _best_first(layout: Layout, scores: NDArray[np.float64], threshold: float) -> list[int]:
    """The pairs that reach the threshold. Of two with the same score, the one with fewer words comes first."""
    pairs = np.flatnonzero(scores >= threshold)
    lengths = layout.last_word - layout.first_word
    order = np.lexsort([lengths[layout.first_argument[pairs]] + lengths[layout.second_argument[pairs]], -scores[pairs]])
    return pairs[order].tolist()


def _argument(text: str, candidate: Candidate, usual_type: str, is_mention: bool) -> Argument:
    """An argument gets the type that is usual in its place, unless it is a mention that has only other types."""
    has_other_type = is_mention and usual_type not in candidate.types
    return Argument(
        text=" ".join(text[start:end] for start, end in candidate.spans),
        start=candidate.start,
        end=candidate.end,
        type=candidate.types[0] if has_other_type else usual_type,
        spans=candidate.spans if len(candidate.spans) > 1 else None,
    )
