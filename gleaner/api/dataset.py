"""A task that is loaded and ready for use."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gleaner.api.messages import python_errors
from gleaner.api.runtime import CACHE_MEGABYTES, Warn, all_cores, as_warnings
from gleaner.checks.summary import describe
from gleaner.database.given_examples import examples_of
from gleaner.errors import InputError
from gleaner.logic.clauses import Clause
from gleaner.models.model import Model
from gleaner.prepare.aggregate_offers import with_offers_from_modes
from gleaner.prepare.grouping import with_groups
from gleaner.prolog.reference import ReferenceProver
from gleaner.prolog.session import Session
from gleaner.support import cache
from gleaner.tables.schema import Schema
from gleaner.task.examples import Examples
from gleaner.task.task import Task
lazy from gleaner.checks.mistakes import find_mistakes
lazy from gleaner.engine.engine import Engine
lazy from gleaner.workflow.cross_validation import refolded
lazy from gleaner.workflow.scoring import check_target, engine_for


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """A task's background and examples, as `load_task`, `from_frames` and `from_graph` return them.

    Each data set has its own SWI-Prolog process, which starts when a rule is first needed.

    Examples
    --------
    >>> data = gleaner.load_task(gleaner.copy_example("daughter"))
    >>> data.X[0].tolist(), int(data.y[0])
    (['mary', 'ann'], 1)
    >>> data.with_examples([("eve", "tom"), ("ian", "tom")], [1, 0])
    daughter/2: 1 positive and 1 negative, with 9 facts.
    """

    task: Task
    session: Session
    jobs: int = field(default_factory=all_cores)
    cache_memory: int = CACHE_MEGABYTES
    warn: Warn = as_warnings
    digest: str = ""  # tells a checkpoint which data it belongs to. It is empty if the data cannot be identified
    reread: Callable[..., Dataset] | None = None  # loads the same data again, for the `model` that it is given

    def __repr__(self) -> str:
        return describe(self.task)[0]

    def __deepcopy__(self, _: Any) -> Dataset:
        return self  # nothing in it changes, and scikit-learn copies an estimator's parameters for every fit

    @property
    def file(self) -> str:
        return self.task.file

    @property
    def X(self) -> NDArray[np.object_]:
        """The examples' arguments as Prolog writes them, with one row per example."""
        return np.array(self.task.symbols.columns(self.task.examples.rows), object).T

    @property
    def y(self) -> NDArray[Any]:
        """1 for each positive example, and 0 for each negative. Otherwise each example's value or class."""
        examples = self.task.examples
        if examples.classes is not None:
            return np.array(self.task.classes, object)[examples.classes]
        return examples.labels.astype(np.int64) if examples.values is None else examples.values.copy()

    @property
    def groups(self) -> NDArray[np.int32] | None:
        """A number per example, shared by those that belong in one fold: the task's folds, or else its groups."""
        examples = self.task.examples
        return examples.folds if examples.folds.any() else examples.groups

    @python_errors()
    def with_examples(
        self, X: Any, y: ArrayLike | None = None, groups: ArrayLike | None = None, *, quantity: bool | None = None
    ) -> Dataset:
        """The same background with other examples.

        Parameters
        ----------
        X : list, array or data frame
            One row of arguments per example, or one fact per example as text.
        y : array of 1 and 0, optional
            The labels, which only learning and evaluating need.
        groups : array, optional
            Examples with the same value are never split between training and testing.
        quantity : bool, optional
            Whether `y` holds numbers to predict. By default it does if the data set's own label is a quantity.
        """
        if quantity is None:
            quantity = self.task.examples.is_quantity
        examples = examples_of(self.task, self.session, X, y, groups, quantity)
        task = replace(
            self.task, examples=examples, splits=[], withheld=None, unlabelled_rows=None, generated=0, grouped_by=""
        )
        digest = "" if y is None else self._digest_with(examples)  # only learning needs one
        reread = self.reread and partial(_reread_with_examples, self.reread, X, y, groups, quantity)
        return replace(self, task=with_groups(task), digest=digest, reread=reread)

    def with_unlabelled(self, X: Any) -> Dataset:
        """The same data set with these examples for the semi-supervised methods."""
        examples = examples_of(self.task, self.session, X, None, None)
        return replace(self, task=replace(self.task, unlabelled=examples.rows), digest=self._digest_with(examples))

    def _digest_with(self, examples: Examples) -> str:
        if not self.digest:
            return ""
        groups = None if examples.groups is None else examples.groups.tobytes()
        labels = examples.labels if examples.values is None else examples.values
        return cache.digest(self.digest, self.task.symbols.columns(examples.rows), labels.tobytes(), groups)

    @python_errors()
    def with_settings(self, settings: Mapping[str, object]) -> Dataset:
        """The same data set with other settings, such as `{"clauselength": 6}`."""
        if not settings:
            return self
        changed = self.task.settings
        for name, value in settings.items():
            changed = changed.with_value(name, str(value), "--set")
        task = replace(self.task, settings=changed)
        if changed.aggregates != self.task.settings.aggregates:
            task = with_offers_from_modes(task)
        reread = self.reread and partial(_reread_with_settings, self.reread, dict(settings))
        return replace(self, task=task, session=Session(task.background, changed), reread=reread)

    def for_model(self, model: Model) -> Dataset:
        """The data set as a model needs it. Tables that were loaded without the model are read again by its schema."""
        ours, theirs = self.task.schema, model.legend.schema
        if not self.reread or not ours or not theirs or ours is theirs:
            return self
        if ours == theirs and all(word in self.task.symbols for word in model.words()):
            return self
        return replace(self.reread(model=model, label=_chosen_label(ours, theirs)), jobs=self.jobs)

    def with_outside_of(self, model: Model) -> Dataset:
        """With its outside systems in the model's order. They are matched by name, or else taken as they were given."""
        wanted = model.scorer.outside_systems()
        given = self.task.outside
        if len(wanted) != len(given):
            needs = f"combines the outside systems {', '.join(wanted)}" if wanted else "combines no outside system"
            raise InputError(f"the model {needs}, and {len(given)} are given. Name one file for each, with --outside.")
        if sorted(wanted) == sorted(system.name for system in given) and len(set(wanted)) == len(wanted):
            given = sorted(given, key=lambda system: wanted.index(system.name))
        return replace(self, task=replace(self.task, outside=given))

    def for_testing(self) -> Dataset:
        """The test part of a supplied split, and otherwise the whole data set."""
        task = self.task.for_testing()
        return replace(self, task=task, session=self.session.over(task.background), digest="")

    def close(self) -> None:
        """End its SWI-Prolog process now. The process also ends with the data set, and starts again if it is needed."""
        self.session.close()

    def engine(self, clauses: Iterable[Clause] = ()) -> Engine:
        """An engine that can prove whatever the modes allow, and these clauses."""
        reference = ReferenceProver(self.session, self.task.examples)
        cache_bytes = self.cache_memory << 20
        return Engine(self.task, self.session, reference, clauses, cache_bytes // self.jobs, cache_bytes)

    def engine_to_learn(self, folds: int | None = None) -> Engine:
        """An engine for learning. It refuses a task in which `check` finds an error."""
        if not self.task.examples.labels.any():
            raise InputError(f"{self.task.file}: there are no positive examples to learn from.")
        engine = replace(self, task=refolded(self.task, folds)).engine()
        problems = find_mistakes(engine)
        self.warn(problem for problem in problems if problem.severity != "error")
        for problem in problems:
            if problem.severity == "error":
                raise InputError(str(problem))
        return engine

    def engine_to_apply(self, model: Model) -> Engine:
        """An engine for scoring with a model. It warns of whatever the model needs and the task lacks."""
        check_target(model, self.task)
        clauses = [learned.clause for learned in model.clauses]
        engine = engine_for(model, self.with_outside_of(model).engine(clauses))
        self.warn(self.session.over(engine.task.background).undefined_in(clauses, self.task.file))
        return engine


def _chosen_label(ours: Schema, theirs: Schema) -> str | None:
    """The label that the data was loaded with, if the model's table of examples is the same and its label is not."""
    target, label = ours.target, ours.target.label
    is_same_table = target.outside or target.table == theirs.target.table
    if not is_same_table or not label or label == theirs.target.label or label.columns == ("label",):
        return None
    return label.expression or label.columns[0]


def _reread_with_examples(
    reread: Callable[..., Dataset], X: Any, y: Any, groups: Any, quantity: bool, **keywords: Any
) -> Dataset:
    data = reread(**keywords)
    return data if "examples" in keywords else data.with_examples(X, y, groups, quantity=quantity)


def _reread_with_settings(reread: Callable[..., Dataset], settings: Mapping[str, object], **keywords: Any) -> Dataset:
    return reread(**keywords).with_settings(settings)
