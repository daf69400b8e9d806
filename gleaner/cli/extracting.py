"""The commands for text: `corpus` and `extract`."""

import re
import sys
import textwrap
import time
from collections.abc import Callable
from contextlib import closing, nullcontext
from importlib.util import find_spec
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
import msgspec

from gleaner.cli.common import PATH, Reply, check_not_input, check_output, command, warn
from gleaner.cli.operating import PRECISION, RECALL, chosen_point, open_model, point_data
from gleaner.errors import Diagnostic, InputError
from gleaner.support.files import replacing
from gleaner.support.wording import counted, positives_and_negatives

if TYPE_CHECKING:
    from gleaner.text.results import Found

_DEFAULT_PIPELINE = "en_core_web_sm"
_RELATIONS_ON_SCREEN = 25
_SECONDS_BETWEEN_REPORTS = 10


def _need_extra() -> None:
    if missing := [name for name in ("conllu", "spacy") if not find_spec(name)]:
        raise InputError(f"text needs {missing[0]}. Install Gleaner with its extra: pip install '.[text]'")


def _progress(files: list[Path]) -> Callable[[Path], None]:
    reported = time.monotonic()

    def report(last: Path) -> None:
        nonlocal reported
        if time.monotonic() - reported > _SECONDS_BETWEEN_REPORTS:
            reported = time.monotonic()
            click.echo(f"{files.index(last) + 1:,} of {counted(len(files), 'document')}", err=True)

    return report


@command
@click.argument("folder", metavar="DIR", type=PATH)
@click.option(
    "--relation",
    "relations",
    multiple=True,
    required=True,
    metavar="NAME",
    help="A type of brat relation, or two roles of an event, as in Theme:AtLoc. Repeat it to join several.",
)
@click.option(
    "--without",
    multiple=True,
    metavar="ATTRIBUTE",
    help="Do not count the relations and events that have this attribute, as in Negation or Polarity:negative.",
)
@click.option("-o", "--output", type=PATH, required=True, metavar="TASK_DIR", help="The folder for the task.")
@click.option("--name", help="The name of the task and its target.  [default: that of the first relation]")
@click.option("--entities", is_flag=True, help="Pair the annotated mentions, and not noun phrases and their words.")
@click.option("--pipeline", metavar="NAME", help=f"An installed spaCy pipeline.  [default: {_DEFAULT_PIPELINE}]")
@click.option("--conllu", is_flag=True, help="Read your own parser's NAME.conllu beside each NAME.txt.")
@click.option("--words", type=PATH, multiple=True, metavar="FILE", help="A list of names, one per line.")
@click.option("--ontology", type=PATH, multiple=True, metavar="FILE", help="An ontology in OBO format.")
@click.option("--branch", multiple=True, metavar="TERM", help="Keep only this term of its ontology, and those below.")
def corpus(
    folder: Path,
    relations: tuple[str, ...],
    without: tuple[str, ...],
    output: Path,
    name: str | None,
    entities: bool,
    pipeline: str | None,
    conllu: bool,
    words: tuple[Path, ...],
    ontology: tuple[Path, ...],
    branch: tuple[str, ...],
) -> Reply:
    """Turn the brat or BioNLP annotations under DIR into a task, with folds by document."""
    _need_extra()
    from gleaner.text.building import build, check_unedited, write_task
    from gleaner.text.lexicon import read_lexicon
    from gleaner.text.parsing import open_parser
    from gleaner.text.standoff import check_attributes, check_names, read_corpus

    if conllu and pipeline:
        raise InputError("give --pipeline or --conllu, not both.")
    if name is not None and not re.fullmatch(r"\w+", name):
        raise InputError(f"--name {name}: use only letters, digits and _.")
    name = name or re.sub(r"\W", "_", relations[0].lower())
    check_output(output, folder=True)
    check_unedited(name, output)
    problems: list[Diagnostic] = []
    documents = read_corpus(folder, problems)
    warn(problems)
    check_names(relations, documents, folder)
    warn(check_attributes(relations, without, documents, folder))
    lexicon = read_lexicon(words, ontology, branch)
    parser = open_parser(None if conllu else pipeline or _DEFAULT_PIPELINE)
    task = build(
        documents,
        list(relations),
        list(without),
        name,
        parser,
        entities,
        lexicon,
        _progress([annotated.document.path for annotated in documents]),
    )
    file, examples, prepared = write_task(task, output), task.examples, task.preparation
    positives, folds = int(examples.labels.sum()), int(examples.folds.max())
    if not folds:
        warn([f"{folder}: only one document has a positive, so the task has no folds."])
    data: dict[str, Any] = {
        "task": str(file),
        "documents": len(documents),
        "sentences": task.sentences,
        "positives": positives,
        "negatives": len(examples) - positives,
        "unreachable": prepared.unreachable,
        "highest_recall": prepared.reach,
        "folds": folds,
    }
    unreachable = counted(prepared.unreachable, "annotated relation is", "annotated relations are")
    text = (
        f"{counted(data['documents'], 'document')} and {counted(data['sentences'], 'sentence')} give "
        f"{positives_and_negatives(positives, data['negatives'])}, in {counted(folds, 'fold')}.\n"
        f"{unreachable} unreachable: expressed by no pair of candidates in a sentence.\n"
        f"With those included, a recall on this task is {prepared.reach:.2f} times as high.\n\n"
        f"Wrote {data['task']}. Try: gleaner cv {data['task']} -o results"
    )
    return Reply(data, text)


