"""Finding a model's relation in new text."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, nullcontext
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Self, TextIO

import msgspec

from gleaner.api.messages import python_errors
from gleaner.api.model import GraphModel, Model, open_model
from gleaner.api.paths import AnyPath, as_paths, check_not_input, check_output_file, check_output_folder
from gleaner.api.progress import Progress
from gleaner.api.runtime import Warn, as_warnings
from gleaner.api.text_support import document_progress, require_text_extra
from gleaner.errors import InputError
from gleaner.models.model import Point
from gleaner.prepare.text_task import Preparation
from gleaner.support.files import replacing_text
lazy from gleaner.text import documents, results
lazy from gleaner.text.extraction import relations
lazy from gleaner.text.layout import Layout
lazy from gleaner.text.parser_process import Parsing, in_process
lazy from gleaner.text.results import Found, Ranked, decoded, write_jsonl, write_tsv
lazy from gleaner.text.scoring import TextScorer

_FORMAT_BY_SUFFIX = {".tsv": "tsv", ".jsonl": "jsonl", "": "brat"}


@dataclass(repr=False)
class Extraction:
    """The relations that `extract` found. Iterating gives the best first, and `len` counts them.

    Each has its `file`, `score`, `confidence`, `sentence` and two `arguments`, and an argument has its `text`, `start`
    and `end`. They are kept in a temporary file, which `close` or the end of a `with` block removes.
    """

    model: Model
    preparation: Preparation
    point: Point
    files: list[Path]
    ranked: Ranked

    @property
    def recall_with_unreachable(self) -> float:
        """The operating point's recall, if the corpus's relations that no candidates express count as missed."""
        return self.point.recall * self.preparation.reach

    def __iter__(self) -> Iterator[Found]:
        return decoded(self.ranked)

    def __len__(self) -> int:
        return self.ranked.count

    def write_rows(self, file: TextIO, format: str) -> None:
        """Write one line per relation, as "tsv" or "jsonl"."""
        {"tsv": write_tsv, "jsonl": write_jsonl}[format](self.ranked, file)

    def close(self) -> None:
        self.ranked.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


@python_errors()
def extract(
    model: Model | AnyPath,
    texts: AnyPath | Iterable[AnyPath],
    *,
    recall: float | None = None,
    precision: float | None = None,
    output: AnyPath | None = None,
    format: str | None = None,
    pipeline: str | None = None,
    trust: bool = False,
    jobs: int = 1,
    progress: bool = False,
    warn: Warn = as_warnings,
) -> Extraction:
    """Find a model's relation in text files.

    Parameters
    ----------
    model : Model or path
        A model that was learned from a task of `corpus`.
    texts : path or list of paths
        Text files, or folders of .txt files.
    recall, precision : float, optional
        Choose the operating point, as for `predict`.
    output : path, optional
        A file to which all relations are written, or a folder for brat's format.
    format : {"tsv", "jsonl", "brat"}, optional
        By default it follows from the output's name: .tsv, .jsonl, or no suffix for brat.
    pipeline : str, optional
        The spaCy pipeline, if the model's own has moved.
    trust : bool, default False
        Let the model's rules use the shell, files and the network.
    jobs : int, default 1
        With 2 or more, the texts are parsed in a second process. A script then needs `if __name__ == "__main__":`.
    progress : bool, default False
        Show the progress on standard error.
    warn : function, optional
        As for `load_task`.

    Examples
    --------
    >>> texts = gleaner.copy_example("abstracts")
    >>> task = gleaner.corpus(texts / "annotated", "protein_location", "places").task
    >>> model = gleaner.learn(gleaner.load_task(task), seeds=5, clauses=300)
    >>> with gleaner.extract(model, texts / "new") as found:
    ...     pairs = [[argument.text for argument in relation.arguments] for relation in found]
    >>> len(pairs) > 0
    True
    """
    require_text_extra()
    model_file = None
    if isinstance(model, str | PathLike):
        model_file, opened = model, open_model(model, warn)
        if isinstance(opened, GraphModel):
            raise InputError(
                f"{model_file}: this is a model of a knowledge graph. Give one that was learned from text."
            )
        model = opened
    model_name = str(model_file or "the model")
    preparation = _preparation_of(model, model_name)
    point = model.point(recall, precision)
    files = documents.text_files(as_paths(texts))
    destination = Path(output) if output else None
    format = _output_format(format, destination)
    brat_copies = []
    if destination and format == "brat":
        check_output_folder(destination)
        brat_copies = results.brat_files(files, destination)
    elif destination:
        check_output_file(destination)
        check_not_input(destination, [model_file, *files])

    with ExitStack() as on_failure, Progress(progress) as shown:
        found = Extraction(model, preparation, point, files, on_failure.enter_context(closing(results.Ranked())))
        _find_relations(found, model_name, pipeline or preparation.pipeline, trust, jobs, shown, warn)
        if format == "brat":
            results.write_brat(found.ranked, preparation.relation, files, brat_copies)
        elif destination and format:
            with replacing_text(destination) as file:
                found.write_rows(file, format)
        on_failure.pop_all()
    return found


def _preparation_of(model: Model, model_name: str) -> Preparation:
    try:
        return msgspec.convert(model.preparation, Preparation)
    except msgspec.ValidationError:
        raise InputError(
            f"{model_name}: this model knows no text. Learn one from a task of `gleaner corpus`."
        ) from None


def _output_format(given: str | None, output: Path | None) -> str | None:
    if given not in (None, *_FORMAT_BY_SUFFIX.values()):
        raise InputError(f"--format is {given}, and must be one of {', '.join(_FORMAT_BY_SUFFIX.values())}.")
    if given == "brat" and not output:
        raise InputError("--format brat writes two files per text. Name their folder with --output.")
    if given or not output:
        return given
    if output.suffix.lower() not in _FORMAT_BY_SUFFIX:
        raise InputError(f"{output}: name a .tsv or .jsonl file, or a folder for brat, or else give --format.")
    return _FORMAT_BY_SUFFIX[output.suffix.lower()]


def _find_relations(
    found: Extraction, model_name: str, pipeline: str | None, trust: bool, jobs: int, progress: Progress, warn: Warn
) -> None:
    """Parse the files in batches, and add the relations of each batch to `found`."""
    preparation = found.preparation
    parsing = Parsing(found.files, preparation.entities is not None, pipeline)
    with in_process(parsing) if jobs > 1 else nullcontext(iter(parsing)) as parsed:
        # These are slow to import, and by now a second process is loading the parser.
        scorer = TextScorer(found.model, preparation, trust)
        version = next(parsed)  # the parser sends its version before the first batch
        if version != preparation.pipeline_version:
            learned = f"{preparation.pipeline} {preparation.pipeline_version}" if preparation.pipeline else "CoNLL-U"
            warn([f"{model_name}: it learned from the parses of {learned}, and {pipeline} is {version}."])
        report = document_progress(progress, found.files)
        for batch in parsed:
            layout = Layout(batch, preparation.entities)
            if len(layout.first_argument):
                found.ranked.add(list(relations(layout, scorer.scores(layout), found.point, preparation)))
            report(batch[-1].document.path)
