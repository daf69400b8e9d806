"""The target as a body literal, which looks up the known links that the example may see."""

from typing import NamedTuple

from gleaner.logic.clauses import Clause
from gleaner.logic.terms import AND, NOT, Compound, Predicate, Term, leaves, shape_of
from gleaner.task.rules import Rule
from gleaner.task.visibility import Visibility


class Lookup(NamedTuple):
    """With the training positives as `known_t/2`, a clause for `t(A,B)` calls `known_t(X,Y,A,B)`.

    That holds of any known link X,Y other than the example or, in a symmetric relation, its mirror.
    Modes and the engine leave out the head's arguments.
    """

    table: Predicate
    symmetric: bool

    @property
    def predicate(self) -> Predicate:
        """The one that clauses call."""
        return Predicate(self.table.name, 2 * self.table.arity)

    @property
    def visibility(self) -> Visibility:
        return Visibility(self.symmetric)

    @property
    def rule(self) -> Rule:
        """The definition of `predicate` in plain Prolog."""
        name, arity = self.table
        link = tuple(range(arity))
        example = tuple(range(arity, 2 * arity))
        body = [Compound(name, link)]
        for order in self.visibility.hidden_orders(arity):
            hidden = tuple(example[place] for place in order)
            body.append(Compound("\\==", (Compound("link", link), Compound("link", hidden))))
        clause = Clause(Compound(name, link + example), tuple(body))
        return Rule(str(clause).removesuffix("."), clause, 0, "", 0)

    def literal(self, link: Compound, head: Compound) -> Compound:
        return Compound(self.table.name, (*leaves(link), *leaves(head)))

    def rewritten(self, clause: Clause) -> Clause:
        """The clause with a lookup wherever its body calls the target."""

        def rewrite(goal: Compound) -> Compound:
            if goal.name in (NOT, AND):
                return Compound(goal.name, tuple(map(rewrite_inner, goal.args)))
            if shape_of(goal) == shape_of(clause.head):
                return self.literal(goal, clause.head)
            return goal

        def rewrite_inner(term: Term) -> Term:
            return rewrite(term) if isinstance(term, Compound) else term

        return Clause(clause.head, tuple(map(rewrite, clause.body)))

    def link(self, literal: Compound, head: Compound) -> Compound | None:
        """The literal without the head's arguments, if it is a lookup that hides that head."""
        link = Compound(literal.name, literal.args[: self.table.arity])
        if literal.predicate == self.predicate and literal == self.literal(link, head):
            return link
        return None
