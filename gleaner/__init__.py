"""Fast inductive logic programming for skewed relational data. Each name is loaded when it is first used."""

import importlib

TYPE_CHECKING = False  # importing `typing` for this would delay the command line's handling of Ctrl-C
if TYPE_CHECKING:
    from typing import Any

    from gleaner.api.dataset import Dataset
    from gleaner.api.estimators import ClauseTransformer, GleanerClassifier, aurpc_scorer
    from gleaner.api.learning import CrossValidation, cross_validate, learn
    from gleaner.api.loading import from_frames, from_graph, load_task
    from gleaner.api.predicting import Predictions, evaluate, explain, predict, suggest, write_report
    from gleaner.errors import InputError
    from gleaner.metrics.curves import aurpc
    from gleaner.models.model import Model
    from gleaner.models.model_file import load_model

_HOMES = {
    "api.dataset": "Dataset",
    "api.estimators": "ClauseTransformer GleanerClassifier aurpc_scorer",
    "api.learning": "CrossValidation cross_validate learn",
    "api.loading": "from_frames from_graph load_task",
    "api.predicting": "Predictions evaluate explain predict suggest write_report",
    "errors": "InputError",
    "metrics.curves": "aurpc",
    "models.model": "Model",
    "models.model_file": "load_model",
}
__all__ = [
    "ClauseTransformer", "CrossValidation", "Dataset", "GleanerClassifier", "InputError", "Model", "Predictions",
    "aurpc", "aurpc_scorer", "cross_validate", "evaluate", "explain", "from_frames", "from_graph", "learn",
    "load_model", "load_task", "predict", "suggest", "write_report",
]  # fmt: skip


def __getattr__(name: str) -> "Any":
    for home, names in _HOMES.items():
        if name in names.split():
            return getattr(importlib.import_module(f"gleaner.{home}"), name)
    raise AttributeError(f"module 'gleaner' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
