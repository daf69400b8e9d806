"""The table of the learning methods, and `learn`, which runs any of them.

To add a method, write a file with `learn(problem, options, runner) -> Fit`, and give it an entry at the end of this
file. The commands and the Python interface then offer it. If it has options of its own, declare them as
`boosting/options.py` does. To let wrappers such as `bagging` build on it, name it in `wrapping.BASES`.

An entry imports its learner only when it runs. Numba, SciPy and scikit-learn are slow to load, so `--help` loads none
of them, and a method loads only those that it uses.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from gleaner.learners.boosting.options import BoostOptions, ForestOptions, RankBoostOptions
from gleaner.learners.common_options import Options
from gleaner.learners.covering.options import AlephOptions, EnsembleOptions, WeightedOptions
from gleaner.learners.ensembles.options import MembersOptions, StackOptions
from gleaner.learners.gleaner_options import GleanerOptions
from gleaner.learners.semisupervised.options import CotrainOptions, EmOptions

if TYPE_CHECKING:
    from gleaner.learners.fit import Fit
    from gleaner.search.job import Runner
    from gleaner.search.problem import Problem

OwnOptions = TypeVar("OwnOptions", bound=Options)
Learner = Callable[["Problem", OwnOptions, "Runner"], "Fit"]


@dataclass(frozen=True)
class Method(Generic[OwnOptions]):
    options_class: type[OwnOptions]
    learn: Learner[OwnOptions]


TABLE: dict[str, Method[Any]] = {}  # by name, in the order in which `--help` lists them


def learn(method: str, problem: Problem, options: Options, runner: Runner) -> Fit:
    """Learn by the method of that name, and shorten the result if it has more than `options.max_clauses` clauses."""
    if problem.task.examples.classes is not None:
        from gleaner.learners.boosting import classes

        return classes.learn(problem, options, lambda own, shared: learn(method, own, shared, runner))
    fit = TABLE[method].learn(problem, options, runner)
    if options.max_clauses and len(fit.clauses) > options.max_clauses:
        from gleaner.learners.boosting.shortening import shorten  # it loads SciPy

        return shorten(problem, fit, options.max_clauses, runner)
    return fit


def _entry(name: str, options_class: type[OwnOptions]) -> Callable[[Learner[OwnOptions]], None]:
    """Put a function in the table. The type checker makes sure that it takes this class of options."""

    def add(learner: Learner[OwnOptions]) -> None:
        TABLE[name] = Method(options_class, learner)

    return add


@_entry("gleaner", GleanerOptions)
def _gleaner(problem: Problem, options: GleanerOptions, runner: Runner) -> Fit:
    from gleaner.learners import gleaner

    return gleaner.learn(problem, options, runner)


@_entry("aleph", AlephOptions)
def _aleph(problem: Problem, options: AlephOptions, runner: Runner) -> Fit:
    from gleaner.learners.covering import aleph

    return aleph.learn(problem, options, runner)


@_entry("aleph-ensemble", EnsembleOptions)
def _aleph_ensemble(problem: Problem, options: EnsembleOptions, runner: Runner) -> Fit:
    from gleaner.learners.covering import aleph_ensemble

    return aleph_ensemble.learn(problem, options, runner)


@_entry("weighted", WeightedOptions)
def _weighted(problem: Problem, options: WeightedOptions, runner: Runner) -> Fit:
    from gleaner.learners.covering import weighted

    return weighted.learn(problem, options, runner)


@_entry("rankboost", RankBoostOptions)
def _rankboost(problem: Problem, options: RankBoostOptions, runner: Runner) -> Fit:
    from gleaner.learners.boosting import rankboost

    return rankboost.learn(problem, options, runner)


@_entry("boost", BoostOptions)
def _boost(problem: Problem, options: BoostOptions, runner: Runner) -> Fit:
    from gleaner.learners.boosting import boost

    return boost.learn(problem, options, runner)


@_entry("forest", ForestOptions)
def _forest(problem: Problem, options: ForestOptions, runner: Runner) -> Fit:
    from gleaner.learners.boosting import forest

    return forest.learn(problem, options, runner)


@_entry("bagging", MembersOptions)
def _bagging(problem: Problem, options: MembersOptions, runner: Runner) -> Fit:
    from gleaner.learners.ensembles import bagging

    return bagging.learn(problem, options, runner, learn_base=learn)


@_entry("committee", MembersOptions)
def _committee(problem: Problem, options: MembersOptions, runner: Runner) -> Fit:
    from gleaner.learners.ensembles import committee

    return committee.learn(problem, options, runner, learn_base=learn)


@_entry("stack", StackOptions)
def _stack(problem: Problem, options: StackOptions, runner: Runner) -> Fit:
    from gleaner.learners.ensembles import stack

    return stack.learn(problem, options, runner, learn_base=learn)


@_entry("cotrain", CotrainOptions)
def _cotrain(problem: Problem, options: CotrainOptions, runner: Runner) -> Fit:
    from gleaner.learners.semisupervised import cotrain

    return cotrain.learn(problem, options, runner, learn_base=learn)


@_entry("em", EmOptions)
def _em(problem: Problem, options: EmOptions, runner: Runner) -> Fit:
    from gleaner.learners.semisupervised import em

    return em.learn(problem, options, runner, learn_base=learn)
