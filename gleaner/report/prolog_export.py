"""A model as a program for plain SWI-Prolog. scoring.pl has the rules that turn matches into a score."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from importlib import resources

from gleaner.logic.atoms import quote
from gleaner.logic.clauses import Clause
from gleaner.logic.naming import Namer
from gleaner.logic.terms import AND, AT_LEAST, NOT, Compound, Predicate, Term, conjunction, variables, write
from gleaner.metrics.calibration import Calibration
from gleaner.models.model import Model, Point
from gleaner.models.scorers import FLOOR, Forest, Member, Scorer, Stack, Theories, Tree, Voting, Weighted
from gleaner.prolog.vetting import vet
from gleaner.report.text import describe_point

# The compiler turns these into instructions, even where the task defines a predicate of that name.
_TYPE_TESTS = {"var", "nonvar", "atom", "atomic", "number", "integer", "float", "rational", "compound", "callable"}
_TYPE_TESTS |= {"string"}
# A power may differ in its last digit, and a stack's logarithms may then round another way.
_SLACK, _STACK_SLACK = 1e-14, 1.5e-12

_OPENING = """\
% The {method} model of {target}, written by Gleaner. Load it after the task's background:
%     swipl facts.pl model.pl
% score(+Example, -Score) scores any example, and {rule} holds at one operating point.
% {point}.
% gleaner_model:probability(+Example, -Probability) is its calibrated score.

:- module(gleaner_model, []).
:- encoding(utf8).
:- set_module(base(system)).  % so the background may define member/2 and the like
:- maplist(use_module, [library(aggregate), library(apply), library(assoc), library(lists), library(pairs)]).
:- style_check(-singleton).
:- dynamic(holds/2).
:- discontiguous(value/3).

:- multifile(user:score/2).  % beside any score/2 of the background
user:score(Example, Score) :- subsumes_term({shape}, Example), score(Example, Score).

% This program's definition replaces any that the background has.
take_over(Head) :- redefine_system_predicate(user:Head), functor(Head, Name, Arity), dynamic(user:Name/Arity).
replace_rules(Rules) :-
    forall(( member(Rule, Rules), ( Rule = (Head :- _) -> true ; Head = Rule ) ), take_over(Head)),
    forall(member(Rule, Rules), assertz(user:Rule)).
"""

_REQUIRING = """\
% The clauses may call these only as predicates of the background: SWI-Prolog's own could do harm.
require_own(Head) :-
    functor(Head, Name, Arity),
    (   current_predicate(user:Name/Arity), \\+ predicate_property(user:Head, imported_from(_))
    ->  true
    ;   take_over(Head), assertz((user:Head :- throw(error(existence_error(background_predicate, Name/Arity), _))))
    )."""


def program(model: Model, point: Point | None = None) -> str:
    """It defines score/2, and the target at a point: by default that of best F1."""
    point, target, namer = point or model.point(), model.target, Namer(model.legend.signatures)
    head = write(target, namer.names(Clause(target, ())))
    # Where the clauses need the background's own target, that must stay as it is.
    module = "gleaner_model" if model.legend.reads_target else "user"
    opening = _OPENING.format(
        method=model.method,
        target=target.predicate,
        rule=f"{module}:{target.predicate}".removeprefix("user:"),
        point=describe_point(model, point),
        shape=write(target, lambda _: "_"),
    )
    least = point.threshold - abs(point.threshold) * _SLACK - _STACK_SLACK * isinstance(model.scorer, Stack)
    rule = f"{module}:{head} :- score({head}, Score_), Score_ >= {_number(least)}."
    sections = [
        opening,
        "\n".join(_requirements(model)),
        rule if model.legend.reads_target else f"{_replacing(target.predicate)}\n{rule}",
        "% The clauses, by number. Their bodies run among the background's predicates.",
        "\n".join(_clause(number, model.clauses[number].clause, namer) for number in sorted(model.scorer.used())),
        f"last_clause({len(model.clauses) - 1}).",
        f"scorer({_scorer(model.scorer, range(len(model.clauses)))}).",
        f"calibration({_calibration(model.estimate.calibration)}).",
        _rules("scoring.pl"),
        "\n".join(_stacking(model, model.scorer, namer)) if isinstance(model.scorer, Stack) else "",
        "\n".join(_background(model)),
    ]
    return "\n\n".join(section.rstrip() for section in sections if section)


def _requirements(model: Model) -> Iterator[str]:
    defined = [model.target.predicate, *(fitted.predicate for fitted in model.facts)]
    if needed := vet([learned.clause for learned in model.clauses], model.helpers, defined):
        yield _REQUIRING
        yield from (f":- require_own({write(predicate.shape, lambda _: '_')})." for predicate in needed)


def _rules(file: str) -> str:
    return (resources.files("gleaner.report") / file).read_text(encoding="utf-8")


def _stacking(model: Model, stack: Stack, namer: Namer) -> Iterator[str]:
    yield _rules("stacking.pl")
    for number in sorted({number for base in stack.bases for number in base.witnesses}):
        clause = model.clauses[number].clause
        name = namer.names(clause)
        plain = _list(write(goal, name) for goal in clause.body if goal.name not in (NOT, AT_LEAST))
        yield f"evidence({number}, {write(clause.head, name)}, {plain}) :- user:({_body(clause, name)})."


def _replacing(predicate: Predicate) -> str:
    return f":- take_over({write(predicate.shape, lambda _: '_')})."


def _background(model: Model) -> Iterator[str]:
    if model.helpers or model.facts:
        yield "% Gleaner's own rules, and facts that it made from the training examples."
    if model.helpers:
        yield f":- replace_rules({_lines(f'({rule})' for rule in model.helpers)})."
    for fitted in model.facts:
        yield _replacing(fitted.predicate)
        yield from (f"user:{fact}." for fact in fitted.texts())


def _clause(number: int, clause: Clause, namer: Namer) -> str:
    name = namer.names(clause)
    return f"holds({number}, {write(clause.head, name)}) :- user:({_body(clause, name)})."


def _body(clause: Clause, name: Callable[[int], str]) -> str:
    """A run shares only the head's variables with the rest, so its first proof will do."""
    given, runs = set(variables(clause.head)), clause.runs()
    goals: list[Term] = []
    for run in runs:
        called = conjunction([_unshadowed(goal) for goal in run])
        searches = called.name not in (NOT, AT_LEAST) and not given >= set(variables(called))
        goals += [Compound("once", (called,))] if searches and run is not runs[-1] else map(_unshadowed, run)
    return ", ".join(write(goal, name) for goal in goals) or "true"


