"""From an annotated corpus to the files of an Aleph task."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import chain, product
from pathlib import Path

import msgspec
import numpy as np
from numpy.typing import NDArray

from gleaner.errors import InputError
from gleaner.logic.atoms import atom
from gleaner.logic.symbols import Ids, Symbols
from gleaner.logic.terms import Compound, Predicate
from gleaner.prepare.text_task import SUFFIX, Lexicon, Preparation
from gleaner.prepare.word_statistics import WordStatistics
from gleaner.support.files import replacing
from gleaner.task.examples import Examples
from gleaner.task.folds import DEFAULT_FOLDS
from gleaner.task.rows import Mask
from gleaner.text import modes
from gleaner.text.documents import read_lines
from gleaner.text.facts import Describer
from gleaner.text.labelling import deal_folds, label
from gleaner.text.layout import Layout
from gleaner.text.lexicon import Matcher
from gleaner.text.parsing import Parser, batches
from gleaner.text.relations import Pair, Relation
from gleaner.text.sentences import Passage
from gleaner.text.standoff import Annotated

# Larger pieces need fewer calls, and more memory.
_BATCH_WORDS = 20_000
_FACTS_PER_WRITE = 100_000


@dataclass
class TextTask:
    preparation: Preparation
    symbols: Symbols
    facts: dict[Predicate, list[Ids]]  # a table per batch
    examples: Examples
    sentences: int


class _Collector:
    """Gathers the facts and the labelled pairs of a corpus, a batch at a time."""

    def __init__(self, relations: dict[str, list[Relation]], types: list[str] | None, lexicon: Lexicon) -> None:
        self._relations = relations  # by document
        self._document_numbers = {document: number for number, document in enumerate(relations)}
        self._types = types
        self.describer = Describer(Symbols(), Matcher(lexicon))
        self.facts: dict[Predicate, list[Ids]] = {}
        self.reached: set[tuple[str, int]] = set()
        self.sentences = 0
        # These have an array per batch, with an entry per example.
        self._rows: list[Ids] = []
        self._labels: list[Mask] = []
        self._documents: list[Ids] = []

    def add(self, batch: list[Passage]) -> None:
        layout = Layout(batch, self._types)
        phrases, facts = self.describer.describe(layout)
        facts |= self.describer.sentences(layout, phrases)
        for predicate, rows in facts.items():
            self.facts.setdefault(predicate, []).append(rows)
        self._add_examples(layout, phrases)
        self.sentences += len(layout.sentences)

    def _add_examples(self, layout: Layout, phrases: Ids) -> None:
        labels = label(layout, self._relations)
        labelled = labels.positive | labels.negative
        firsts, seconds = layout.first_argument[labelled], layout.second_argument[labelled]
        documents = [self._document_numbers[sentence.document.name] for sentence in layout.sentences]
        self._rows.append(np.column_stack([phrases[firsts], phrases[seconds]]))
        self._labels.append(labels.positive[labelled])
        self._documents.append(np.array(documents, np.int32)[layout.sentence_of_candidate[firsts]])
        self.reached |= labels.reached

    def examples(self, name: str, texts: list[str]) -> Examples:
        """`texts` are those of the documents, by which the folds are dealt."""
        labels, documents = np.concatenate(self._labels), np.concatenate(self._documents)
        folds = deal_folds(texts, documents[labels])[documents]
        return Examples(Compound(atom(name), (0, 1)), np.concatenate(self._rows), labels, folds)


def build(
    corpus: list[Annotated],
    relations: list[str],
    without: list[str],
    name: str,
    parser: Parser,
    entities: bool,
    lexicon: Lexicon,
    progress: Callable[[Path], None],
) -> TextTask:
    """A task for the named relations, less those with an attribute in `without`.

    With `entities` the candidates are the annotated mentions, and otherwise they are noun phrases and their words.
    """
    chosen = {annotated.document.name: annotated.chosen(relations, without) for annotated in corpus}
    stated = [relation.pair for own in chosen.values() for relation in own]
    types = _candidate_types(corpus, stated) if entities else None
    collector = _Collector(chosen, types, lexicon)
    for batch in batches(parser, (annotated.document for annotated in corpus), _BATCH_WORDS):
        collector.add(batch)
        progress(batch[-1].document.path)
    if not collector.reached:
        advice = "" if entities else " If their arguments are not nouns, pass --entities."
        raise InputError(
            f"no annotated relation joins two candidates of one sentence. The corpus has {len(stated):,}.{advice}"
        )
    preparation = Preparation(
        relation=name,
        argument_types=(_usual_type(stated, 0), _usual_type(stated, 1)),
        pipeline=parser.pipeline,
        pipeline_version=parser.version,
        entities=types,
        reachable=len(collector.reached),
        unreachable=len(stated) - len(collector.reached),
        statistics=WordStatistics(),
        views=modes.views(modes.families(entities, bool(lexicon.names))),
        described=list(collector.facts),
        lexicon=lexicon,
    )
    examples = collector.examples(name, [annotated.document.text for annotated in corpus])
    return TextTask(preparation, collector.describer.symbols, collector.facts, examples, collector.sentences)


def _usual_type(stated: list[Pair], place: int) -> str:
    [(commonest, _)] = Counter(pair[place].type for pair in stated).most_common(1)
    return commonest


def _candidate_types(corpus: list[Annotated], stated: list[Pair]) -> list[str]:
    """A tagger finds no triggers of events, so they are candidates only if the relation needs them."""
    types = {mention.type for annotated in corpus for mention in annotated.document.mentions}
    triggers = {kind for annotated in corpus for kind in annotated.trigger_types}
    needed = {mention.type for pair in stated for mention in pair}
    return sorted((types - triggers) | needed)


def write_task(task: TextTask, folder: Path) -> Path:
    """Returns the path of NAME.b. No file takes its place until all are written."""
    name = task.preparation.relation
    with ExitStack() as stack:
        for file, pieces in _files(task):
            scratch = stack.enter_context(replacing(folder / file))
            with scratch.open("wb") as output:
                output.writelines(piece.encode() for piece in pieces)
    for fold in range(task.examples.folds.max() + 1, DEFAULT_FOLDS + 1):  # those of an earlier, larger corpus
        for suffix in ("f", "n"):
            (folder / _fold_file(name, fold, suffix)).unlink(missing_ok=True)
    return folder / f"{name}.b"


def _files(task: TextTask) -> Iterator[tuple[str, Iterable[str]]]:
    """The name of each file, and its text in pieces."""
    preparation, examples = task.preparation, task.examples
    name = preparation.relation
    texts = np.array(task.symbols.texts, object)
    yield f"{name}.b", [_background(name, preparation.entities is not None, bool(preparation.lexicon.names))]
    yield name + SUFFIX, [msgspec.json.format(msgspec.json.encode(preparation)).decode(), "\n"]
    facts = (_as_text(predicate.name, tables, texts) for predicate, tables in task.facts.items())
    yield f"{name}_facts.pl", chain.from_iterable(facts)
    for suffix, of_class in (("f", examples.labels), ("n", ~examples.labels)):
        per_fold = [examples.rows[of_class & (examples.folds == fold)] for fold in range(1, examples.folds.max() + 1)]
        yield f"{name}.{suffix}", _as_text(examples.shape.name, per_fold or [examples.rows[of_class]], texts)
        for fold, rows in enumerate(per_fold, 1):
            yield _fold_file(name, fold, suffix), _as_text(examples.shape.name, [rows], texts)


def _fold_file(name: str, fold: int, suffix: str) -> str:
    return f"folds/{name}{fold}.{suffix}"


def _as_text(name: str, tables: list[Ids], texts: NDArray[np.object_]) -> Iterator[str]:
    for table in tables:
        for start in range(0, len(table), _FACTS_PER_WRITE):
            yield _facts_text(name, table[start : start + _FACTS_PER_WRITE], texts)


def _facts_text(name: str, rows: Ids, texts: NDArray[np.object_]) -> str:
    """One join over all the arguments and punctuation is several times quicker than formatting each fact."""
    cells = np.empty((len(rows), 2 * rows.shape[1] + 1), object)
    cells[:, 0] = f"{name}("
    cells[:, 1::2] = texts[rows]
    cells[:, 2:-1:2] = ","
    cells[:, -1] = ").\n"
    return "".join(cells.ravel().tolist())


def check_unedited(name: str, folder: Path) -> None:
    """Users add their own rules to NAME.b, which would be lost."""
    file = folder / f"{name}.b"
    ours = [_background(name, entities, terms) for entities, terms in product((False, True), repeat=2)]
    if file.exists() and "\n".join(read_lines(file)) not in ours:
        raise InputError(f"{file}: this has changes that would be lost. Move it away, or name another folder.")


def _background(name: str, entities: bool, terms: bool) -> str:
    lines = [
        f"% Written by `gleaner corpus`. {name}{SUFFIX} belongs with this file.",
        "% Rules, facts and modes that you add here go into the model, and `gleaner extract` uses them.",
        *(f":- set({setting},{value})." for setting, value in modes.SETTINGS.items()),
        f":- modeh(1,{atom(name)}(+phrase,+phrase)).",
    ]
    for family, own in modes.families(entities, terms).items():
        lines += ["", f"% {family.capitalize()}", *(f":- modeb(*,{mode})." for mode in own)]
    lines += ["", ":- use_module(gleaner(text)).", f":- [{atom(name + '_facts')}].", ""]
    return "\n".join(lines)
