"""Learning and cross-validation on a whole graph."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from gleaner.api.graph import Graph, refuse_others
from gleaner.api.model import GraphModel
from gleaner.api.paths import AnyPath, checkpoint_path
from gleaner.api.plan import Plan, method_options
from gleaner.api.progress import Progress, SearchProgress
from gleaner.api.running import open_checkpoint
from gleaner.errors import InputError
from gleaner.learners.options import offered
from gleaner.links.reasoner import Reasoner
from gleaner.metrics.ranks import LinkRanking
from gleaner.support.files import replacing_files
from gleaner.support.stopping import Stop, StoppedError
from gleaner.task.folds import DEFAULT_FOLDS
from gleaner.task.graph import RELATION, KnowledgeGraph
from gleaner.workflow.graph_training import OPTIONS, GraphRun, train_graph

_METHODS = ("gleaner", "boost")


@dataclass(repr=False)
class GraphValidation:
    """For each method, a model per fold, and the ranking of the links that each model did not learn from."""

    models: dict[str, list[GraphModel]]
    rankings: dict[str, LinkRanking]

    @property
    def partial(self) -> bool:
        return any(model.partial for models in self.models.values() for model in models)

    @property
    def summaries(self) -> dict[str, dict[str, Any]]:
        return {method: ranking.summary() for method, ranking in self.rankings.items()}

    def __repr__(self) -> str:
        return "\n".join(f"{method}: {ranking.overall}." for method, ranking in self.rankings.items())

    def save(self, folder: AnyPath) -> None:
        """Write each model as METHOD/foldN.json."""
        outdated = [file for method in self.models for file in Path(folder, method).glob("fold*.json")]
        with replacing_files(Path(folder), outdated) as scratch:
            for method, models in self.models.items():
                for fold, model in enumerate(models, 1):
                    model.save(scratch / method / f"fold{fold}.json")


def check_plan(plan: Plan) -> None:
    refuse_others({"scheduler": plan.scheduler})
    for method, options in plan.methods.items():
        if method not in _METHODS:
            raise InputError(
                f"a whole graph is learned by gleaner or boost. {method} learns one relation, with --target."
            )
        changed = [option.name for option in offered(type(options)) if getattr(options, option.name) != option.default]
        refuse_others({name: True for name in changed if name not in OPTIONS})


def learn_by_plan(data: Graph, plan: Plan) -> tuple[GraphModel, GraphRun]:
    check_plan(plan)
    refuse_others({"folds": plan.folds})
    [(method, options)] = plan.methods.items()
    with Progress(plan.progress) as progress:
        run = GraphRun(data.jobs, plan.stop, open_checkpoint(plan, progress), SearchProgress(progress, 1, plan.stop))
        return GraphModel.of(train_graph(data.links, method, options, data.longest_chain, run)), run


def cross_validate_by_plan(data: Graph, plan: Plan) -> GraphValidation:
    """Each model gets an equal share of the time that is left."""
    check_plan(plan)
    folds = _folds(data.links, plan)
    result = GraphValidation({}, {})
    with Progress(plan.progress) as progress:
        models_left = len(folds) * len(plan.methods)
        checkpoint, searching = open_checkpoint(plan, progress), SearchProgress(progress, models_left, plan.stop)
        for method, options in plan.methods.items():
            ranks = []
            for fold in folds:
                run = GraphRun(
                    data.jobs, plan.stop, checkpoint, searching, Stop.after(plan.stop.seconds_left / models_left)
                )
                model = GraphModel.of(train_graph(fold, method, options, data.longest_chain, run))
                if plan.stop.interrupted:
                    raise StoppedError
                result.models.setdefault(method, []).append(model)
                ranks.append(Reasoner(model, fold).ranks(fold.test, data.jobs))
                searching.finish_model(run.scored)
                models_left -= 1
            relations = np.concatenate([fold.test[:, RELATION] for fold in folds])
            result.rankings[method] = LinkRanking.of(np.concatenate(ranks), relations, data.links.relations, "test")
    return result


def _folds(links: KnowledgeGraph, plan: Plan) -> list[KnowledgeGraph]:
    """The graph's own test links, or else random folds of its known links."""
    if len(links.test) and not plan.folds:
        return [links]
    count = plan.folds or DEFAULT_FOLDS
    if len(links.known) < count:
        raise InputError(f"{links.file}: {count} folds need as many links, and the graph has {len(links.known)}.")
    folds = np.random.default_rng(plan.random_state).permutation(len(links.known)) % count
    return [replace(links, known=links.known[folds != fold], test=links.known[folds == fold]) for fold in range(count)]


def _plan(
    methods: Sequence[str],
    *,
    folds: int | None = None,
    time_limit: float | None = None,
    checkpoint: AnyPath | None = None,
    resume: bool = False,
    scheduler: str | None = None,
    progress: bool = False,
    unlabelled: Any = None,
    trace: AnyPath | None = None,
    **options: Any,
) -> Plan:
    refuse_others({"unlabelled": unlabelled, "trace": trace})
    by_method = method_options(methods, options, outside=False, unlabelled=False)
    return Plan(by_method, Stop.after(time_limit), folds, checkpoint_path(checkpoint), resume, scheduler, progress)


def learn(data: Graph, method: str = "gleaner", **options: Any) -> GraphModel:
    plan = _plan([method], **options)
    try:
        model, _ = learn_by_plan(data, plan)
    except StoppedError:
        raise TimeoutError("the time limit came before there was a model.") from None
    if not model.partial:
        remove_checkpoint(plan)
    return model


def cross_validate(data: Graph, methods: str | Sequence[str] = "gleaner", **options: Any) -> GraphValidation:
    plan = _plan([methods] if isinstance(methods, str) else methods, **options)
    try:
        result = cross_validate_by_plan(data, plan)
    except StoppedError:
        raise TimeoutError("the time limit came before every fold had a model.") from None
    if not result.partial:
        remove_checkpoint(plan)
    return result


def remove_checkpoint(plan: Plan) -> None:
    """Call this once a whole result is safe."""
    if plan.checkpoint:
        plan.checkpoint.unlink(missing_ok=True)
