"""What a stack asks beside which clauses match: the first proofs of clauses, and what outside systems say."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gleaner.engine.bindings import Bindings, operands_of
from gleaner.engine.bulk.cover import is_joinable
from gleaner.engine.compiled import Array
from gleaner.engine.engine import Engine
from gleaner.logic.clauses import Clause, Goals
from gleaner.logic.parts import Part
from gleaner.logic.terms import AT_LEAST, NOT, Compound, shape_of, variables
from gleaner.task.outside import Outputs
from gleaner.task.rows import row_numbers


def _positive_literals(clause: Clause) -> Clause:
    """The clause without its negations and counts, which bind nothing that the rest sees."""
    return Clause(clause.head, tuple(goal for goal in clause.body if goal.name not in (NOT, AT_LEAST))).renumbered()


def has_evidence(engine: Engine, clause: Clause) -> bool:
    """Whether the clause has literals to show as its proof, and bulk joins can find them."""
    head, body = _positive_literals(clause)
    return head == engine.task.examples.shape and bool(body) and is_joinable(engine, Part(body), len(variables(head)))


@dataclass
class EngineWitness:
    """The `Witness` for some clauses on an engine's examples."""

    engine: Engine
    clauses: Sequence[Clause]

    def evidence(self, clause: int, examples: Array) -> list[frozenset[object]]:
        """For each of some examples that the clause covers, the ground literals of its first proof."""
        body = _positive_literals(self.clauses[clause]).body
        proofs = self._first_proofs(body, examples)
        facts_by_literal = [self._instances(literal, proofs) for literal in body]
        return [frozenset(facts) for facts in zip(*facts_by_literal, strict=True)]

    def _first_proofs(self, body: Goals, examples: Array) -> Bindings:
        bindings = Bindings.of(self.engine.task.examples.rows, examples)
        for place, literal in enumerate(body):
            bindings = bindings.joined(self.engine, literal)
            # Of the answers that agree on all that later literals see, only the first can begin the first proof.
            used_later = {variable for later in body[place + 1 :] for variable in variables(later)}
            seen = [column for variable, column in enumerate(bindings.columns) if variable in used_later]
            _, firsts = np.unique(row_numbers(np.column_stack([bindings.owners, *seen])), return_index=True)
            bindings = bindings.select(np.sort(firsts))
        assert len(bindings.owners) == len(examples), "the clause must cover every example"
        return bindings

    def _instances(self, literal: Compound, proofs: Bindings) -> list[tuple[Compound, bytes]]:
        """The literal as it stands in each proof, in a form that is quick to hash."""
        shape = shape_of(literal)
        return [(shape, bytes(values)) for values in proofs.calls(operands_of(literal, self.engine.symbols))]

    def outside(self) -> list[Outputs]:
        return [system.about(self.engine.task.examples.rows) for system in self.engine.task.outside]
