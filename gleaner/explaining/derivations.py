"""The proof of an example by a program whose clauses call each other, as the list of the clauses that it uses."""

from collections.abc import Iterator, Sequence
from itertools import islice

from gleaner.explaining.proofs import GoalProver, Step, bind, unify
from gleaner.logic.clauses import Clause
from gleaner.logic.terms import Compound, leaves

_MOST_USES = 500  # of clauses, in one proof


def derivation(prover: GoalProver, program: Sequence[Clause], example: Compound, first: Clause) -> list[str]:
    """Each use of a clause, with the values of its variables, in the order in which Prolog comes to them.

    The proof starts with the clause `first`. The list is empty if that calls none of the program's predicates.
    """
    uses = list(islice(_uses(prover, program, example, first), _MOST_USES))
    return list(map(str, uses)) if len(uses) > 1 else []


def _uses(prover: GoalProver, program: Sequence[Clause], example: Compound, first: Clause) -> Iterator[Clause]:
    defined = {clause.head.predicate for clause in program}
    query = Step(example, tuple(map(str, leaves(example))), 0)
    waiting: list[tuple[Step, frozenset[Compound]]] = [(query, frozenset())]
    while waiting:
        step, above = waiting.pop()
        above |= {step.proved}
        for clause, body in _proofs_of(prover, step, [first] if step is query else program):
            # On data with cycles, a proof may lead back to a goal that it is meant to prove.
            if above.isdisjoint(clause.body):
                yield clause
                waiting += [(call, above) for call in reversed(body) if call.call.predicate in defined]
                break


def _proofs_of(prover: GoalProver, step: Step, clauses: Sequence[Clause]) -> Iterator[tuple[Clause, tuple[Step, ...]]]:
    """The instances of the clauses that give a call this answer, each with the steps of its body."""
    for clause in clauses:
        if clause.head.predicate != step.call.predicate:
            continue
        given = unify(list(leaves(clause.head)), list(leaves(step.call)), {})
        for proof in () if given is None else prover.proofs(clause.body, given):
            if bind(clause.head, proof.bindings) == step.proved:
                yield Clause(step.proved, tuple(each.proved for each in proof.steps)), proof.steps
