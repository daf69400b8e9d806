"""What the commands do and print for a whole knowledge graph."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msgspec

from gleaner.api import graph_learning, graph_predicting
from gleaner.api.graph import Graph, refuse_others
from gleaner.api.graph_predicting import ScoredLinks
from gleaner.api.model import GraphModel
from gleaner.api.paths import check_not_input, check_output_file
from gleaner.api.plan import Plan
from gleaner.cli.replies import Reply, paragraphs
from gleaner.cli.running import describe_cost, stopped_reply
from gleaner.cli.signals import INTERRUPTED, raising_after, stopping_on_interrupt
from gleaner.cli.task_options import TaskSource
from gleaner.formats.table_files import write_table
from gleaner.report import graph_text
from gleaner.report.layout import printable, table
from gleaner.support.stopping import StoppedError
from gleaner.support.wording import counted

_ROWS_ON_SCREEN = 25
_MATCHES_ON_SCREEN = 8


@contextmanager
def _running(source: TaskSource, plan: Plan) -> Iterator[Graph]:
    graph_learning.check_plan(plan)
    with raising_after(plan.stop.seconds_left, StoppedError):
        data = source.load_graph()
    with stopping_on_interrupt(plan.stop):
        yield data


def learn(source: TaskSource, plan: Plan, output: Path) -> Reply:
    started = time.monotonic()
    try:
        with _running(source, plan) as data:
            check_not_input(output, data.links.files)
            loaded = time.monotonic()
            model, run = graph_learning.learn_by_plan(data, plan)
            model.save(output)
    except StoppedError:
        return stopped_reply(plan.stop, {"clauses_scored": 0}, "any relation had a model")
    if not model.partial:
        graph_learning.remove_checkpoint(plan)
    cost: dict[str, Any] = {"clauses_scored": run.scored, "clauses_resumed": run.resumed, "partial": model.partial}
    cost |= {"load_seconds": loaded - started, "search_seconds": time.monotonic() - loaded}
    figures = msgspec.structs.asdict(model.estimate) if model.estimate else {}
    result = {"model": str(output), "relations": len(model.relations), "clauses": model.clause_count, **cost}
    result |= {f"tuning_{name}": figure for name, figure in figures.items()}
    lines = [graph_text.overview(model), describe_cost(cost), f"Saved {output}. Read it with: gleaner show {output}"]
    return Reply(result, paragraphs(*lines), INTERRUPTED if plan.stop.interrupted else 0)


def cv(source: TaskSource, plan: Plan, output: Path) -> Reply:
    try:
        with _running(source, plan) as data:
            result = graph_learning.cross_validate_by_plan(data, plan)
    except StoppedError:
        return stopped_reply(plan.stop, {"methods": {}}, "every fold had a model")
    result.save(output)
    if not result.partial:
        graph_learning.remove_checkpoint(plan)
    data_of_reply = {"methods": result.summaries, "partial": result.partial}
    return Reply(data_of_reply, paragraphs(repr(result), f"Wrote each method's models under {output}."))


def evaluate(model: GraphModel, source: TaskSource, **options: Any) -> Reply:
    ranking = graph_predicting.evaluate(model, source.load_graph(), **options)
    return Reply(ranking.summary(), paragraphs(graph_text.figures_table(model, ranking.by_relation), repr(ranking)))


def report(model: GraphModel, source: TaskSource, output: Path, **options: Any) -> Reply:
    ranking = graph_predicting.write_report(model, source.load_graph(), output, **options)
    return Reply(
        {"file": str(output), "examples": ranking.standing, "mrr": ranking.mrr},
        f"Wrote {output}, with figures from {ranking.standing} links. Open it in a browser.",
    )


def explain(model: GraphModel, source: TaskSource, example: str, all_matches: bool, **options: Any) -> Reply:
    found = graph_predicting.explain(model, source.load_graph(), example, **options)
    shown = found.matches if all_matches else found.matches[:_MATCHES_ON_SCREEN]
    matched = counted(len(found.matches), "clause")
    lines = [f"{found.example} scores {found.score:.3f}, from an intercept of {found.intercept:.3f} and {matched}."]
    if found.known:
        lines.append("The graph has this link already.")
    for match in shown:
        lines += ["", f"{match.weight:+7.3f}  {match.clause}"]
        if match.facts:
            lines.append(f"{'':9}{', '.join(match.facts)}")
    if rest := found.matches[len(shown) :]:
        total = sum(match.weight or 0 for match in rest)
        lines += ["", f"{total:+7.3f}  from {counted(len(rest), 'lighter clause')}, which --all lists"]
    return Reply(msgspec.to_builtins(found), "\n".join(map(printable, lines)))


def predict(model: GraphModel, source: TaskSource, output: Path | None, **options: Any) -> Reply:
    examples = source.options["examples"]
    data = source.load_graph(examples=None)
    if output:
        check_output_file(output)
        check_not_input(output, [examples, *data.links.files])
    return _links_reply("predictions", graph_predicting.rank(model, data, examples, **options), output)


def suggest(model: GraphModel, source: TaskSource, output: Path | None, top: int, **options: Any) -> Reply:
    refuse_others(options)
    data = source.load_graph()
    if output:
        check_not_input(output, data.links.files)
    return _links_reply("missing", graph_predicting.suggest(model, data, top=top), output)


def _links_reply(key: str, found: ScoredLinks, output: Path | None) -> Reply:
    columns = found.columns
    last_line = ""
    if output:
        write_table(output, columns)
        last_line = f"Wrote {counted(len(found.links), 'link')} to {output}."
    elif len(found.links) > _ROWS_ON_SCREEN:
        last_line = f"-o FILE writes all {len(found.links):,}."
    rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    cells = [
        [printable(shown), f"{row['score']:.3f}", *([printable(row["facts"])] if "facts" in row else [])]
        for shown, row in zip(found.shown, rows[:_ROWS_ON_SCREEN], strict=False)
    ]
    header = ["link", "score", "because"] if "facts" in columns else ["link", "score"]
    text = table(header, cells, left=range(0, len(header), 2))
    return Reply({key: rows, "ranked": len(rows)}, paragraphs(text, last_line))
