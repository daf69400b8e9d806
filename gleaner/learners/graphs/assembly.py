"""From the drafts of all the relations to a model, which names what it needs of the graph."""

from typing import Any

import numpy as np
from msgspec import structs

from gleaner.engine.compiled import Array
from gleaner.learners.graphs.constants import Constants
from gleaner.learners.graphs.draft import Draft
from gleaner.learners.graphs.setting import Setting
from gleaner.links.queries import Clauses
from gleaner.links.traits import TraitTable
from gleaner.models.graph_model import ANY, WEIGHT_UNIT, ChainClauses, GraphModel, RelationModel, Trait, TraitClauses

_LEAST_WEIGHT = 0.02 * WEIGHT_UNIT  # a lighter clause changes hardly any rank
_SIDES, _TRAITS, _CONSTANTS, _WEIGHTS, _POSITIVES = range(5)


def assemble(setting: Setting, learned: list[tuple[Draft, Constants]], **fields: Any) -> GraphModel:
    graph, table = setting.graph, setting.traits.table
    learned = [(structs.replace(draft, weights=draft.short_weights or draft.weights), own) for draft, own in learned]
    all_clauses = [draft.clauses(constants, len(table.steps)) for draft, constants in learned]
    columns = [_with_traits(setting, own, constants) for own, (_, constants) in zip(all_clauses, learned, strict=True)]
    traits = np.unique(np.concatenate([own[_TRAITS] for own in columns]))
    named = np.unique(np.concatenate([table.constants[traits], *(own[_CONSTANTS] for own in columns)]))
    named = named[named != ANY]

    def renumbered(entities: Array) -> Array:
        return np.where(entities == ANY, ANY, np.searchsorted(named, entities))

    by_relation = []
    for (draft, _), clauses, own in zip(learned, all_clauses, columns, strict=True):
        own[_TRAITS], own[_CONSTANTS] = np.searchsorted(traits, own[_TRAITS]), renumbered(own[_CONSTANTS])
        links = len(setting.links.of_step(2 * draft.relation)[0])
        intercept = round(draft.intercept * WEIGHT_UNIT)
        by_relation.append(RelationModel(links, intercept, _chains(draft, clauses), TraitClauses(*own.tolist())))
    relations, entities = graph.relations[: len(learned)], [graph.entities[entity] for entity in named.tolist()]
    used = TraitTable(*(column[traits] for column in table))
    return GraphModel(
        relations=relations,
        entities=entities,
        labels={name: graph.labels[name] for name in (*relations, *entities) if name in graph.labels},
        traits=_as_traits(used._replace(constants=renumbered(used.constants))),
        by_relation=by_relation,
        **fields,
    )


def _with_traits(setting: Setting, clauses: Clauses, constants: Constants) -> Array:
    """A row for each field of `TraitClauses`."""
    sides, traits = np.nonzero(clauses.trait_weights)
    degrees = np.array([setting.links.degrees(2 * clauses.relation), setting.links.degrees(2 * clauses.relation + 1)])
    positives = (degrees @ setting.traits.by_trait[:, traits])[sides, np.arange(len(traits))]
    open_ended = [sides, traits, np.full(len(sides), ANY), clauses.trait_weights[sides, traits], positives]
    with_constants = [*constants.clauses, clauses.constant_weights[0], constants.positives]
    columns = np.hstack([open_ended, with_constants]).astype(np.int64)
    return columns[:, np.abs(columns[_WEIGHTS]) >= _LEAST_WEIGHT]


def _chains(draft: Draft, clauses: Clauses) -> list[ChainClauses]:
    chains = []
    for steps, sums, positives in zip(draft.chains, clauses.chain_weights.tolist(), draft.chain_positives, strict=True):
        weights: list[int] = []
        for level, total in enumerate(sums):
            # The weight of a level that no link reached is only a guess from those below.
            is_kept = abs(total - sum(weights)) >= _LEAST_WEIGHT and (level == 0 or positives[level - 1] > 0)
            weights.append(total - sum(weights) if is_kept and (level == 0 or len(steps) > 1) else 0)
        while weights and not weights[-1]:
            weights.pop()
        if weights:
            chains.append(ChainClauses(steps, weights, positives[: len(weights)]))
    return chains


def _as_traits(table: TraitTable) -> list[Trait]:
    return [
        Trait(step, count, constant, low if np.isfinite(low) else None, high if np.isfinite(high) else None)
        for step, count, constant, low, high in zip(*(column.tolist() for column in table), strict=True)
    ]
