"""Writes a model as a program for plain SWI-Prolog.

The program holds the clauses, the scorer as a term, and the rules of scoring.pl, which turn matches into a score.
"""

from collections.abc import Callable
from importlib import resources

from gleaner.aggregates.prolog_rules import prolog_rules
from gleaner.logic.clauses import Clause
from gleaner.logic.naming import Namer
from gleaner.logic.terms import AND, AT_LEAST, NOT, Compound, Predicate, conjunction, variables, write
from gleaner.models.model import Model, Point
from gleaner.prolog.vetting import vet
from gleaner.report.layout import paragraphs
from gleaner.report.prolog_scorers import calibration_term, float_term, multiline_list, rule_files, scorer_term
from gleaner.report.text import describe_point

# SWI-Prolog's compiler turns these into instructions, even where the task defines a predicate of that name.
_TYPE_TESTS = {
    "var", "nonvar", "atom", "atomic", "number", "integer", "float", "rational", "compound", "callable", "string",
}  # fmt: skip
# A power that Prolog computes may differ from NumPy's in its last digit. A threshold is lowered by this share.
_RELATIVE_ERROR = 1e-14

_OPENING = """\
% The {method} model of {target}, written by Gleaner. Load it after the task's background:
%     swipl facts.pl model.pl
{usage}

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

_USAGE = """\
% score(+Example, -Score) scores any example, and {rule} holds at one operating point.
% {point}.
% gleaner_model:probability(+Example, -Probability) is its calibrated score."""
_USAGE_FOR_QUANTITY = "% score(+Example, -Score) gives the predicted number for any example."
_USAGE_FOR_CLASSES = (
    "% score(+Example, -Pairs) gives a pair Class-Probability for each class, with the likeliest first."
)

_REQUIRING = """\
% The clauses may call these only as predicates of the background: SWI-Prolog's own could do harm.
require_own(Head) :-
    functor(Head, Name, Arity),
    (   current_predicate(user:Name/Arity), \\+ predicate_property(user:Head, imported_from(_))
    ->  true
    ;   take_over(Head), assertz((user:Head :- throw(error(existence_error(background_predicate, Name/Arity), _))))
    )."""


def program(model: Model, point: Point | None = None) -> str:
    """The program defines score/2. For yes or no, it defines the target too: by default, at the point of best F1."""
    point = point or model.point_if_any(None, None)
    namer = Namer(model.legend.signatures)
    sections = [
        _opening(model, point),
        _requirements(model),
        _target_rule(model, point, namer) if point else "",
        "% The clauses, by number. Their bodies run among the background's predicates.",
        "\n".join(_clause(number, model.clauses[number].clause, namer) for number in sorted(model.scorer.used())),
        f"last_clause({len(model.clauses) - 1}).",
        f"scorer({scorer_term(model.scorer, range(len(model.clauses)))}).",
        f"calibration({calibration_term(model.estimate.calibration)}).",
        *map(_prolog_file, rule_files(model.scorer)),
        _evidence_rules(model, namer),
        _own_background(model),
    ]
    return paragraphs(section.rstrip() for section in sections)


def _opening(model: Model, point: Point | None) -> str:
    target = model.target.predicate
    if point:
        rule = f"gleaner_model:{target}" if model.legend.reads_target and not model.calls_itself else target
        usage = _USAGE.format(rule=rule, point=describe_point(model, point))
    else:
        usage = _USAGE_FOR_CLASSES if model.classes else _USAGE_FOR_QUANTITY
    return _OPENING.format(method=model.method, target=target, usage=usage, shape=_anonymous(model.target))


def _requirements(model: Model) -> str:
    """Directives that make sure that the predicates which the clauses call are the background's own."""
    defined = [model.target.predicate, *(fitted.predicate for fitted in model.facts)]
    defined += [clause.head.predicate for clause in model.program]
    needed = vet([learned.clause for learned in model.clauses], _helpers(model), defined)
    if not needed:
        return ""
    return "\n".join([_REQUIRING, *(f":- require_own({_anonymous(predicate.shape)})." for predicate in needed)])


