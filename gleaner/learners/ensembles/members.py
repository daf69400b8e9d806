"""Models within a model, which share one list of clauses."""

from collections.abc import Iterable
from dataclasses import replace

from gleaner.learners import methods
from gleaner.learners.fit import Fit
from gleaner.learners.options import MembersOptions
from gleaner.logic.clauses import Clause
from gleaner.models.scorers import Average, Member
from gleaner.search.job import Runner
from gleaner.search.problem import Problem
from gleaner.task.rows import Mask


def pooled(fits: Iterable[tuple[str, Fit]]) -> tuple[list[Clause], list[Member]]:
    numbers: dict[Clause, int] = {}
    members = [
        Member(method, fit.scorer, [numbers.setdefault(clause, len(numbers)) for clause in fit.clauses])
        for method, fit in fits
    ]
    return list(numbers), members


def average(problem: Problem, options: MembersOptions, runner: Runner, samples: Iterable[Mask]) -> Fit:
    """One model of the base method per sample. All keep the problem's fitted facts, since a model has one set."""
    [base], fits = options.base, []
    for number, sample in enumerate(samples):
        if not runner.partial and (sample & problem.labels).any() and number < (options.budget or options.members):
            state = int(problem.random("member", number).integers(1 << 31))
            member = Problem(problem.engine, sample, problem.tuning, state)
            fits.append(
                methods.learn(base, member, replace(options.of_base(base, options.members), random_state=state), runner)
            )
    clauses, members = pooled((base, fit) for fit in fits)
    notes = list(dict.fromkeys(note for fit in fits for note in fit.notes))[:1]
    return Fit(clauses, Average(members), notes, all(fit.log_odds for fit in fits))
