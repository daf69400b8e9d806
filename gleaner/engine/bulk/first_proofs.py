"""What a stack asks beside which clauses match: the first proofs of clauses, and what outside systems say."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gleaner.engine.bulk.bindings import Bindings, operands_of
from gleaner.engine.bulk.cover import is_joinable
from gleaner.engine.compiled import Array
from gleaner.engine.engine import Engine
from gleaner.logic.clauses import Clause
from gleaner.logic.parts import Part
from gleaner.logic.terms import AT_LEAST, NOT, shape_of, variables
from gleaner.task.rows import row_numbers
from gleaner.task.task import Outputs


def plain(clause: Clause) -> Clause:
    """The clause without its negations and counts, which bind nothing that the rest sees."""
    return Clause(clause.head, tuple(goal for goal in clause.body if goal.name not in (NOT, AT_LEAST))).renumbered()


def has_evidence(engine: Engine, clause: Clause) -> bool:
    head, body = plain(clause)
    return head == engine.task.examples.shape and bool(body) and is_joinable(engine, Part(body), len(variables(head)))


@dataclass
class EngineWitness:
    engine: Engine
    clauses: Sequence[Clause]

    def evidence(self, clause: int, examples: Array) -> list[frozenset[object]]:
        body, symbols = plain(self.clauses[clause]).body, self.engine.task.symbols
        bindings = Bindings.of(self.engine.task.examples.rows, examples)
        for place, literal in enumerate(body, 1):
            bindings = bindings.joined(self.engine, literal)
            # Of the answers that agree on all that later literals see, only the first can begin the first proof.
            needed = {v for later in body[place:] for v in variables(later) if v < len(bindings.columns)}
            keys = row_numbers(np.column_stack([bindings.owners, *(bindings.columns[v] for v in needed)]))
            bindings = bindings.select(np.sort(np.unique(keys, return_index=True)[1]))
        facts = (
            zip([shape_of(goal)] * len(examples), map(bytes, bindings.calls(operands_of(goal, symbols))), strict=True)
            for goal in body
        )
        return list(map(frozenset, zip(*facts, strict=True)))

    def outside(self) -> list[Outputs]:
        return [system.about(self.engine.task.examples.rows) for system in self.engine.task.outside]
