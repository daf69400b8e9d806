"""A model's scores for the pairs of new text. Nothing is written to a file, and Prolog reads the rules only once."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from graphlib import TopologicalSorter
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec
import numpy as np

from gleaner.engine.encoding import EncodingCache
from gleaner.engine.engine import Engine
from gleaner.engine.index import build_index
from gleaner.engine.joins import Joiner
from gleaner.logic.atoms import text_of
from gleaner.logic.symbols import Symbols
from gleaner.logic.terms import Compound, Predicate, Term, fill, write
from gleaner.models.model import Model
from gleaner.models.scorers import Scores
from gleaner.prepare.loading import load_task
from gleaner.prepare.text_task import Preparation
from gleaner.prolog.reference import ReferenceProver
from gleaner.prolog.session import Session
from gleaner.task.background import Background
from gleaner.task.examples import Examples
from gleaner.task.task import Task
from gleaner.text.facts import Describer
from gleaner.text.layout import Layout
from gleaner.text.lexicon import Matcher
from gleaner.workflow.scoring import predict

_CACHE_BYTES = 256 << 20  # half the usual size, since a batch is small and its cache does not outlive it


class TextScorer:
    """Scores one layout after another, each as a small task of its own."""

    def __init__(self, model: Model, preparation: Preparation, trusted: bool) -> None:
        self._matcher = Matcher(preparation.lexicon)
        self._model = msgspec.structs.replace(model, facts=[])  # they join the program, once for all batches
        task = _read_program(model.target, preparation.program, trusted)
        task = task.with_facts({fitted.predicate: fitted.table(task.symbols) for fitted in model.facts})
        literals = {literal for number in model.scorer.used() for literal in model.clauses[number].body}
        called = {term.predicate for term in _subterms(literals) if isinstance(term, Compound)}
        modes = [mode for mode in preparation.modes if mode.predicate in called]
        self._task = replace(task, body_modes=modes, digest="")
        self._needed = task.background.needed_by(" ".join(predicate.name for predicate in called))
        constants = _constants(task.background, literals)
        task.symbols.numbers(sorted(constants))  # so that they have the same numbers in every batch
        # A word must get the very text that Prolog wrote for it, whether that has quotes or not.
        self._spelling = {text: constant for constant in constants if (text := text_of(constant))}
        self._encodings = EncodingCache()
        build_index(np.zeros((1, 2), np.int32), (0,), 0)  # Numba starts now, while the parser is still loading

    def scores(self, layout: Layout) -> Scores:
        program = self._task.background
        symbols = Symbols(program.symbols.texts)
        phrases, facts = Describer(symbols, self._matcher, self._spelling).describe(layout)
        background = self._joined(replace(program, symbols=symbols, facts=program.facts | facts))
        rows = np.column_stack([phrases[layout.first_argument], phrases[layout.second_argument]])
        examples = Examples.unlabelled(self._model.target, rows)
        task = replace(self._task, background=background, examples=examples)
        session = Session(background, task.settings)  # it starts Prolog only for a user's rule that is not a join
        try:
            reference = ReferenceProver(session, examples)
            engine = Engine(task, session, reference, cache_bytes=_CACHE_BYTES, encodings=self._encodings)
            return predict(self._model, engine, 1)
        finally:
            session.close()

    def _joined(self, background: Background) -> Background:
        """The needed rules as tables, each joined once however many others use it."""
        calls: dict[Predicate, set[Predicate]] = {
            predicate: {literal.predicate for rule in own if rule.clause for literal in rule.clause.body}
            for predicate, own in background.rules.items()
            if predicate in self._needed and predicate in background.pure
        }
        joined = replace(background, facts=dict(background.facts), rules=dict(background.rules))
        for predicate in TopologicalSorter(calls).static_order():
            if predicate not in calls:
                continue
            table = Joiner(joined).table(predicate)
            if table is not None:
                joined.facts[predicate] = table
                del joined.rules[predicate]
        return joined


def _read_program(target: Compound, program: str, trusted: bool) -> Task:
    """A model's rules are read as a task's are, and so stay in the sandbox."""
    with TemporaryDirectory() as folder:
        file = Path(folder, "program.b")
        file.write_text(f":- modeh(1,{write(fill(target, ['+phrase'] * 2))}).\n{program}", encoding="utf-8")
        task, session = load_task(file, trusted=trusted, labelled=False)
        session.close()
        return task


def _constants(background: Background, literals: Iterable[Compound]) -> set[str]:
    """The ground terms in some literals, and in the background's facts and rules."""
    terms: list[Term] = [*literals, *background.symbols.texts]
    for rules in background.rules.values():
        for rule in rules:
            if rule.clause:
                terms += [rule.clause.head, *rule.clause.body]
    return {term for term in _subterms(terms) if isinstance(term, str)}


def _subterms(terms: Iterable[Term]) -> Iterator[Term]:
    for term in terms:
        yield term
        if isinstance(term, Compound):
            yield from _subterms(term.args)
