"""From a knowledge graph to a model of all its relations, with threads, a time limit and a checkpoint."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace

import msgspec
import numpy as np
import xxhash

from gleaner.learners.graphs.assembly import assemble
from gleaner.learners.graphs.constants import Constants, find_constants, no_constants
from gleaner.learners.graphs.draft import Draft
from gleaner.learners.graphs.setting import Setting
from gleaner.learners.graphs.stages import STAGES, run_stage
from gleaner.learners.options import Options
from gleaner.links.reasoner import Reasoner
from gleaner.metrics.ranks import RankFigures
from gleaner.models.graph_model import GraphModel
from gleaner.support import cache
from gleaner.support.checkpoint import Checkpoint
from gleaner.support.stopping import Stop, StoppedError
from gleaner.task.graph import RELATION, KnowledgeGraph

OPTIONS = ("tune", "random_state", "max_clauses")  # those of a method that apply to a whole graph

# A graph without tuning links spares this share of its own for the estimate, within these bounds.
_TUNING_SHARE, _LEAST_TUNING, _MOST_TUNING = 0.05, 30, 2000
_MOST_ESTIMATED = 20_000  # tuning links. More would hardly sharpen the estimate
_ESTIMATED_IN_A_HURRY = 500  # after a stop


@dataclass
class GraphRun:
    threads: int
    stop: Stop
    checkpoint: Checkpoint | None
    progress: Callable[[int, float], None]
    share_of_time: Stop = field(default_factory=Stop)  # if several models share one time limit
    resumed: int = 0  # the candidate clauses that an earlier run scored
    scored: int = 0


def train_graph(graph: KnowledgeGraph, method: str, options: Options, longest_chain: int, run: GraphRun) -> GraphModel:
    graph = _with_tuning(graph.without_test(), options)
    setting = Setting(
        graph,
        votes_only=method != "boost",
        longest_chain=longest_chain,
        max_clauses=options.max_clauses,
        random_state=options.random_state,
        is_stopped=lambda: not (run.stop.seconds_left and run.share_of_time.seconds_left),
    )
    links = [xxhash.xxh3_128_hexdigest(part.tobytes()) for part in (graph.known, graph.tuning)]
    name = cache.digest(cache.code_digest(), graph.entities, links, method, options, longest_chain)
    learner = _Learner(setting, run, name)
    is_whole = all(map(learner.run_stage, range(len(STAGES))))
    if not learner.drafts:
        raise StoppedError
    fields = {name: asdict(options)[name] for name in OPTIONS}
    model = assemble(setting, learner.results(), method=method, options=fields, partial=not is_whole, estimate=None)
    if len(graph.tuning):
        most = _MOST_ESTIMATED if is_whole else _ESTIMATED_IN_A_HURRY
        estimated = np.random.default_rng(options.random_state).permutation(graph.tuning)[:most]
        model.estimate = RankFigures.of(Reasoner(model, graph).ranks(estimated, run.threads).ravel())
    return model


def _with_tuning(graph: KnowledgeGraph, options: Options) -> KnowledgeGraph:
    """Set some known links aside, if there are no tuning links or a share is asked for. Each relation keeps one."""
    if options.tune is not None:
        count = round(options.tune * len(graph.known))
    elif len(graph.tuning) or _TUNING_SHARE * len(graph.known) < _LEAST_TUNING:
        return graph
    else:
        count = min(round(_TUNING_SHARE * len(graph.known)), _MOST_TUNING)
    order = np.random.default_rng(options.random_state).permutation(len(graph.known))
    spare = np.delete(order, np.unique(graph.known[order, RELATION], return_index=True)[1])[:count]
    return replace(graph, known=np.delete(graph.known, spare, axis=0), tuning=graph.known[spare])


class _Learner:
    """Takes all the relations through one stage after another. No result depends on the threads."""

    def __init__(self, setting: Setting, run: GraphRun, name: str) -> None:
        self.setting, self.run, self.name = setting, run, name
        self.drafts: dict[int, Draft] = {}
        self.constants: dict[int, Constants] = {}
        sizes = np.bincount(setting.graph.known[:, RELATION])
        self.largest_first = np.argsort(-sizes, kind="stable")[
            : np.count_nonzero(sizes)
        ].tolist()  # a fold may empty one
        self.time_shares = np.sqrt(sizes) / np.sqrt(sizes).sum()
        self.share_done = 0.0

    def run_stage(self, stage: int) -> bool:
        """Whether every relation finished it."""
        finished = 0
        with ThreadPoolExecutor(self.run.threads) as executor:
            jobs = [executor.submit(self._improved, relation, stage) for relation in self.largest_first]
            try:
                for job in as_completed(jobs):
                    with suppress(StoppedError):
                        self._take(job.result(), stage)
                        finished += 1
            except BaseException:
                self.run.stop.interrupted = True
                raise
        return finished == len(jobs)

    def _key(self, relation: int, stage: int) -> str:
        return f"{self.name}-{relation}-{stage}"

    def _saved(self, relation: int, stage: int) -> msgspec.Raw | None:
        return self.run.checkpoint.saved.get(self._key(relation, stage)) if self.run.checkpoint else None

    def _improved(self, relation: int, stage: int) -> Draft:
        self.setting.check_stop()
        if relation not in self.constants:
            self.constants[relation] = find_constants(self.setting, relation)
        if saved := self._saved(relation, stage):
            return msgspec.json.decode(saved, type=Draft)
        constants = self.constants[relation]
        earlier = self.drafts.get(relation) or Draft.first(self.setting, relation, constants.group_count)
        return run_stage(self.setting, earlier, constants, stage)

    def _take(self, draft: Draft, stage: int) -> None:
        run, relation = self.run, draft.relation
        scored = draft.scored - (self.drafts[relation].scored if stage else 0)
        self.drafts[relation] = draft
        if self._saved(relation, stage):
            run.resumed += scored
        else:
            run.scored += scored
            if run.checkpoint:
                run.checkpoint.add(self._key(relation, stage), draft)
        self.share_done += STAGES[stage].time_share * self.time_shares[relation]
        run.progress(run.scored, self.share_done)

    def results(self) -> list[tuple[Draft, Constants]]:
        """A relation that was not reached ranks its answers by how popular they are."""
        return [
            (self.drafts[relation], self.constants[relation])
            if relation in self.drafts
            else (Draft.first(self.setting, relation, 0), no_constants())
            for relation in range(len(self.time_shares))
        ]
