"""scikit-learn estimators. `X` has a row of arguments per example, and the background is a parameter."""

from collections.abc import Mapping
from dataclasses import replace
from os import PathLike
from typing import Any, Self, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, TransformerMixin
from sklearn.metrics import make_scorer
from sklearn.utils import ClassifierTags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from gleaner.api.dataset import Dataset
from gleaner.api.learning import learn
from gleaner.api.loading import from_frames, from_graph, load_dataset
from gleaner.api.messages import python_errors
from gleaner.api.predicting import asked_about, scores_of
from gleaner.api.runtime import all_cores
from gleaner.engine.bulk.matching import match, on_threads
from gleaner.errors import InputError
from gleaner.learners.logistic import as_features
from gleaner.logic.naming import Namer
from gleaner.metrics.curves import aurpc
from gleaner.tables.schema import ROW
from gleaner.tables.sources.frames import columns_of
from gleaner.tables.table import plain_name

# For the parameter `scoring` of scikit-learn's cross-validation and searches.
aurpc_scorer = make_scorer(aurpc, response_method=("decision_function", "predict_proba"))


class _Learner(BaseEstimator):
    """The parameters and the fitting that the estimators share."""

    _is_for_quantity = False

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
        random_state: int | np.random.RandomState | None = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.background = background
        self.target = target
        self.method = method
        self.seeds = seeds
        self.clauses = clauses
        self.max_clauses = max_clauses
        self.options = options
        self.settings = settings
        self.recall = recall
        self.precision = precision
        self.random_state = random_state
        self.n_jobs = n_jobs

    @python_errors()
    def fit(self, X: Any, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Learn a model.

        Parameters
        ----------
        X : list, array or data frame
            One row of arguments per example, or one fact per example as text. If the background is a dict of
            frames, X is the target's table, and may have further columns that describe the examples.
        y : array
            Two different labels, of which the greater is the positive one. For a regressor, numbers.
        groups : array, optional
            Examples with the same value stay together when some are set aside for tuning.
        """
        X = _checked_examples(X)
        labels = self._encode_labels(y)
        jobs = self.n_jobs if self.n_jobs and self.n_jobs > 0 else all_cores()
        data = replace(self._load(X, labels), jobs=jobs)
        self.data_ = data.with_examples(self._arguments(X, data), labels, groups, quantity=self._is_for_quantity)
        arity = self.data_.task.examples.rows.shape[1]
        self.n_features_in_ = max(_width(X), arity)  # a whole fact in one column counts as its arguments
        self.model_ = learn(self.data_, self.method, **self._method_options())
        return self

    def _arguments(self, X: Any, data: Dataset) -> Any:
        """Where X has become the target's table and has no key, its rows go by their numbers."""
        if isinstance(self.background, Mapping) and data.task.schema and data.task.schema.target.arguments == (ROW,):
            return range(1, len(next(iter(columns_of(X).values()))) + 1)
        return X

    def _encode_labels(self, y: ArrayLike) -> NDArray[Any]:
        """Sets `classes_`, and returns 1 for each example of the greater class and 0 for the others."""
        y = validate_data(self, y=y)
        check_classification_targets(y)
        self.classes_, labels = np.unique(y, return_inverse=True)
        if len(self.classes_) > 2:
            raise InputError(f"Only binary classification is supported, and y has {len(self.classes_)} classes.")
        if len(self.classes_) < 2:
            raise InputError("y has only one class. Give both positive and negative examples.")
        return labels

    def _method_options(self) -> dict[str, Any]:
        seed = self.random_state
        if isinstance(seed, np.random.RandomState):
            seed = int(seed.randint(np.iinfo(np.int32).max))
        named = {"seeds": self.seeds, "clauses": self.clauses, "max_clauses": self.max_clauses, "random_state": seed}
        return {name: value for name, value in named.items() if value is not None} | dict(self.options or {})

    def _load(self, X: Any, labels: NDArray[Any]) -> Dataset:
        background = self.background
        target = self.target or "target"
        if isinstance(background, Dataset):
            return background.with_settings(self.settings or {})
        if isinstance(background, str | PathLike):
            return load_dataset(background, self.target, settings=self.settings, labelled=False)
        if isinstance(background, Mapping):
            tables = {name: frame for name, frame in background.items() if plain_name(name) != plain_name(target)}
            # A column of few different numbers would be read as yes or no. `fit` puts the true values in its place.
            stand_ins = np.arange(len(labels)) + 2 if self._is_for_quantity else labels
            tables[target] = columns_of(X) | {"label": stand_ins}
            return from_frames(tables, target, settings=self.settings)
        if hasattr(background, "is_multigraph"):
            return cast(Dataset, from_graph(background, target, settings=self.settings))  # since it has a target
        raise InputError("the background must be a Dataset, a task's path, a dict of data frames or a networkx graph.")

    def _data_with(self, X: Any) -> Dataset:
        """The fitted background with these examples."""
        check_is_fitted(self)
        X = _checked_examples(X)
        # A frame's columns go by their names, and one column of text may hold whole facts.
        if isinstance(X, np.ndarray) and not (_width(X) == 1 and X.dtype.kind in "OU"):
            validate_data(self, X, reset=False, dtype=None, ensure_2d=X.ndim > 1 or self.n_features_in_ > 1)
        schema = self.model_.legend.schema
        if isinstance(self.background, Mapping) and schema and _width(X) > len(schema.target.arguments):
            X = columns_of(X)  # it names the columns of an array as `fit` did
        return asked_about(self.model_, self.data_, X) or self.data_.with_examples(X)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = True
        tags.input_tags.categorical = True
        tags.target_tags.required = True
        if not self._is_for_quantity:
            tags.classifier_tags = ClassifierTags(multi_class=False)  # the transformer needs two classes too
        return tags


def _width(X: Any) -> int:
    if hasattr(X, "shape"):
        return X.shape[1] if len(X.shape) > 1 else 1
    return len(columns_of(X))


def _checked_examples(X: Any) -> Any:
    """Arrays go through scikit-learn's checks. Frames and lists do not, since their values would lose their types."""
    is_frame = hasattr(X, "columns")
    if sparse.issparse(X) or (hasattr(X, "__array__") and not is_frame):
        return check_array(X, dtype=None, ensure_2d=False, input_name="X")
    return X


class GleanerClassifier(ClassifierMixin, _Learner):
    """A binary classifier of relational examples.

    Parameters
    ----------
    background : Dataset, path, dict of data frames, or networkx graph
        The facts and rules about the examples. Any examples of its own are not used.
    target : str, optional
        The predicate, relation or table to learn, if the background has several.
    method : str, default "gleaner"
        Any method of `learn`.
    seeds, clauses, max_clauses : int, optional
        The method's options of these names.
    options : dict, optional
        Any other options of the method, such as `{"tune": 0.2}`.
    settings : dict, optional
        Settings of the task, such as `{"clauselength": 6}`.
    recall, precision : float, optional
        `predict` uses the operating point that reaches this recall or this precision. By default it has the best F1.
    random_state : int, RandomState or None, default 0
        The seed of all random choices. None is the same as 0.
    n_jobs : int, optional
        The number of threads. By default all cores are used, so set it to 1 under a parallel search.

    Attributes
    ----------
    model_ : Model
    classes_ : array
        The negative label and the positive one.
    n_features_in_ : int
        The number of columns in X, where a fact as text counts as its arguments.

    Examples
    --------
    >>> data = gleaner.load_task(gleaner.copy_example("daughter"))
    >>> classifier = gleaner.GleanerClassifier(data, method="aleph").fit(data.X, data.y)
    >>> classifier.predict([("eve", "tom"), ("ian", "tom")]).tolist()
    [1, 0]
    """

    @python_errors()
    def decision_function(self, X: Any) -> NDArray[np.float64]:
        """The score minus the operating point's threshold, so that it is above 0 where `predict` says positive."""
        data = self._data_with(X)
        threshold = self.model_.point(self.recall, self.precision).threshold
        return scores_of(self.model_, data) - np.nextafter(threshold, -np.inf)

    def predict(self, X: Any) -> NDArray[Any]:
        """The label of each example at the operating point."""
        is_positive = self.decision_function(X) > 0
        return self.classes_[is_positive.astype(np.int64)]

    @python_errors()
    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """The calibrated probabilities of the negative and the positive label, with one row per example."""
        data = self._data_with(X)
        probabilities = self.model_.estimate.calibration(scores_of(self.model_, data))
        return np.column_stack([1 - probabilities, probabilities])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        tags.classifier_tags.poor_score = True  # X holds the names of things, and alone says nothing about them
        return tags


class GleanerRegressor(RegressorMixin, _Learner):
    """Predicts a number for relational examples, by boosting clauses for the least absolute error.

    Parameters
    ----------
    background, target, seeds, max_clauses, options, settings, random_state, n_jobs
        As for `GleanerClassifier`.

    Attributes
    ----------
    model_, n_features_in_
        As for `GleanerClassifier`.

    Examples
    --------
    >>> data = gleaner.load_task(gleaner.copy_example("daughter"))
    >>> regressor = gleaner.GleanerRegressor(data).fit(data.X, 10 * data.y + 5)
    >>> regressor.predict([("eve", "tom"), ("ian", "tom")]).round().tolist()
    [15.0, 5.0]
    """

    _is_for_quantity = True
    method = "boost"
    clauses = None

    def __init__(
        self,
        background: Any = None,
        target: str | None = None,
        *,
        seeds: int | None = None,
        max_clauses: int | None = None,
        options: Mapping[str, Any] | None = None,
        settings: Mapping[str, Any] | None = None,
        random_state: int | np.random.RandomState | None = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.background = background
        self.target = target
        self.seeds = seeds
        self.max_clauses = max_clauses
        self.options = options
        self.settings = settings
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _encode_labels(self, y: ArrayLike) -> NDArray[Any]:
        return validate_data(self, y=y, y_numeric=True)

    @python_errors()
    def predict(self, X: Any) -> NDArray[np.float64]:
        """The number that the model predicts for each example."""
        data = self._data_with(X)
        return scores_of(self.model_, data)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.regressor_tags.poor_score = True  # X holds the names of things, and alone says nothing about them
        return tags


class ClauseTransformer(TransformerMixin, _Learner):
    """Turns relational examples into features for any other estimator: one column per learned clause.

    Parameters
    ----------
    background, target, method, seeds, clauses, max_clauses, options, settings, random_state, n_jobs
        As for `GleanerClassifier`.
    recall, precision
        These have no effect on the features.

    Attributes
    ----------
    model_, classes_, n_features_in_
        As for `GleanerClassifier`.

    Examples
    --------
    >>> data = gleaner.load_task(gleaner.copy_example("daughter"))
    >>> gleaner.ClauseTransformer(data, method="aleph").fit_transform(data.X, data.y).shape
    (6, 2)
    """

    @python_errors()
    def transform(self, X: Any) -> sparse.csr_matrix:
        """A sparse matrix with a row per example, and with 1 in the column of each clause that covers it."""
        data = self._data_with(X)
        engine = data.engine_to_apply(self.model_)
        size = len(data.task.examples)
        clauses = [learned.clause for learned in self.model_.clauses]
        matches = match(engine, clauses, engine.everything, on_threads(data.jobs))
        features = as_features(matches, np.arange(size), size)[1:].T.tocsr()  # the first feature is the intercept
        # Much of scikit-learn takes only 32-bit indices, which this constructor chooses where they fit.
        return sparse.csr_matrix((features.data, features.indices, features.indptr), features.shape)

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        """The clause of each column, as text."""
        check_is_fitted(self)
        namer = Namer(self.model_.legend.signatures)
        return np.array([namer.text(learned.clause) for learned in self.model_.clauses], object)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float32"]  # which the output always is
        return tags
