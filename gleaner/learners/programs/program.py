"""The method `program`. It runs a search for clean labels and one for noisy labels, until it is sure which suits."""

import math
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from gleaner.learners.fit import Fit
from gleaner.learners.programs.believing import explains_much, has_contradictions, is_believed, is_rival, is_sure
from gleaner.learners.programs.objective import Objective, Program
from gleaner.learners.programs.options import ProgramOptions
from gleaner.learners.programs.outlines import Outlines
from gleaner.learners.programs.running import Runner as ProgramRunner
from gleaner.learners.programs.search import Search
from gleaner.learners.programs.tools import Tools
from gleaner.learners.programs.work import Work
from gleaner.logic.clauses import Clause
from gleaner.models.scorers import Program as ProgramScorer
from gleaner.search.job import Job, Runner
from gleaner.search.problem import Problem
from gleaner.support.stopping import StoppedError
from gleaner.support.wording import counted

_HEAD_START = 0.1  # units of work for the search of clean labels, which is all that an easy task needs
_LESSER_SHARE = 0.25  # of the work, for the search that seems not to suit
_POSITIVES_FOR_FULL_SHARE = 80  # fewer seldom pay for a program and its errors, so the noisy search gets less
# The patience is so many times longer while the best program has errors, and while it explains little.
_PATIENCE_WITH_ERRORS = 3
_PATIENCE_WITHOUT_ANSWER = 12


@dataclass
class Outcome:
    clauses: list[Clause]
    errors: int
    is_clean: bool
    is_proved: bool
    notes: list[str]


def learn(problem: Problem, options: ProgramOptions, runner: Runner) -> Fit:
    outcomes = runner.map(partial(_find_program, options), problem, [None], options.budget or 0)
    outcome = outcomes[0] if outcomes else Outcome([], problem.totals[0], options.labels != "noisy", False, [])
    scorer = ProgramScorer(len(outcome.clauses), outcome.errors, outcome.is_clean, outcome.is_proved)
    return Fit(outcome.clauses, scorer, outcome.notes)


def _find_program(options: ProgramOptions, job: Job, _: None) -> Outcome:
    work = Work(lambda: job.stopped, job.count)
    race = _Race(Tools(job.problem, work), options)
    with suppress(StoppedError):
        while not (job.stopped or job.cost.scored >= (options.budget or math.inf) or race.is_over()):
            race.take_turn()
        race.finish()
    objective = race.leader.objective
    best = objective.best
    return Outcome(best.clauses, best.errors, objective.is_clean, race.leader.is_proved, race.notes())


class _Race:
    def __init__(self, tools: Tools, options: ProgramOptions) -> None:
        self._tools = tools
        self._patience = options.patience
        problem = tools.problem
        limits = [limit for limit in (options.max_clauses, problem.task.settings.max_clauses) if limit]
        recursion = None
        if tools.language.calls:
            runner = ProgramRunner(tools)
            recursion = runner, Outlines(tools, runner)

        def search(is_clean: bool) -> Search:
            return Search(tools, Objective(problem, is_clean, min(limits, default=None)), recursion)

        may_be_clean = options.labels == "clean" or (options.labels == "auto" and not has_contradictions(problem))
        self._clean = search(is_clean=True) if may_be_clean else None
        self._noisy = search(is_clean=False) if options.labels != "clean" else None
        self._best: Program | None = None
        self._improved_at = 0.0

    @property
    def leader(self) -> Search:
        """The search whose program is the answer, as things stand."""
        clean, noisy = self._clean, self._noisy
        if not clean or not noisy:
            only = clean or noisy
            assert only
            return only
        return clean if is_believed(clean.objective, noisy.objective, self._tools.language) else noisy

    def take_turn(self) -> None:
        min(self._running(), key=self._claim).take_turn()
        if self.leader.objective.best is not self._best:
            self._best = self.leader.objective.best
            self._improved_at = self._tools.work.done

    def _running(self) -> list[Search]:
        return [search for search in (self._clean, self._noisy) if search and not search.is_over]

    def _claim(self, search: Search) -> float:
        """The search with the lowest goes next."""
        if not self._clean or not self._noisy:
            return 0
        clean, noisy = self._clean.objective, self._noisy.objective
        if search is self._clean:
            is_doubted = is_rival(noisy) and search is not self.leader
            return (search.spent - _HEAD_START) / (_LESSER_SHARE if is_doubted else 1)
        if is_sure(clean, self._tools.language):
            return math.inf
        share = 1 if clean.best.errors or search is self.leader else _LESSER_SHARE
        return search.spent / share / min(len(noisy.positives) / _POSITIVES_FOR_FULL_SHARE, 1)

    def is_over(self) -> bool:
        leader = self.leader.objective
        if not self._running() or (self.leader.is_over and leader.is_clean and not leader.best.errors):
            return True
        patience = self._patience
        if leader.best.errors:
            patience *= _PATIENCE_WITH_ERRORS if explains_much(leader) else _PATIENCE_WITHOUT_ANSWER
        return self._tools.work.done - self._improved_at > patience

    def finish(self) -> None:
        for search in self._running():
            search.finish()

    def notes(self) -> list[str]:
        objective = self.leader.objective
        notes = []
        if not len(objective.negatives) and self._tools.problem.totals[1]:
            notes.append(
                "no negatives are given, so the program is the smallest that covers the positives, and may cover far "
                "more. As in Popper, the generated negatives are only counted. Add some negatives to exs.pl."
            )
        if not objective.best.clauses or (objective.is_clean and objective.best.errors):
            notes.append(self._why_no_fit())
        elif self._clean and self.leader is not self._clean and not self._clean.objective.best.errors:
            size = self._clean.objective.best.size
            notes.append(
                f"the labels are taken to be noisy, since the smallest program found that fits them all has {size} "
                "literals. To get it, pass --labels clean."
            )
        return notes

    def _why_no_fit(self) -> str:
        problem, language, objective = self._tools.problem, self._tools.language, self.leader.objective
        task = problem.task
        missed = counted(objective.best.missed, "positive is", "positives are")
        if objective.is_clean and has_contradictions(problem):
            return f"{missed} not covered, since some example is both positive and negative. Pass --labels noisy."
        if not language.in_bodies:
            return "there is no program, since no mode gives a literal for a body. `gleaner check` shows the modes."
        wanted = "fits every example" if objective.is_clean else "has fewer literals plus errors than the empty one"
        if not self.leader.is_over:
            advice = "Raise --patience or --time-limit, or check that the background can express the target."
            return f"no program that {wanted} was found, and {missed} not covered. {advice}"
        limits = f"max_vars ({language.most_variables}) or clauselength ({task.settings.clauselength})"
        if objective.most_clauses:
            limits = f"max_clauses ({objective.most_clauses}), {limits}"
        recursion = "" if task.asks_for_recursion else ", or pass --set enable_recursion=true"
        which = "within the task's limits" if self.leader.is_exhaustive else "that could be tried"
        return (
            f"no program {which} {wanted}, and {missed} not covered. "
            f"Add background knowledge, or raise {limits} with --set{recursion}."
        )
