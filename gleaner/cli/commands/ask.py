"""The command `ask`."""

from pathlib import Path

import click
import msgspec

from gleaner.cli.parameters import COUNT, MODEL, PATH
from gleaner.cli.replies import Reply, command, paragraphs, warn
from gleaner.cli.task_options import TaskSource, with_task
from gleaner.errors import InputError
from gleaner.report.layout import printable, table
from gleaner.support.wording import counted
lazy from gleaner.api.asking import Answer, Candidate, answer_all
lazy from gleaner.api.model import GraphModel, open_model
lazy from gleaner.formats.queries import parse_statement, read_statements

_QUERIES_ON_SCREEN = 20


@command
@MODEL
@with_task
@click.argument("typed", metavar="[QUERY]...", nargs=-1)
@click.option("--queries", type=PATH, metavar="FILE", help="A graph's own lines, each with ? for the unknown.")
@click.option("--top", type=COUNT, default=10, show_default=True, help="The most answers for each query.")
def ask(model_file: Path, source: TaskSource, typed: tuple[str, ...], queries: Path | None, top: int) -> Reply:
    """Find the best values for the variable in each QUERY, such as 'lives_in(ann,X)', with MODEL and TASK's facts."""
    statements = [*map(parse_statement, typed), *(read_statements(queries) if queries else ())]
    if not statements:
        raise InputError("give a query, such as 'lives_in(ann,X)', or a file of them with --queries.")
    model = open_model(model_file, warn)
    data = source.load_graph() if isinstance(model, GraphModel) else source.load(labelled=False, model=model)
    answers = answer_all(model, data, statements, top)
    return Reply(lambda: {"answers": msgspec.to_builtins(answers)}, lambda: _describe(answers))


def _describe(answers: list[Answer]) -> str:
    sections = list(map(_section, answers[:_QUERIES_ON_SCREEN]))
    if len(answers) > _QUERIES_ON_SCREEN:
        sections.append(f"--json has the answers of all {counted(len(answers), 'query', 'queries')}.")
    return paragraphs(*sections)


def _section(answer: Answer) -> str:
    if not answer.candidates:
        return f"{printable(answer.query)} has no answers."
    rows = table(["answer", "score", "probability", "because"], map(_row, answer.candidates), left=[0, 3])
    return f"{printable(answer.query)}\n{rows}"


def _row(candidate: Candidate) -> list[str]:
    name = f"{candidate.label} ({candidate.value})" if candidate.label else candidate.value
    reason = candidate.reason
    because = (", ".join(reason.facts) or reason.clause) if reason else ""
    return [printable(name), f"{candidate.score:.3f}", f"{candidate.probability:.3f}", printable(because)]
