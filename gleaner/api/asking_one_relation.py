"""Questions for a model of one relation. Its clauses may negate, count and call rules, so every value is scored."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from gleaner.api.dataset import Dataset
from gleaner.engine.compiled import Array
from gleaner.errors import InputError
from gleaner.explaining.explainer import Explainer
from gleaner.explaining.graph_reasons import Reason
from gleaner.formats.constants import constant_text
from gleaner.formats.queries import Statement
from gleaner.logic.atoms import bare
from gleaner.logic.symbols import Ids
from gleaner.logic.terms import Predicate, fill, write
from gleaner.metrics.ranks import LinkRanking
from gleaner.models.model import Model
from gleaner.task.examples import Examples
from gleaner.task.rows import rows_in
from gleaner.workflow.scoring import predict
from gleaner.workflow.unlabelled_tuples import values_of_arguments

_MOST_RANKED = 5_000_000  # pairs, for the figures of link prediction. They take some tens of seconds
_PAIRS_AT_ONCE = 1 << 19
_ONE_ARGUMENT = Predicate("t", 1).shape


class Found(NamedTuple):
    value: str
    score: float
    probability: float
    reason: Reason | None


class OneRelation:
    def __init__(self, model: Model, data: Dataset) -> None:
        model.require_yes_or_no("`ask` is")
        self.model, self.data = model, data.for_model(model)
        self.task = self.data.task
        self.engine = self.data.engine_to_apply(model)
        examples = self.task.examples
        recorded = examples.labels if examples.tuning is None else examples.labels & ~examples.tuning
        self.known = examples.rows[recorded]

    @cached_property
    def _values(self) -> list[Ids]:
        """Those that each argument may take. In a graph, any entity may stand anywhere."""
        if not self.task.traits.is_graph:
            return values_of_arguments(self.model, self.task)
        tables = [self.task.all_examples.rows, *self.task.background.facts.values()]
        entities = np.unique(np.concatenate([table.ravel() for table in tables]))
        return [entities] * self.task.examples.rows.shape[1]

    @cached_property
    def _explainer(self) -> Explainer:
        return Explainer(self.model, self.engine)

    def _scores(self, rows: Ids) -> Array:
        engine = self.engine.with_examples(Examples.unlabelled(self.model.target, rows))
        return predict(self.model, engine, self.data.jobs)

    def _completions(self, rows: Ids, place: int) -> Ids:
        """Each row with every value in one place."""
        values = self._values[place]
        completed = np.repeat(rows, len(values), axis=0)
        completed[:, place] = np.tile(values, len(rows))
        return completed

    def best(self, query: Statement, top: int) -> list[Found] | None:
        """None if the query names something of which nothing is known."""
        target, symbols = self.model.target, self.task.symbols
        if query.relation != bare(target.name) or len(query.arguments) != len(target.args) or not target.is_flat:
            raise InputError(f"{query.text}: the model answers questions like {write(target)}, with one variable.")
        place = query.unknown_place(lambda name: constant_text(name) in symbols)
        given = [self._symbol(query, own) if own != place else 0 for own in range(len(target.args))]
        if any(own != place and symbol not in self._values[own] for own, symbol in enumerate(given)):
            return None
        rows = self._completions(np.array([given], np.int32), place)
        rows = rows[~rows_in(rows, self.known)]
        scores = self._scores(rows) if len(rows) else np.zeros(0)
        order = np.argsort(-scores, kind="stable")[:top]
        probabilities = self.model.estimate.calibration(scores[order]).round(6)
        return [
            Found(bare(symbols.texts[row[place]]), float(score), float(probability), self._reason(row))
            for row, score, probability in zip(rows[order], scores[order], probabilities, strict=True)
        ]

    def _symbol(self, query: Statement, place: int) -> int:
        """A name as the files spell it, or else a term as Prolog reads it."""
        symbols, text = self.task.symbols, constant_text(query.name_at(place))
        if text in symbols:
            return symbols.number(text)
        if self.task.traits.is_graph or self.task.schema or query.is_line:
            return int(self.data.session.parse_example(f"t({text})", _ONE_ARGUMENT)[0])
        return int(self.data.session.parse_example(f"t({query.arguments[place]})", _ONE_ARGUMENT)[0])

    def _reason(self, row: Ids) -> Reason | None:
        example = write(fill(self.model.target, [self.task.symbols.texts[symbol] for symbol in row]))
        for match in self._explainer.explain(example).matches:
            if match.facts and (match.weight is None or match.weight > 0):
                return Reason(match.clause, match.weight, match.facts)
        return None

    def link_ranking(self) -> LinkRanking | None:
        """For the test links of a graph's relation, unless ranking every entity would take too long."""
        if not self.task.traits.is_graph or len(self.task.splits) != 1:
            return None
        test, everything = self.task.splits[0].test.examples, self.task.all_examples
        links, true_links, size = test.rows[test.labels], everything.rows[everything.labels], len(self._values[0])
        if 2 * len(links) * size > _MOST_RANKED:
            self.data.warn([f"{self.task.file}: the MRR is left out, as it would take long. Learn without --target."])
            return None
        batches = np.array_split(links, len(links) * size // _PAIRS_AT_ONCE + 1)
        ranks = [np.column_stack([self._ranks(batch, place, true_links) for place in (1, 0)]) for batch in batches]
        return LinkRanking.of(
            np.concatenate(ranks), np.zeros(len(links), np.int32), [bare(self.model.target.name)], "test"
        )

    def _ranks(self, links: Ids, place: int, true_links: Ids) -> Array:
        rows = self._completions(links, place)
        scores, is_wrong = (
            self._scores(rows).reshape(len(links), -1),
            ~rows_in(rows, true_links).reshape(len(links), -1),
        )
        own = scores[np.arange(len(links)), np.searchsorted(self._values[place], links[:, place]), None]
        return 1 + (is_wrong * (np.sign(scores - own) + 1)).sum(axis=1) / 2
