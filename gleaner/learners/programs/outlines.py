"""Lists the outlines of programs whose clauses call each other. An *outline* has a skeleton for each clause.

Most outlines are *loose*: they have variables that no second literal uses, or odd calls. Few programs are
very loose, so outlines are listed by their looseness, and each degree of it gets an equal share of the search.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import chain, combinations_with_replacement, product
from typing import NamedTuple

from gleaner.learners.programs import work as costs
from gleaner.learners.programs.language import TARGET, Head
from gleaner.learners.programs.running import Runner
from gleaner.learners.programs.skeletons import MOST_CALLS, Skeleton
from gleaner.learners.programs.tools import Tools

MOST_CLAUSES = 5  # in a program that calls itself, where the task sets no limit
LOOSEST = 3  # it stands for any greater looseness too


class Group(NamedTuple):
    """Outlines that share their lanes."""

    invents: bool
    looseness: int


class _Role(NamedTuple):
    """What a clause defines, and exactly which of the program's predicates it calls."""

    defines: int
    calls: frozenset[int]


class _Kind(NamedTuple):
    """The clauses of one kind may take each other's place in an outline."""

    role: _Role
    size: int
    looseness: int


class Outlines:
    """An outline is a tuple of the numbers of compiled skeletons, in the order in which Prolog should try them."""

    def __init__(self, tools: Tools, runner: Runner) -> None:
        self._tools = tools
        self._runner = runner
        self.skeletons: dict[int, Skeleton] = {}
        language = tools.language
        # Each step gives a variable its value or is a call, and a clause may need one condition.
        self._largest_clause = 1 + min(language.most_literals, language.most_variables + MOST_CALLS + 1)
        self._with_steps = cache(self._list_skeletons)
        self._of_size = cache(self._list_clauses)
        self._compiled = cache(self._compile)

    @property
    def groups(self) -> list[Group]:
        task = self._tools.problem.task
        allowed = {False: task.asks_for_recursion, True: task.settings.enable_pi}
        ways = [invents for invents, is_allowed in allowed.items() if is_allowed]
        return [Group(invents, looseness) for invents in ways for looseness in range(LOOSEST + 1)]

    def listed(self, size: int, group: Group, most_clauses: int) -> Iterator[tuple[int, ...]]:
        """Those with this many literals, counting one for a condition where a clause is sure to need one."""
        for count in range(2, min(most_clauses, size) + 1):
            for invented in self._tools.language.invented if group.invents else [None]:
                for roles in combinations_with_replacement(self._roles(invented), count):
                    if _can_work(roles, invented):
                        for kinds in self._kinds(roles, size, group.looseness, invented):
                            yield from self._filled(kinds, invented)

    def _roles(self, invented: Head | None) -> list[_Role]:
        """Clauses that call nothing come first. An invented predicate does not call the target."""
        recurs = self._tools.problem.task.asks_for_recursion
        own = [[], [TARGET]] if recurs else [[]]
        if invented is None:
            return [_Role(TARGET, frozenset(calls)) for calls in own]
        helper = invented.defines
        roles = [_Role(TARGET, frozenset(calls + more)) for calls in own for more in ([], [helper])]
        return roles + [_Role(helper, frozenset(calls)) for calls in ([[], [helper]] if recurs else [[]])]

    def _kinds(
        self, roles: Sequence[_Role], size: int, looseness: int, invented: Head | None, chosen: tuple[_Kind, ...] = ()
    ) -> Iterator[tuple[_Kind, ...]]:
        """The ways to share out the size and the looseness among the roles that have no kind yet."""
        so_far = min(sum(kind.looseness for kind in chosen), LOOSEST)
        if invented and sum(role.defines == invented.defines for role in roles) == 1:
            so_far = LOOSEST  # A predicate of one clause seldom saves more literals than it takes.
        if len(chosen) == len(roles) or so_far > looseness:
            if so_far == looseness:
                yield chosen
            return
        self._tools.work.done += costs.PER_PROGRAM
        role, *later = roles[len(chosen) :]
        smallest = max(size - len(later) * self._largest_clause, 1)
        # The smallest clause of each later role is found first, so that no list is made of clauses that are too long.
        largest = min(size - sum(self._smallest_clause(each, size, invented) for each in later), self._largest_clause)
        for own in range(smallest, largest + 1):
            for degree in self._of_size(role, own, invented):
                kind = _Kind(role, own, degree)
                if not chosen or chosen[-1].role != role or chosen[-1] <= kind:
                    yield from self._kinds(roles, size - own, looseness, invented, (*chosen, kind))

    def _smallest_clause(self, role: _Role, most: int, invented: Head | None) -> int:
        sizes = range(1, min(most, self._largest_clause) + 1)
        return next((size for size in sizes if self._of_size(role, size, invented)), most)

    def _filled(self, kinds: Sequence[_Kind], invented: Head | None) -> Iterator[tuple[int, ...]]:
        choices = (
            combinations_with_replacement(self._compiled(kind, invented), count)
            for kind, count in Counter(kinds).items()
        )
        return (tuple(chain(*parts)) for parts in product(*choices))

    def _compile(self, kind: _Kind, invented: Head | None) -> list[int]:
        skeletons = self._of_size(kind.role, kind.size, invented)[kind.looseness]
        self._tools.work.done += len(skeletons) * costs.PER_SKELETON
        compiled = {self._runner.compile(skeleton): skeleton for skeleton in skeletons}
        self.skeletons |= compiled
        return list(compiled)

    def _list_clauses(self, role: _Role, size: int, invented: Head | None) -> dict[int, list[Skeleton]]:
        """By their looseness, the skeletons for a role that take this many literals."""
        relations = self._tools.language.relations
        heads = self._tools.language.heads if role.defines == TARGET or not invented else [invented]
        found = defaultdict(list)
        for head, steps in product(heads, range(max(size - 2, 0), size)):
            for skeleton in self._with_steps(head, steps, role.calls):
                calls = [relations[relation].defines for relation, _ in skeleton.steps if relations[relation].is_call]
                if skeleton.has_outputs and set(calls) == role.calls and self._least_size(skeleton) == size:
                    found[self._looseness(skeleton)].append(skeleton)
        return dict(sorted(found.items()))

    def _least_size(self, skeleton: Skeleton) -> int:
        """A clause needs a condition if it leaves a variable unused, or would otherwise hold of everything."""
        holds_always = not skeleton.steps and not skeleton.head.constants
        return skeleton.size + (bool(skeleton.unused) or holds_always)

    def _looseness(self, skeleton: Skeleton) -> int:
        relations, arity = self._tools.language.relations, len(skeleton.head.types)
        uses = Counter(variable for step in skeleton.steps for variable in step.args)
        looseness = sum(uses[variable] == 1 for variable in range(arity, len(skeleton.types)))
        calls = [step.args for step in skeleton.steps if relations[step.relation].is_call]
        recursive = [step.args for step in skeleton.steps if relations[step.relation].defines == skeleton.head.defines]
        if calls:
            looseness += sum(variable not in uses for variable in range(arity) if skeleton.types[variable])
            looseness += sum(len(set(args)) < len(args) for args in calls)
            looseness += sum(max(args) < arity for args in recursive)  # it only moves the head's arguments about
            looseness += 2 * (len(recursive) > 1)
        return min(looseness, LOOSEST)

    def _list_skeletons(self, head: Head, steps: int, calls: frozenset[int]) -> list[Skeleton]:
        if not steps:
            return [Skeleton.of(head)]
        grammar = self._tools.grammar
        shorter = self._with_steps(head, steps - 1, calls)
        found = [longer for each in shorter for longer in grammar.extensions(each, calls) if not self._repeats(longer)]
        self._tools.work.done += len(found) * costs.PER_SKELETON
        return found

    def _repeats(self, skeleton: Skeleton) -> bool:
        """Whether the last step asks a function for a value that an earlier step already has."""
        *earlier, last = skeleton.steps
        before = skeleton.known[-2]
        for step, known in zip(earlier, skeleton.known, strict=False):
            if step.relation != last.relation:
                continue
            given = tuple(place for place, variable in enumerate(step.args) if known >> variable & 1)
            is_alike = all(step.args[place] == last.args[place] for place in given)
            new = set(last.args) - set(step.args)
            # An output of the head is a variable of its own, so it may need a second step.
            has_new = all(variable >= len(skeleton.head.types) and not before >> variable & 1 for variable in new)
            if is_alike and has_new and self._tools.lookups.is_function(step.relation, given):
                return True
        return False


def _can_work(roles: Sequence[_Role], invented: Head | None) -> bool:
    """Whether some clause calls the program, and each predicate is called and has a clause that does not recur."""
    predicates = [TARGET, invented.defines] if invented else [TARGET]
    has_base = all(any(role.defines == each and each not in role.calls for role in roles) for each in predicates)
    return has_base and any(role.defines == TARGET and predicates[-1] in role.calls for role in roles)
