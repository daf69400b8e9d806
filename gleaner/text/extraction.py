"""Finding a model's relation in new text, a batch of documents at a time."""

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
    """The pairs that reach the operating point, but for those that overlap a better one. The shorter wins a tie."""
    called = np.flatnonzero(scores >= point.threshold)
    a, b, scores, lengths = layout.a[called], layout.b[called], scores[called], layout.last - layout.first
    order = np.lexsort([lengths[a] + lengths[b], -scores])
    beaten: set[tuple[int, int]] = set()
    for first, second, score in zip(a[order].tolist(), b[order].tolist(), scores[order].tolist(), strict=True):
        if (first, second) not in beaten:
            beaten.update(product(layout.overlapping(first), layout.overlapping(second)))
            sentence = layout.sentences[layout.owner[first]]
            text = sentence.document.text
            arguments = [
                _argument(text, layout.candidates[n], side, preparation) for side, n in enumerate((first, second))
            ]
            quoted = text[sentence.start : sentence.end]
            yield Found(str(sentence.document.path), score, point.precision, quoted, sentence.start, arguments)


def _argument(text: str, candidate: Candidate, side: int, preparation: Preparation) -> Argument:
    spans, usual = candidate.spans, preparation.argument_types[side]
    kind = usual if preparation.entities is None or usual in candidate.types else candidate.types[0]
    words = " ".join(text[start:end] for start, end in spans)
    return Argument(words, spans[0][0], spans[-1][1], kind, spans if len(spans) > 1 else None)
