"""Writes a scorer as a Prolog term. The rules of value/3 in scoring.pl and stacking.pl turn that into a score."""

import math
from collections.abc import Iterable, Sequence
from typing import assert_never

from gleaner.logic.atoms import quote
from gleaner.metrics.calibration import Calibration
from gleaner.metrics.losses import LEAST_LOG_ODDS
from gleaner.models.scorers import (
    FLOOR,
    Average,
    Classes,
    Forest,
    Member,
    Program,
    Scorer,
    Stack,
    SystemWeights,
    Theories,
    Tree,
    Voting,
    Weighted,
)


def scorer_term(scorer: Scorer, clauses: Sequence[int]) -> str:
    """In the term, the scorer's clause n has the number `clauses[n]`."""
    match scorer:
        case Voting():
            return _voting(scorer, clauses)
        case Theories():
            theories = (list_term(clauses[number] for number in theory) for theory in scorer.theories)
            return f"theories({multiline_list(theories)})"
        case Program():
            return scorer_term(scorer.as_theory(), clauses)
        case Weighted():
            return f"weighted({scorer.how}, {multiline_list(map(_pair, clauses, scorer.weights, strict=True))})"
        case Forest():
            return f"average({multiline_list(_tree(tree, clauses) for tree in scorer.trees)})"
        case Average():
            return f"average({multiline_list(_member(member, clauses) for member in scorer.members)})"
        case Stack():
            return _stack(scorer, clauses)
        case Classes():
            return _classes(scorer, clauses)
        case _:
            assert_never(scorer)


def rule_files(scorer: Scorer) -> list[str]:
    """The files that evaluate the scorer's term. Only a stack's program is asked for outside systems' outputs."""
    if isinstance(scorer, Stack):
        return ["scoring.pl", "stacking.pl"]
    return ["scoring.pl"]


def _voting(voting: Voting, clauses: Sequence[int]) -> str:
    theories = []
    for number, theory in enumerate(voting.theories):
        members = list_term(clauses[clause] for clause in theory.clauses)
        votes = list_term(_pair(vote.at_least, vote.precision) for vote in voting.votes_of(number))
        theories.append(f"theory({members}, {votes})")
    return f"voting({float_term(voting.power)}, {float_term(FLOOR)}, {multiline_list(theories)})"


def _classes(scorer: Classes, clauses: Sequence[int]) -> str:
    terms = []
    for owner, name in enumerate(scorer.names):
        own = [number for number, its_owner in enumerate(scorer.owners) if its_owner == owner]
        log_odds = Weighted("sum", [scorer.weights[number] for number in own])
        terms.append(f"class({quote(name)}, {scorer_term(log_odds, [clauses[number] for number in own])})")
    return f"classes({float_term(LEAST_LOG_ODDS)}, {multiline_list(terms)})"


def _tree(tree: Tree, clauses: Sequence[int]) -> str:
    terms: dict[int, str] = {}
    for node in reversed(range(len(tree.tests))):  # A node's children follow it, so their terms are ready.
        if tree.is_leaf(node):
            terms[node] = f"leaf({float_term(tree.values[node])})"
        else:
            terms[node] = f"if({clauses[tree.tests[node]]},{terms[tree.yes[node]]},{terms[tree.no[node]]})"
    return terms[0]


def _member(member: Member, clauses: Sequence[int]) -> str:
    return scorer_term(member.scorer, [clauses[number] for number in member.clauses])


def _stack(stack: Stack, clauses: Sequence[int]) -> str:
    properties = [clauses[number] for number in stack.properties]
    bases = (
        f"base({_member(base, clauses)}, {float_term(base.answers_from)}, {list_term(base.witnesses)})"
        for base in stack.bases
    )
    arguments = [
        multiline_list(bases),
        list_term(map(quote, stack.outside)),
        multiline_list(_system_weights(system, properties) for system in stack.systems),
        float_term(stack.constant),
        scorer_term(Weighted("sum", stack.weights), properties),
    ]
    return f"stack({', '.join(arguments)})"


def _system_weights(system: SystemWeights, properties: Sequence[int]) -> str:
    arguments = [
        calibration_term(system.calibration),
        *map(float_term, (system.silent, system.weight, system.overlap, system.document_share)),
        scorer_term(Weighted("sum", system.by_property), properties),
    ]
    return f"system({', '.join(arguments)})"


def calibration_term(calibration: Calibration) -> str:
    points = zip(calibration.scores, calibration.probabilities, strict=True)
    return list_term(f"at({float_term(score)},{float_term(probability)})" for score, probability in points)


def float_term(value: float) -> str:
    """Prolog needs a decimal point before an exponent, so `1e-06` becomes `1.0e-06`."""
    text = repr(float(value))
    if math.isfinite(value) and "." not in text:
        return text.replace("e", ".0e")
    return text


def _pair(key: int, value: float) -> str:
    """Prolog would read two minus signs in a row as one operator. Even -0.0 has a sign, which `abs` removes."""
    if value < 0:
        return f"{key}-({float_term(value)})"
    return f"{key}-{float_term(abs(value))}"


def list_term(items: Iterable[object]) -> str:
    return f"[{','.join(map(str, items))}]"


def multiline_list(items: Iterable[str]) -> str:
    return list_term(f"\n    {item}" for item in items)
