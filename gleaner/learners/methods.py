"""The table of the learning methods, and `learn`, which runs any of them.

To add a method, write a file with `learn(problem, options, runner) -> Fit`, and give it an entry at the end of this
file. The commands and the Python interface then offer it. If it has options of its own, declare them as
`boosting/options.py` does. To let wrappers such as `bagging` build on it, name it in `wrapping.BASES`.

An entry imports its learner only when it runs. Numba, SciPy and scikit-learn are slow to load, so `--help` loads none
of them, and a method loads only those that it uses.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from gleaner.learners.boosting.options import BoostOptions, ForestOptions, RankBoostOptions
from gleaner.learners.common_options import Options
from gleaner.learners.covering.options import AlephOptions, EnsembleOptions, WeightedOptions
from gleaner.learners.ensembles.options import MembersOptions, StackOptions
from gleaner.learners.gleaner_options import GleanerOptions
from gleaner.learners.programs.options import ProgramOptions
from gleaner.learners.semisupervised.options import CotrainOptions, EmOptions
lazy from gleaner.learners import gleaner
lazy from gleaner.learners.boosting import boost, classes, forest, rankboost
lazy from gleaner.learners.boosting.shortening import shorten
lazy from gleaner.learners.covering import aleph, aleph_ensemble, weighted
lazy from gleaner.learners.ensembles import bagging, committee, stack
lazy from gleaner.learners.fit import Fit
lazy from gleaner.learners.programs import program
lazy from gleaner.learners.semisupervised import cotrain, em
lazy from gleaner.search.job import Runner
lazy from gleaner.search.problem import Problem

type Learner[OwnOptions: Options] = Callable[[Problem, OwnOptions, Runner], Fit]


@dataclass(frozen=True)
class Method[OwnOptions: Options]:
    options_class: type[OwnOptions]
    learn: Learner[OwnOptions]


TABLE: dict[str, Method[Any]] = {}  # by name, in the order in which `--help` lists them


def learn(method: str, problem: Problem, options: Options, runner: Runner) -> Fit:
    """Learn by the method of that name, and shorten the result if it has more than `options.max_clauses` clauses."""
    if problem.task.examples.classes is not None:
        return classes.learn(problem, options, lambda own, shared: learn(method, own, shared, runner))
    fit = TABLE[method].learn(problem, options, runner)
    if options.max_clauses and len(fit.clauses) > options.max_clauses:
        return shorten(problem, fit, options.max_clauses, runner)
    return fit


def _entry[OwnOptions: Options](name: str, options_class: type[OwnOptions]) -> Callable[[Learner[OwnOptions]], None]:
    """Put a function in the table. The type checker makes sure that it takes this class of options."""

    def add(learner: Learner[OwnOptions]) -> None:
        TABLE[name] = Method(options_class, learner)

    return add


@_entry("gleaner", GleanerOptions)
def _gleaner(problem: Problem, options: GleanerOptions, runner: Runner) -> Fit:
    return gleaner.learn(problem, options, runner)


@_entry("aleph", AlephOptions)
def _aleph(problem: Problem, options: AlephOptions, runner: Runner) -> Fit:
    return aleph.learn(problem, options, runner)


@_entry("aleph-ensemble", EnsembleOptions)
def _aleph_ensemble(problem: Problem, options: EnsembleOptions, runner: Runner) -> Fit:
    return aleph_ensemble.learn(problem, options, runner)


@_entry("weighted", WeightedOptions)
def _weighted(problem: Problem, options: WeightedOptions, runner: Runner) -> Fit:
    return weighted.learn(problem, options, runner)


@_entry("rankboost", RankBoostOptions)
def _rankboost(problem: Problem, options: RankBoostOptions, runner: Runner) -> Fit:
    return rankboost.learn(problem, options, runner)


@_entry("boost", BoostOptions)
def _boost(problem: Problem, options: BoostOptions, runner: Runner) -> Fit:
    return boost.learn(problem, options, runner)


@_entry("forest", ForestOptions)
def _forest(problem: Problem, options: ForestOptions, runner: Runner) -> Fit:
    return forest.learn(problem, options, runner)


@_entry("program", ProgramOptions)
def _program(problem: Problem, options: ProgramOptions, runner: Runner) -> Fit:
    return program.learn(problem, options, runner)


@_entry("bagging", MembersOptions)
def _bagging(problem: Problem, options: MembersOptions, runner: Runner) -> Fit:
    return bagging.learn(problem, options, runner, learn_base=learn)


@_entry("committee", MembersOptions)
def _committee(problem: Problem, options: MembersOptions, runner: Runner) -> Fit:
    return committee.learn(problem, options, runner, learn_base=learn)


@_entry("stack", StackOptions)
def _stack(problem: Problem, options: StackOptions, runner: Runner) -> Fit:
    return stack.learn(problem, options, runner, learn_base=learn)


@_entry("cotrain", CotrainOptions)
def _cotrain(problem: Problem, options: CotrainOptions, runner: Runner) -> Fit:
    return cotrain.learn(problem, options, runner, learn_base=learn)


@_entry("em", EmOptions)
def _em(problem: Problem, options: EmOptions, runner: Runner) -> Fit:
    return em.learn(problem, options, runner, learn_base=learn)
