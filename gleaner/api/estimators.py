"""scikit-learn estimators. `X` has a row of arguments per example, and the background is a parameter."""

from collections.abc import Mapping
from dataclasses import replace
from os import PathLike
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.metrics import make_scorer
from sklearn.utils.validation import check_is_fitted, column_or_1d

from gleaner.api.dataset import Dataset
from gleaner.api.learning import learn
from gleaner.api.loading import from_frames, from_graph, load_task
from gleaner.api.predicting import scores_of
from gleaner.api.runtime import all_cores
from gleaner.database.frames import columns_of
from gleaner.database.sheets import plain_name
from gleaner.engine.bulk.matching import match, on_threads
from gleaner.errors import InputError
from gleaner.learners.logistic import as_features
from gleaner.logic.naming import Namer
from gleaner.metrics.curves import aurpc

aurpc_scorer = make_scorer(aurpc, response_method=("decision_function", "predict_proba"))


class _Learner(BaseEstimator):
    """`background` is a Dataset, a task's path, a dict of data frames or a networkx graph. Its examples are ignored.

    `options` has any other option of the method, and `settings` those of the task, such as clauselength.
    """

    def __init__(
        self,
        background: Any = None,
        target: str | None = None,
        *,
        method: str = "gleaner",
        seeds: int | None = None,
        clauses: int | None = None,
        max_clauses: int | None = None,
        options: Mapping[str, Any] | None = None,
        settings: Mapping[str, Any] | None = None,
        recall: float | None = None,
        precision: float | None = None,
        random_state: int = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.background, self.target, self.method = background, target, method
        self.seeds, self.clauses, self.max_clauses = seeds, clauses, max_clauses
        self.options, self.settings, self.recall, self.precision = options, settings, recall, precision
        self.random_state, self.n_jobs = random_state, n_jobs

    def fit(self, X: Any, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """The greater of the two labels is the positive one. Examples of one group stay together for tuning."""
        self.classes_, labels = np.unique(column_or_1d(y), return_inverse=True)
        if len(self.classes_) != 2:
            raise ValueError(f"y must have two classes, and has {len(self.classes_)}.")
        jobs = self.n_jobs if self.n_jobs and self.n_jobs > 0 else all_cores()
        self.data_ = replace(self._load(X, labels), jobs=jobs).with_examples(X, labels, groups)
        named = {name: getattr(self, name) for name in ("seeds", "clauses", "max_clauses", "random_state")}
        options = {name: value for name, value in named.items() if value is not None} | dict(self.options or {})
        self.model_ = learn(self.data_, self.method, **options)
        return self

    def _load(self, X: Any, labels: NDArray[np.int64]) -> Dataset:
        background, target = self.background, self.target or "target"
        if isinstance(background, Dataset):
            return background.with_settings(self.settings or {})
        if isinstance(background, str | PathLike):
            return load_task(background, self.target, settings=self.settings, labelled=False)
        if isinstance(background, Mapping):
            others = {name: frame for name, frame in background.items() if plain_name(name) != plain_name(target)}
            return from_frames(others | {target: columns_of(X) | {"label": labels}}, target, settings=self.settings)
        if hasattr(background, "is_multigraph"):
            return from_graph(background, target, settings=self.settings)
        raise InputError("the background must be a Dataset, a task's path, a dict of data frames or a networkx graph.")

    def _about(self, X: Any) -> Dataset:
        check_is_fitted(self)
        return self.data_.with_examples(X)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.input_tags.categorical = tags.target_tags.required = True
        return tags


class GleanerClassifier(ClassifierMixin, _Learner):
    """It predicts at the operating point with that `recall` or `precision`, or else at the one of best F1."""

    def decision_function(self, X: Any) -> NDArray[np.float64]:
        """The score less the operating point's threshold, so that it is above 0 for what is called positive."""
        data = self._about(X)
        threshold = self.model_.point(self.recall, self.precision).threshold
        return scores_of(self.model_, data) - np.nextafter(threshold, -np.inf)

    def predict(self, X: Any) -> NDArray[Any]:
        called = self.decision_function(X) > 0
        return self.classes_[called.astype(np.int64)]

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        data = self._about(X)
        probabilities = self.model_.estimate.calibration(scores_of(self.model_, data))
        return np.column_stack([1 - probabilities, probabilities])


class ClauseTransformer(TransformerMixin, _Learner):
    """A column per learned clause, with 1 where it covers the example."""

    def transform(self, X: Any) -> sparse.csr_matrix:
        data = self._about(X)
        engine, size = data.engine_to_apply(self.model_), len(data.task.examples)
        clauses = [learned.clause for learned in self.model_.clauses]
        matches = match(engine, clauses, engine.everything, on_threads(data.jobs))
        features = as_features(matches, np.arange(size), size)[1:].T.tocsr()
        # Much of scikit-learn takes only 32-bit indices, which this constructor chooses where they fit.
        return sparse.csr_matrix((features.data, features.indices, features.indptr), features.shape)

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        check_is_fitted(self)
        written = Namer(self.model_.legend.signatures).text
        return np.array([written(learned.clause) for learned in self.model_.clauses], object)
