"""Fast inductive logic programming for skewed relational data.

>>> import gleaner
>>> data = gleaner.load_task(gleaner.copy_example("daughter"))
>>> model = gleaner.learn(data, "aleph")
>>> gleaner.evaluate(model, data).aurpc
1.0

Importing the package is instant, because each name is loaded when it is first used.
"""

import importlib

TYPE_CHECKING = False  # importing `typing` for this would delay the command line's handling of Ctrl-C
if TYPE_CHECKING:
    from typing import Any

    from gleaner.api.bundled import copy_example
    from gleaner.api.checking import CheckResult, check
    from gleaner.api.corpora import Corpus, corpus
    from gleaner.api.dataset import Dataset
    from gleaner.api.estimators import ClauseTransformer, GleanerClassifier, GleanerRegressor, aurpc_scorer
    from gleaner.api.explaining import explain, suggest, write_report
    from gleaner.api.extracting import Extraction, extract
    from gleaner.api.inspecting import bottom, cover
    from gleaner.api.learning import cross_validate, learn
    from gleaner.api.loading import from_frames, from_graph, load_task
    from gleaner.api.model import Model, load_model, show
    from gleaner.api.plotting import plot
    from gleaner.api.predicting import Predictions, evaluate, predict, rank, rank_in_batches
    from gleaner.api.rankings import Curve, Ranking, score
    from gleaner.api.runtime import GleanerWarning
    from gleaner.api.validation import CrossValidation
    from gleaner.errors import InputError
    from gleaner.metrics.curves import aurpc

_NAMES_BY_MODULE = {
    "api.bundled": ["copy_example"],
    "api.checking": ["CheckResult", "check"],
    "api.corpora": ["Corpus", "corpus"],
    "api.dataset": ["Dataset"],
    "api.estimators": ["ClauseTransformer", "GleanerClassifier", "GleanerRegressor", "aurpc_scorer"],
    "api.explaining": ["explain", "suggest", "write_report"],
    "api.extracting": ["Extraction", "extract"],
    "api.inspecting": ["bottom", "cover"],
    "api.learning": ["cross_validate", "learn"],
    "api.loading": ["from_frames", "from_graph", "load_task"],
    "api.model": ["Model", "load_model", "show"],
    "api.plotting": ["plot"],
    "api.predicting": ["Predictions", "evaluate", "predict", "rank", "rank_in_batches"],
    "api.rankings": ["Curve", "Ranking", "score"],
    "api.runtime": ["GleanerWarning"],
    "api.validation": ["CrossValidation"],
    "errors": ["InputError"],
    "metrics.curves": ["aurpc"],
}
__all__ = [
    "CheckResult", "ClauseTransformer", "Corpus", "CrossValidation", "Curve", "Dataset", "Extraction",
    "GleanerClassifier", "GleanerRegressor", "GleanerWarning", "InputError", "Model", "Predictions", "Ranking",
    "aurpc", "aurpc_scorer", "bottom", "check", "copy_example", "corpus", "cover", "cross_validate", "evaluate",
    "explain", "extract", "from_frames", "from_graph", "learn", "load_model", "load_task", "plot", "predict", "rank",
    "rank_in_batches", "score", "show", "suggest", "write_report",
]  # fmt: skip


def __getattr__(name: str) -> "Any":
    for module, names in _NAMES_BY_MODULE.items():
        if name in names:
            return getattr(importlib.import_module(f"gleaner.{module}"), name)
    raise AttributeError(f"module 'gleaner' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
