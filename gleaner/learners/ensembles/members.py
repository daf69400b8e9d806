"""The members of an ensemble: models within a model, which share one list of clauses."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import islice

from gleaner.learners.ensembles.options import MembersOptions
from gleaner.learners.fit import Fit
from gleaner.learners.wrapping import LearnBase
from gleaner.logic.clauses import Clause
from gleaner.models.scorers import Average, Member
from gleaner.search.job import Runner
from gleaner.search.problem import Problem
from gleaner.task.rows import Mask


def pool_clauses(fits: Iterable[tuple[str, Fit]]) -> tuple[list[Clause], list[Member]]:
    """One list with each clause of the fits once, and a member per method and fit that refers to that list."""
    number_of: dict[Clause, int] = {}
    members = []
    for method, fit in fits:
        numbers = [number_of.setdefault(clause, len(number_of)) for clause in fit.clauses]
        members.append(Member(method, fit.scorer, numbers))
    return list(number_of), members


def learn_average(
    problem: Problem, options: MembersOptions, runner: Runner, learn_base: LearnBase, samples: Iterable[Mask]
) -> Fit:
    """The average of one model of the base method per sample."""
    fits = []
    # Every member scores at least one clause, so a tiny budget allows fewer members.
    for number, sample in enumerate(islice(samples, options.budget)):
        if runner.partial:
            break
        if not (sample & problem.labels).any():
            continue
        random_state = int(problem.random("member", number).integers(1 << 31))
        # The member keeps the problem's engine and so its fitted facts, since a model has only one set of those.
        member = Problem(problem.engine, sample, problem.tuning, random_state)
        member_options = replace(options.base_options(options.members), random_state=random_state)
        fits.append(learn_base(options.base_method, member, member_options, runner))
    clauses, members = pool_clauses((options.base_method, fit) for fit in fits)
    notes = [note for fit in fits for note in fit.notes]
    # The members' notes say much the same, so the first stands for all.
    return Fit(clauses, Average(members), notes[:1], log_odds=all(fit.log_odds for fit in fits))
