"""What the searches of one problem share."""

from collections.abc import Sequence

from gleaner.learners.programs.conditions import Tester
from gleaner.learners.programs.language import Language, Literal
from gleaner.learners.programs.lookups import Lookups
from gleaner.learners.programs.skeletons import Grammar, Skeleton
from gleaner.learners.programs.work import Work
from gleaner.logic.clauses import Clause
from gleaner.search.problem import Problem


class Tools:
    def __init__(self, problem: Problem, work: Work) -> None:
        self.problem = problem
        self.work = work
        self.language = Language(problem)
        self.lookups = Lookups(self.language, problem.engine.solver, work)
        self.grammar = Grammar(self.language, self.lookups.families)
        self.tester = Tester(self.lookups, work)
        # The search does not extend a clause that fits, so after a refusal it may miss a longer one that is allowed.
        self.has_refused = False

    def allowed_clause(self, skeleton: Skeleton, conditions: Sequence[Literal]) -> Clause | None:
        """The clause, unless the bias or the task's own constraints refuse it."""
        if not self.grammar.is_within_limits([*skeleton.steps, *conditions]):
            return None
        clause = self.grammar.clause(skeleton, conditions)
        if self.problem.constrained and not self.problem.allows(clause):
            self.has_refused = True
            return None
        return clause
