"""The command `corpus`."""

from dataclasses import asdict
from typing import Any

import click

from gleaner.api import corpora
from gleaner.api.text_support import DEFAULT_PIPELINE
from gleaner.cli.parameters import PATH
from gleaner.cli.replies import Reply, command, warn
from gleaner.support.wording import counted, positives_and_negatives


@command
@click.argument("folder", metavar="DIR", type=PATH)
@click.option(
    "--relation",
    multiple=True,
    required=True,
    metavar="NAME",
    help="A type of brat relation, or two roles of an event, as in Theme:AtLoc. Repeat it to learn several as one.",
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
@click.option("--pipeline", metavar="NAME", help=f"An installed spaCy pipeline.  [default: {DEFAULT_PIPELINE}]")
@click.option("--conllu", is_flag=True, help="Read your own parser's NAME.conllu beside each NAME.txt.")
@click.option("--words", type=PATH, multiple=True, metavar="FILE", help="A list of names, one per line.")
@click.option("--ontology", type=PATH, multiple=True, metavar="FILE", help="An ontology in OBO format.")
@click.option("--branch", multiple=True, metavar="TERM", help="Keep only this term of its ontology, and those below.")
def corpus(**arguments: Any) -> Reply:
    """Turn the brat or BioNLP annotations under DIR into a task, with folds by document."""
    made = corpora.corpus(**arguments, progress=True, warn=warn)
    unreachable = counted(made.unreachable, "annotated relation is", "annotated relations are")
    text = (
        f"{counted(made.documents, 'document')} and {counted(made.sentences, 'sentence')} give "
        f"{positives_and_negatives(made.positives, made.negatives)}, in {counted(made.folds, 'fold')}.\n"
        f"{unreachable} unreachable: expressed by no pair of candidates in a sentence.\n"
        f"With those included, a recall on this task is {made.highest_recall:.2f} times as high.\n\n"
        f"Wrote {made.task}. Try: gleaner cv {made.task} -o results"
    )
    return Reply(asdict(made) | {"task": str(made.task)}, text)
