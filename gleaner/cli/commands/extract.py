"""The command `extract`."""

import sys
import textwrap
from itertools import islice
from pathlib import Path
from typing import Any, NoReturn

import click
import msgspec

from gleaner.cli.parameters import MODEL, PATH, PRECISION, RECALL, THREADS, point_as_json
from gleaner.cli.replies import Reply, command, paragraphs, warn
from gleaner.support.wording import counted
lazy from gleaner.api import extracting
lazy from gleaner.api.extracting import Extraction
lazy from gleaner.report.layout import WIDTH
lazy from gleaner.report.text import describe_point
lazy from gleaner.text.results import Found, one_line

_RELATIONS_ON_SCREEN = 25


@command
@MODEL
@click.argument("texts", metavar="TEXT_FILE...", type=PATH, nargs=-1, required=True)
@RECALL
@PRECISION
@click.option("-o", "--output", type=PATH, help="Write all relations to this file, or for brat to this folder.")
@click.option(
    "--format",
    type=click.Choice(["tsv", "jsonl", "brat"]),
    help="The format to write. By default it follows from the output's name: .tsv, .jsonl, or no suffix for brat.",
)
@click.option("--pipeline", metavar="NAME", help="The spaCy pipeline, if it has moved.  [default: the model's]")
@click.option("--trust", is_flag=True, help="Let the model's rules use the shell, files and the network.")
@click.option(
    "--jobs", type=THREADS, default=2, show_default=True, help="With 2 or more, a second process parses the texts."
)
def extract(
    model_file: Path, texts: tuple[Path, ...], output: Path | None, format: str | None, **options: Any
) -> Reply:
    """Find the relation of MODEL in text files or folders, best first.

    Without --recall or --precision, it uses the operating point with the best F1.
    """
    found = extracting.extract(model_file, texts, output=output, format=format, progress=True, warn=warn, **options)
    click.get_current_context().with_resource(found)  # it is closed once the reply is printed
    if format and not output:
        return Reply(lambda: _as_json(found), lambda: _stream_rows(found, format))
    return Reply(lambda: _as_json(found), lambda: _as_text(found, output))


def _as_json(found: Extraction) -> dict[str, Any]:
    return {
        "relations": list(map(msgspec.Raw, found.ranked)),
        "point": point_as_json(found.point) | {"recall_with_unreachable": found.recall_with_unreachable},
        "estimated_on": found.model.estimate.source,
    }


def _stream_rows(found: Extraction, format: str) -> NoReturn:
    """Standard output gets the rows alone, and they are never all in memory."""
    found.write_rows(sys.stdout, format)
    sys.stdout.flush()
    click.echo(_summary(found), err=True)
    sys.exit(0)


def _as_text(found: Extraction, output: Path | None) -> str:
    last_line = ""
    if output:
        last_line = f"Wrote them to {output}."
    elif len(found) > _RELATIONS_ON_SCREEN:
        last_line = "-o FILE writes them all."
    return paragraphs(*map(_describe, islice(found, _RELATIONS_ON_SCREEN)), _summary(found), last_line)


def _summary(found: Extraction) -> str:
    return (
        f"{counted(len(found), 'relation')} in {counted(len(found.files), 'file')}. "
        f"{describe_point(found.model, found.point)}.\n"
        f"With the corpus's unreachable relations included, that recall is {found.recall_with_unreachable:.2f}."
    )


def _describe(relation: Found) -> str:
    pair = " -> ".join(
        f"{one_line(argument.text)} [{argument.start}:{argument.end}]" for argument in relation.arguments
    )
    sentence = textwrap.fill(one_line(relation.sentence), WIDTH, initial_indent="    ", subsequent_indent="    ")
    return f"{pair}  score {relation.score:.3g}, confidence {relation.confidence:.2f}, in {relation.file}\n{sentence}"
