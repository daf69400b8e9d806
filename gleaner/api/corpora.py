"""From annotated text to a task."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from gleaner.api.messages import python_errors
from gleaner.api.paths import AnyPath, as_paths, check_output_folder
from gleaner.api.progress import Progress
from gleaner.api.runtime import Warn, as_warnings
from gleaner.api.text_support import DEFAULT_PIPELINE, document_progress, require_text_extra
from gleaner.errors import Diagnostic, InputError
lazy from gleaner.text import building, standoff
lazy from gleaner.text.lexicon import read_lexicon
lazy from gleaner.text.parsing import open_parser


@dataclass(frozen=True)
class Corpus:
    """The task that `corpus` wrote, and its size. Pass `task` to `load_task`."""

    task: Path
    documents: int
    sentences: int
    positives: int
    negatives: int
    unreachable: int  # annotated relations that no pair of candidates in a sentence expresses
    highest_recall: float  # the share of the annotated relations that are reachable
    folds: int


@python_errors()
def corpus(
    folder: AnyPath,
    relation: str | Sequence[str],
    output: AnyPath,
    *,
    without: str | Sequence[str] = (),
    name: str | None = None,
    entities: bool = False,
    pipeline: str | None = None,
    conllu: bool = False,
    words: AnyPath | Iterable[AnyPath] = (),
    ontology: AnyPath | Iterable[AnyPath] = (),
    branch: str | Sequence[str] = (),
    progress: bool = False,
    warn: Warn = as_warnings,
) -> Corpus:
    """Turn brat or BioNLP annotations into a task, with folds by document.

    Parameters
    ----------
    folder : path
        The texts and their annotations.
    relation : str or list of str
        A type of brat relation, or two roles of an event, as in "Theme:AtLoc". Several are learned as one.
    output : path
        The folder for the task.
    without : str or list of str, optional
        Do not count the relations and events that have this attribute, as in "Negation" or "Polarity:negative".
    name : str, optional
        The name of the task and its target. By default it is that of the first relation.
    entities : bool, default False
        Pair the annotated mentions, and not noun phrases and their words.
    pipeline : str, optional
        An installed spaCy pipeline. By default it is en_core_web_sm.
    conllu : bool, default False
        Read your own parser's NAME.conllu beside each NAME.txt.
    words : path or list of paths, optional
        Lists of names, with one name per line.
    ontology : path or list of paths, optional
        Ontologies in OBO format.
    branch : str or list of str, optional
        Keep only this term of its ontology, and those below it.
    progress : bool, default False
        Show the progress on standard error.
    warn : function, optional
        As for `load_task`.

    Examples
    --------
    >>> texts = gleaner.copy_example("abstracts")
    >>> gleaner.corpus(texts / "annotated", "protein_location", "places").documents
    30
    """
    require_text_extra()
    folder, output = Path(folder), Path(output)
    relations, attributes = _as_list(relation), _as_list(without)
    if conllu and pipeline:
        raise InputError("give --pipeline or --conllu, not both.")
    name = _task_name(name, relations)
    check_output_folder(output)
    building.check_unedited(name, output)

    problems: list[Diagnostic] = []
    documents = standoff.read_corpus(folder, problems)
    warn(problems)
    standoff.check_names(relations, documents, folder)
    warn(standoff.check_attributes(relations, attributes, documents, folder))
    lexicon = read_lexicon(as_paths(words), as_paths(ontology), _as_list(branch))
    parser = open_parser(None if conllu else pipeline or DEFAULT_PIPELINE)
    with Progress(progress) as shown:
        report = document_progress(shown, [annotated.document.path for annotated in documents])
        task = building.build(documents, relations, attributes, name, parser, entities, lexicon, report)

    positives = int(task.examples.labels.sum())
    result = Corpus(
        task=building.write_task(task, output),
        documents=len(documents),
        sentences=task.sentences,
        positives=positives,
        negatives=len(task.examples) - positives,
        unreachable=task.preparation.unreachable,
        highest_recall=task.preparation.reach,
        folds=int(task.examples.folds.max()),
    )
    if not result.folds:
        warn([f"{folder}: only one document has a positive, so the task has no folds."])
    return result


def _task_name(name: str | None, relations: list[str]) -> str:
    if not relations:
        raise InputError("give at least one --relation.")
    if name is None:
        return re.sub(r"\W", "_", relations[0].lower())
    if not re.fullmatch(r"\w+", name):
        raise InputError(f"--name {name}: use only letters, digits and _.")
    return name


def _as_list(names: str | Sequence[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)