def _target_rule(model: Model, point: Point, namer: Namer) -> str:
    """The rule by which the target holds for an example whose score reaches the threshold."""
    if model.calls_itself:
        return _own_clauses(model, namer)
    head = write(model.target, namer.names(Clause(model.target, ())))
    lowest_score = point.threshold - abs(point.threshold) * _RELATIVE_ERROR - model.scorer.rounding_error()
    rule = f"{head} :- score({head}, Score_), Score_ >= {float_term(lowest_score)}."
    if model.legend.reads_target:  # The clauses need the background's own target, so that must stay as it is.
        return f"gleaner_model:{rule}"
    return f"{_take_over(model.target.predicate)}\nuser:{rule}"


def _own_clauses(model: Model, namer: Namer) -> str:
    """A program that calls itself is the definition of the target."""
    defined = dict.fromkeys(clause.head.predicate for clause in model.program)
    lines = ["% The program.", *map(_take_over, defined)]
    for clause in model.program:
        as_called = Clause(clause.head, tuple(map(_called_by_name, clause.body)))
        lines.append(f"user:({as_called.text(namer.names(clause)).removesuffix('.')}).")
    return "\n".join(lines)


def _evidence_rules(model: Model, namer: Namer) -> str:
    """For each witness of a stack, a rule that gives the literals of its proof."""
    lines = []
    for number in sorted(model.scorer.witness_clauses()):
        clause = model.clauses[number].clause
        name = namer.names(clause)
        literals = ",".join(write(goal, name) for goal in clause.body if goal.name not in (NOT, AT_LEAST))
        lines.append(f"evidence({number}, {write(clause.head, name)}, [{literals}]) :- user:({_body(clause, name)}).")
    return "\n".join(lines)


def _helpers(model: Model) -> list[str]:
    return [*model.helpers, *prolog_rules(model.aggregates, model.date)]


def _own_background(model: Model) -> str:
    helpers = _helpers(model)
    if not helpers and not model.facts:
        return ""
    lines = ["% Gleaner's own rules, and facts that it made from the training examples."]
    if helpers:
        lines.append(f":- replace_rules({multiline_list(f'({rule})' for rule in helpers)}).")
    for fitted in model.facts:
        lines.append(_take_over(fitted.predicate))
        lines.extend(f"user:{fact}." for fact in fitted.texts())
    return "\n".join(lines)


def _prolog_file(name: str) -> str:
    return (resources.files("gleaner.report") / name).read_text(encoding="utf-8")


def _take_over(predicate: Predicate) -> str:
    return f":- take_over({_anonymous(predicate.shape)})."


def _anonymous(term: Compound) -> str:
    """The term with `_` for every variable."""
    return write(term, lambda _: "_")


def _clause(number: int, clause: Clause, namer: Namer) -> str:
    name = namer.names(clause)
    return f"holds({number}, {write(clause.head, name)}) :- user:({_body(clause, name)})."


def _body(clause: Clause, name: Callable[[int], str]) -> str:
    """The body, written so that Prolog does not backtrack in vain.

    A run of literals shares only the head's variables with the other runs. Its first proof will do, since another
    could not help a later run to succeed.
    """
    head_variables = set(variables(clause.head))
    runs = clause.runs()
    goals: list[Compound] = []
    for run in runs:
        literals = [_called_by_name(goal) for goal in run]
        whole = conjunction(literals)
        has_many_proofs = whole.name not in (NOT, AT_LEAST) and not head_variables >= set(variables(whole))
        if has_many_proofs and run is not runs[-1]:
            goals.append(Compound("once", (whole,)))
        else:
            goals.extend(literals)
    return ", ".join(write(goal, name) for goal in goals) or "true"


def _called_by_name(goal: Compound) -> Compound:
    """Wraps each type test in call/1, so that the task's own predicate of that name is the one that runs."""
    if goal.name in (NOT, AND, AT_LEAST):
        arguments = (_called_by_name(inner) if isinstance(inner, Compound) else inner for inner in goal.args)
        return Compound(goal.name, tuple(arguments))
    if goal.name in _TYPE_TESTS and len(goal.args) == 1:
        return Compound("call", (goal,))
    return goal