@command
@click.argument("model_file", metavar="MODEL", type=PATH)
@click.argument("sources", metavar="TEXT_FILE...", type=PATH, nargs=-1, required=True)
@RECALL
@PRECISION
@click.option("-o", "--output", type=PATH, help="Write all relations to this file, or for brat to this folder.")
@click.option(
    "--format",
    "form",
    type=click.Choice(["tsv", "jsonl", "brat"]),
    help="By default as the output's name ends: .tsv, .jsonl, or no suffix for brat.",
)
@click.option("--pipeline", metavar="NAME", help="The spaCy pipeline, if it has moved.  [default: the model's]")
@click.option("--trust", is_flag=True, help="Let the model's rules use the shell, files and the network.")
@click.option(
    "--jobs", type=click.IntRange(1, 1024), default=2, show_default=True, help="From 2, parsing has its own process."
)
def extract(
    model_file: Path,
    sources: tuple[Path, ...],
    recall: float | None,
    precision: float | None,
    output: Path | None,
    form: str | None,
    pipeline: str | None,
    trust: bool,
    jobs: int,
) -> Reply:
    """Find the relation of MODEL in text files or folders, best first. By default, at the point of best F1."""
    _need_extra()
    from gleaner.prepare.text_task import Preparation
    from gleaner.text import results
    from gleaner.text.documents import text_files
    from gleaner.text.parser_process import Parsing, in_process

    model = open_model(model_file)
    try:
        prepared = msgspec.convert(model.preparation, Preparation)
    except msgspec.ValidationError:
        raise InputError(
            f"{model_file}: this model knows no text. Learn one from a task of `gleaner corpus`."
        ) from None
    point = chosen_point(model, recall, precision) or model.point()
    files, form = text_files(sources), _form(form, output)
    if output:
        check_output(output, folder=form == "brat")
        check_not_input(output, [model_file, *files])
    copies = results.brat_files(files, output) if output and form == "brat" else []
    ranked = click.get_current_context().with_resource(closing(results.Ranked()))
    parsing = Parsing(files, prepared.entities is not None, pipeline or prepared.pipeline)
    with in_process(parsing) if jobs > 1 else nullcontext(iter(parsing)) as parsed:
        from gleaner.report import text
        from gleaner.text.extraction import relations
        from gleaner.text.layout import Layout
        from gleaner.text.scoring import TextScorer

        scorer, progress = TextScorer(model, prepared, trust), _progress(files)
        if (version := next(parsed)) != prepared.pipeline_version:
            learned = f"{prepared.pipeline} {prepared.pipeline_version}" if prepared.pipeline else "CoNLL-U"
            warn([f"{model_file}: it learned from the parses of {learned}, and {parsing.pipeline} is {version}."])
        for batch in parsed:
            if len((layout := Layout(batch, prepared.entities)).a):
                ranked.add(list(relations(layout, scorer.scores(layout), point, prepared)))
            progress(batch[-1].document.path)
    write = results.write_tsv if form == "tsv" else results.write_jsonl
    if copies:
        results.write_brat(ranked, prepared.relation, files, copies)
    elif output:
        with replacing(output) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
            write(ranked, file)
    summary = (
        f"{counted(ranked.count, 'relation')} in {counted(len(files), 'file')}. {text.describe_point(model, point)}.\n"
        f"With the corpus's unreachable relations included, that recall is {point.recall * prepared.reach:.2f}."
    )

    def data() -> dict[str, Any]:
        return {
            "relations": list(map(msgspec.Raw, ranked)),
            "point": point_data(point) | {"recall_with_unreachable": point.recall * prepared.reach},
            "estimated_on": model.estimate.source,
        }

    def shown() -> str:
        if form and not output:  # standard output holds the rows alone, and they are never all in memory
            write(ranked, sys.stdout)
            sys.stdout.flush()
            click.echo(summary, err=True)
            sys.exit(0)
        lines = [_describe(found, text.WIDTH) for found in islice(results.decoded(ranked), _RELATIONS_ON_SCREEN)]
        rest = f"Wrote them to {output}." if output else "-o FILE writes them all." * (ranked.count > len(lines))
        return "\n\n".join(filter(None, [*lines, summary, rest]))

    return Reply(data, shown)


def _form(form: str | None, output: Path | None) -> str | None:
    if form == "brat" and not output:
        raise InputError("--format brat writes two files per text. Name their folder with -o.")
    if form or not output:
        return form
    if not (form := {".tsv": "tsv", ".jsonl": "jsonl", "": "brat"}.get(output.suffix.lower())):
        raise InputError(f"{output}: name a .tsv or .jsonl file, or a folder for brat, or else give --format.")
    return form


def _describe(found: "Found", width: int) -> str:
    from gleaner.text.results import one_line

    pair = " -> ".join(f"{one_line(one.text)} [{one.start}:{one.end}]" for one in found.arguments)
    sentence = textwrap.fill(one_line(found.sentence), width, initial_indent="    ", subsequent_indent="    ")
    return f"{pair}  score {found.score:.3g}, confidence {found.confidence:.2f}, in {found.file}\n{sentence}"


COMMANDS = [corpus, extract]
