"""Fast inductive logic programming for skewed relational data.

>>> import gleaner
>>> data = gleaner.load_task(gleaner.copy_example("daughter"))
>>> model = gleaner.learn(data, "aleph")
>>> gleaner.evaluate(model, data).aurpc
1.0

Importing the package is instant, because each name is loaded when it is first used.
"""

lazy from gleaner.api.asking import ask
lazy from gleaner.api.bundled import copy_example
lazy from gleaner.api.checking import CheckResult, check
lazy from gleaner.api.corpora import Corpus, corpus
lazy from gleaner.api.dataset import Dataset
lazy from gleaner.api.estimators import ClauseTransformer, GleanerClassifier, GleanerRegressor, aurpc_scorer
lazy from gleaner.api.explaining import explain, suggest, write_report
lazy from gleaner.api.extracting import Extraction, extract
lazy from gleaner.api.graph import Graph
lazy from gleaner.api.inspecting import bottom, cover
lazy from gleaner.api.learning import cross_validate, learn
lazy from gleaner.api.loading import from_frames, from_graph, load_task
lazy from gleaner.api.model import GraphModel, Model, load_model, show
lazy from gleaner.api.plotting import plot
lazy from gleaner.api.predicting import Predictions, evaluate, predict, rank, rank_in_batches
lazy from gleaner.api.rankings import Curve, Ranking, score
lazy from gleaner.api.runtime import GleanerWarning
lazy from gleaner.api.validation import CrossValidation
lazy from gleaner.errors import InputError
lazy from gleaner.metrics.curves import aurpc

__all__ = [
    "CheckResult", "ClauseTransformer", "Corpus", "CrossValidation", "Curve", "Dataset", "Extraction",
    "GleanerClassifier", "GleanerRegressor", "GleanerWarning", "Graph", "GraphModel", "InputError", "Model",
    "Predictions", "Ranking", "ask", "aurpc", "aurpc_scorer", "bottom", "check", "copy_example", "corpus", "cover",
    "cross_validate", "evaluate", "explain", "extract", "from_frames", "from_graph", "learn", "load_model", "load_task",
    "plot", "predict", "rank", "rank_in_batches", "score", "show", "suggest", "write_report",
]  # fmt: skip
