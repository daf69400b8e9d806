"""Finding a model's relation in new text, a batch of documents at a time."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from gleaner.corpus.documents import Document, Span, names_of, read_text
from gleaner.corpus.facts import Describer
from gleaner.corpus.layout import Layout
from gleaner.corpus.lexicon import Matcher
from gleaner.corpus.parsing import Parser, Passage, batches
from gleaner.corpus.results import Argument, Found
from gleaner.corpus.standoff import annotation_files, read_annotated
from gleaner.engine.engine import Engine
from gleaner.errors import InputError
from gleaner.evaluation import predict
from gleaner.formats.atoms import text_of
from gleaner.formats.preparation import Preparation
from gleaner.formats.tasks import load_task
from gleaner.logic.terms import Compound, fill, leaves, write
from gleaner.models.model import Model, Point
from gleaner.models.scorers import Scores
from gleaner.program import Background
from gleaner.prolog.reference import ReferenceProver
from gleaner.prolog.session import Session
from gleaner.symbols import Symbols
from gleaner.task import Examples, Task

_BATCH_WORDS = 20_000
_CACHE_BYTES = 256 << 20


def read_documents(files: list[Path], entities: bool, progress: Callable[[int], None]) -> Iterator[Document]:
    for file in (file for file in files if entities and not annotation_files(file)):
        raise InputError(
            f"{file.with_suffix('.ann')}: there is no such file. This model pairs annotated mentions, so put your "
            "tagger's there or in a .a1 file. For plain text, learn from a task that was made without --entities."
        )
    for done, (file, name) in enumerate(zip(files, names_of(files), strict=True)):
        progress(done)
        yield read_annotated(file, name).document if entities else Document(file, name, read_text(file))


@dataclass
class Extractor:
    model: Model
    preparation: Preparation
    point: Point
    trusted: bool
    threads: int

    def __post_init__(self) -> None:
        self._clauses = [self.model.clauses[number].clause for number in sorted(self.model.scorer.used())]
        self._matcher = Matcher(self.preparation.lexicon)
        self._program = self._read_program()
        rules = (rule.clause for own in self._program.background.rules.values() for rule in own if rule.clause)
        literals: Iterable[Compound] = (term for c in (*self._clauses, *rules) for term in (c.head, *c.body))
        constants = {leaf for literal in literals for leaf in leaves(literal) if isinstance(leaf, str)}
        constants.update(self._program.symbols.texts, *(row for fitted in self.model.facts for row in fitted.rows))
        # A word must get the very text that Prolog wrote for it, whether that has quotes or not.
        self._spelling = {text: constant for constant in constants if (text := text_of(constant))}

    def _read_program(self) -> Task:
        """The model's rules are read as a task's are, and so stay in the sandbox."""
        with TemporaryDirectory() as folder:
            file = Path(folder, "program.b")
            head = write(fill(self.model.target, ["+phrase"] * 2))
            file.write_text(f":- modeh(1,{head}).\n{self.preparation.program}", encoding="utf-8")
            return load_task(file, trusted=self.trusted, labelled=False)[0]

    def extract(self, parser: Parser, documents: Iterable[Document]) -> Iterator[list[Found]]:
        """Each batch is scored while the next is parsed."""
        scoring: Future[list[Found]] | None = None
        pool = ThreadPoolExecutor(1)
        try:
            for batch in batches(parser, documents, _BATCH_WORDS):
                if scoring:
                    yield scoring.result()
                scoring = pool.submit(self._relations, batch)
            if scoring:
                yield scoring.result()
        finally:
            pool.shutdown(wait=False)

    def scores(self, layout: Layout) -> Scores:
        """Of every pair. Only the tables that the clauses use are joined, and Prolog runs only for other rules."""
        program, size = self._program.background, len(layout.a)
        symbols = Symbols(program.symbols.texts)
        phrases, facts = Describer(symbols, self._matcher, self._spelling).describe(layout)
        facts |= {fitted.predicate: np.zeros((0, fitted.predicate.arity), np.int32) for fitted in self.model.facts}
        background = Background(symbols, program.facts | facts, program.rules, program.declarations, self.trusted)
        rows = np.column_stack([phrases[layout.a], phrases[layout.b]])
        examples = Examples(self.model.target, rows, np.zeros(size, np.bool_), np.zeros(size, np.int32))
        task = replace(self._program, background=background, examples=examples, digest="")
        session = Session(background, task.settings)
        try:
            reference = ReferenceProver(session, examples)
            engine = Engine(task, session, reference, self._clauses, _CACHE_BYTES // self.threads)
            return predict(self.model, engine, self.threads)
        finally:
            session.close()

    def _relations(self, batch: list[Passage]) -> list[Found]:
        """The pairs that reach the operating point, but for those that overlap a better one."""
        layout = Layout(batch, self.preparation.entities)
        if not len(layout.a):
            return []
        scores = self.scores(layout)
        called = np.flatnonzero(scores >= self.point.threshold)
        a, b, scores, lengths = layout.a[called], layout.b[called], scores[called], layout.last - layout.first
        order = np.lexsort([lengths[a] + lengths[b], -scores])
        found = []
        beaten: set[tuple[int, int]] = set()
        for first, second, score in zip(a[order].tolist(), b[order].tolist(), scores[order].tolist(), strict=True):
            if (first, second) not in beaten:
                beaten.update(product(layout.overlapping(first), layout.overlapping(second)))
                sentence = layout.sentences[layout.owner[first]]
                path, text = str(sentence.document.path), sentence.document.text
                arguments = [
                    _argument(text, layout.candidates[n].spans, self._type(layout.candidates[n].types, side))
                    for side, n in enumerate((first, second))
                ]
                quoted = text[sentence.start : sentence.end]
                found.append(Found(path, score, self.point.precision, quoted, sentence.start, arguments))
        return found

    def _type(self, own: tuple[str, ...], side: int) -> str:
        usual = self.preparation.argument_types[side]
        return usual if self.preparation.entities is None or usual in own else own[0]


def _argument(text: str, spans: tuple[Span, ...], kind: str) -> Argument:
    words = " ".join(text[start:end] for start, end in spans)
    return Argument(words, spans[0][0], spans[-1][1], kind, spans if len(spans) > 1 else None)
