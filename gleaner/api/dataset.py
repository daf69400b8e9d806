"""A task that is loaded and ready for use."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gleaner.api.runtime import CACHE_MEGABYTES, Warn, all_cores, as_warnings
from gleaner.checks.new_tables import check_new_tables
from gleaner.checks.summary import describe
from gleaner.database.frames import examples_of
from gleaner.errors import InputError
from gleaner.logic.clauses import Clause
from gleaner.models.model import Model
from gleaner.models.scorers import Stack
from gleaner.prepare.grouping import with_groups
from gleaner.prolog.reference import ReferenceProver
from gleaner.prolog.session import Session
from gleaner.task.task import Task

if TYPE_CHECKING:
    from gleaner.engine.engine import Engine


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """A task's background and examples. Its SWI-Prolog process starts when a rule is first needed."""

    task: Task
    session: Session
    jobs: int = field(default_factory=all_cores)
    cache_memory: int = CACHE_MEGABYTES
    warn: Warn = as_warnings

    def __repr__(self) -> str:
        return "\n".join(describe(self.task)[:1])

    def __deepcopy__(self, _: Any) -> "Dataset":
        return self  # nothing in it changes, and scikit-learn copies an estimator's parameters for every fit

    @property
    def X(self) -> NDArray[np.object_]:
        """The examples' arguments as Prolog writes them, a row each."""
        return np.array(self.task.symbols.columns(self.task.examples.rows), object).T

    @property
    def y(self) -> NDArray[np.int64]:
        return self.task.examples.labels.astype(np.int64)

    @property
    def groups(self) -> NDArray[np.int32] | None:
        """A number per example, shared by those that belong in one fold: the task's folds, or else its groups."""
        examples = self.task.examples
        return examples.folds if examples.folds.any() else examples.groups

    def with_examples(self, X: Any, y: ArrayLike | None = None, groups: ArrayLike | None = None) -> "Dataset":
        """The same background with other examples: rows of arguments, or facts as text."""
        examples = examples_of(self.task, self.session, X, y, groups)
        task = replace(self.task, examples=examples, splits=[], withheld=None, generated=0, grouped_by="")
        return replace(self, task=with_groups(task))

    def with_settings(self, settings: Mapping[str, object]) -> "Dataset":
        changed = self.task.settings
        for name, value in settings.items():
            changed = changed.with_value(name, str(value), "settings")
        session = Session(self.task.background, changed) if settings else self.session
        return replace(self, task=replace(self.task, settings=changed), session=session)

    def with_outside_of(self, model: Model) -> "Dataset":
        """With its outside systems in the model's order. They go by name, or else by the order given."""
        wanted, given = model.scorer.outside if isinstance(model.scorer, Stack) else [], self.task.outside
        if len(wanted) != len(given):
            needs = f"combines the outside systems {', '.join(wanted)}" if wanted else "combines no outside system"
            raise InputError(f"the model {needs}, and {len(given)} are given. Name one file for each, with --outside.")
        if sorted(wanted) == sorted(system.name for system in given) and len(set(wanted)) == len(wanted):
            given = sorted(given, key=lambda system: wanted.index(system.name))
        return replace(self, task=replace(self.task, outside=given))

    def for_testing(self) -> "Dataset":
        """The test part of a supplied split, and otherwise the whole."""
        task = self.task.for_testing()
        return replace(self, task=task, session=self.session.over(task.background))

    def close(self) -> None:
        """End its SWI-Prolog process now. It also ends with the data set, and starts again if it is needed."""
        self.session.close()

    def engine(self, clauses: Iterable[Clause] = ()) -> "Engine":
        from gleaner.engine.engine import Engine

        reference = ReferenceProver(self.session, self.task.examples)
        cache_bytes = self.cache_memory << 20
        return Engine(self.task, self.session, reference, clauses, cache_bytes // self.jobs, cache_bytes)

    def engine_to_learn(self, folds: int | None = None) -> "Engine":
        """It refuses a task in which `check` finds an error."""
        from gleaner.checks.mistakes import find_mistakes
        from gleaner.workflow.cross_validation import refolded

        if not self.task.examples.labels.any():
            raise InputError(f"{self.task.file}: there are no positive examples to learn from.")
        engine = replace(self, task=refolded(self.task, folds)).engine()
        problems = find_mistakes(engine)
        self.warn(problem for problem in problems if problem.severity != "error")
        if errors := [problem for problem in problems if problem.severity == "error"]:
            raise InputError(str(errors[0]))
        return engine

    def engine_to_apply(self, model: Model) -> "Engine":
        from gleaner.workflow.scoring import check_target, engine_for

        check_target(model, self.task)
        clauses = [learned.clause for learned in model.clauses]
        engine = engine_for(model, self.with_outside_of(model).engine(clauses))
        self.warn(self.session.over(engine.task.background).undefined_in(clauses, self.task.file))
        self.warn(check_new_tables(model, self.task))
        return engine