def _unshadowed(goal: Compound) -> Compound:
    if goal.name in (NOT, AND, AT_LEAST):
        return Compound(goal.name, tuple(_unshadowed(arg) if isinstance(arg, Compound) else arg for arg in goal.args))
    return Compound("call", (goal,)) if goal.name in _TYPE_TESTS and len(goal.args) == 1 else goal


def _scorer(scorer: Scorer, clauses: Sequence[int]) -> str:
    """The scorer as a term, in which its clause n has the number `clauses[n]`."""
    if isinstance(scorer, Voting):
        theories = (
            f"theory({_list(clauses[n] for n in theory.clauses)}, "
            f"{_list(_pair(vote.at_least, vote.precision) for vote in scorer.votes if vote.theory == number)})"
            for number, theory in enumerate(scorer.theories)
        )
        return f"voting({_number(scorer.power)}, {_number(FLOOR)}, {_lines(theories)})"
    if isinstance(scorer, Theories):
        return f"theories({_lines(_list(clauses[n] for n in theory) for theory in scorer.theories)})"
    if isinstance(scorer, Weighted):
        return f"weighted({scorer.how}, {_lines(map(_pair, clauses, scorer.weights))})"
    if isinstance(scorer, Forest):
        return f"average({_lines(_tree(tree, clauses) for tree in scorer.trees)})"
    if isinstance(scorer, Stack):
        return _stack(scorer)
    return f"average({_lines(_member(member, clauses) for member in scorer.members)})"


def _member(member: Member, clauses: Sequence[int]) -> str:
    return _scorer(member.scorer, [clauses[number] for number in member.clauses])


def _stack(stack: Stack) -> str:
    def by_property(weights: list[float]) -> str:
        return _scorer(Weighted("sum", weights), stack.properties)

    bases = (
        f"base({_scorer(base.scorer, base.clauses)}, {_number(base.answers_from)}, {_list(base.witnesses)})"
        for base in stack.bases
    )
    says = (
        f"say({_calibration(say.calibration)}, "
        f"{', '.join(map(_number, (say.silent, say.weight, say.overlap, say.document_share)))}, "
        f"{by_property(say.by_property)})"
        for say in stack.says
    )
    systems = f"{_lines(bases)}, {_list(map(quote, stack.outside))}"
    return f"stack({systems}, {_lines(says)}, {_number(stack.constant)}, {by_property(stack.weights)})"


def _calibration(line: Calibration) -> str:
    return _list(f"at({_number(x)},{_number(y)})" for x, y in zip(line.scores, line.probabilities, strict=True))


def _tree(tree: Tree, clauses: Sequence[int]) -> str:
    terms: dict[int, str] = {}
    for node, test in reversed(list(enumerate(tree.tests))):
        branches = test >= 0 and f"if({clauses[test]},{terms[tree.yes[node]]},{terms[tree.no[node]]})"
        terms[node] = branches or f"leaf({_number(tree.values[node])})"
    return terms[0]


def _number(value: float) -> str:
    """Prolog needs a point before an exponent."""
    digits, mark, exponent = repr(float(value)).partition("e")
    return digits + ".0" * ("." not in digits and math.isfinite(value)) + mark + exponent


def _pair(key: int, value: float) -> str:
    return f"{key}-({_number(value)})" if value < 0 else f"{key}-{_number(abs(value))}"


def _list(items: Iterable[object]) -> str:
    return f"[{','.join(map(str, items))}]"


def _lines(items: Iterable[str]) -> str:
    return _list(f"\n    {item}" for item in items)
