"""From an annotated corpus to an Aleph task."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import msgspec
import numpy as np
from numpy.typing import NDArray

from gleaner.errors import InputError
from gleaner.logic.atoms import atom
from gleaner.logic.symbols import Ids, Symbols
from gleaner.logic.terms import Compound, Predicate
from gleaner.prepare.text_task import SUFFIX, Lexicon, Preparation
from gleaner.prepare.word_statistics import WordStatistics
from gleaner.support.files import replacing
from gleaner.task.folds import DEFAULT_FOLDS
from gleaner.task.task import Examples
from gleaner.text import modes
from gleaner.text.documents import read_lines
from gleaner.text.facts import Describer
from gleaner.text.labelling import deal_folds, label
from gleaner.text.layout import Layout
from gleaner.text.lexicon import Matcher
from gleaner.text.parsing import Parser, batches
from gleaner.text.relations import Pair
from gleaner.text.standoff import Annotated

_BATCH_WORDS = 20_000
_FACTS_PER_WRITE = 100_000


@dataclass
class TextTask:
    preparation: Preparation
    symbols: Symbols
    facts: dict[Predicate, list[Ids]]
    examples: Examples
    sentences: int


def build(
    corpus: list[Annotated],
    relations: list[str],
    without: list[str],
    name: str,
    parser: Parser,
    entities: bool,
    lexicon: Lexicon,
    progress: Callable[[Path], None],
) -> TextTask:
    chosen = {annotated.document.name: annotated.chosen(relations, without) for annotated in corpus}
    stated = [relation.pair for own in chosen.values() for relation in own]
    types = _candidate_types(corpus, stated) if entities else None
    number_of = {document: number for number, document in enumerate(chosen)}
    describer = Describer(Symbols(), Matcher(lexicon))
    facts: dict[Predicate, list[Ids]] = {}
    reached: set[tuple[str, int]] = set()
    pieces, sentences = [], 0
    for batch in batches(parser, (annotated.document for annotated in corpus), _BATCH_WORDS):
        layout = Layout(batch, types)
        phrases, described = describer.describe(layout)
        for predicate, rows in (described | describer.sentences(layout, phrases)).items():
            facts.setdefault(predicate, []).append(rows)
        positive, negative, expressed = label(layout, chosen, entities)
        a, b = layout.a[kept := positive | negative], layout.b[kept]
        documents = np.array([number_of[sentence.document.name] for sentence in layout.sentences], np.int32)
        pieces.append((np.column_stack([phrases[a], phrases[b]]), positive[kept], documents[layout.owner[a]]))
        sentences += len(layout.sentences)
        reached |= expressed
        progress(batch[-1].document.path)
    if not reached:
        raise InputError(
            f"no annotated relation joins two candidates of one sentence. The corpus has {len(stated):,}."
            + " If their arguments are not nouns, pass --entities." * (not entities)
        )
    rows, labels, documents = map(np.concatenate, zip(*pieces, strict=True))
    folds = deal_folds([annotated.document.text for annotated in corpus], documents[labels])[documents]
    first, second = (Counter(pair[side].type for pair in stated).most_common(1)[0][0] for side in range(2))
    preparation = Preparation(
        relation=name,
        argument_types=(first, second),
        pipeline=parser.pipeline,
        pipeline_version=parser.version,
        entities=types,
        reachable=len(reached),
        unreachable=len(stated) - len(reached),
        statistics=WordStatistics(),
        views=modes.views(modes.families(entities, bool(lexicon.names))),
        described=list(facts),
        lexicon=lexicon,
    )
    examples = Examples(Compound(atom(name), (0, 1)), rows, labels, folds)
    return TextTask(preparation, describer.symbols, facts, examples, sentences)


def _candidate_types(corpus: list[Annotated], stated: list[Pair]) -> list[str]:
    """A tagger finds no triggers of events, so they are candidates only if the relation needs them."""
    types = {mention.type for annotated in corpus for mention in annotated.document.mentions}
    triggers = {kind for annotated in corpus for kind in annotated.trigger_types}
    return sorted(types - triggers | {mention.type for pair in stated for mention in pair})


def write_task(task: TextTask, folder: Path) -> Path:
    """No file takes its place until all are written. Returns NAME.b."""
    name, examples, texts = task.preparation.relation, task.examples, np.array(task.symbols.texts, object)
    folds = range(1, examples.folds.max() + 1)
    with ExitStack() as stack:

        def write(file: str, pieces: Iterable[str]) -> None:
            with stack.enter_context(replacing(folder / file)).open("wb") as output:
                output.writelines(map(str.encode, pieces))

        entities, terms = task.preparation.entities is not None, bool(task.preparation.lexicon.names)
        write(f"{name}.b", [_background(name, entities, terms)])
        write(name + SUFFIX, [msgspec.json.format(msgspec.json.encode(task.preparation)).decode(), "\n"])
        tables = ((predicate.name, rows) for predicate, own in task.facts.items() for rows in own)
        write(f"{name}_facts.pl", (piece for table in tables for piece in _as_text(*table, texts)))
        for sign, side in (("f", examples.labels), ("n", ~examples.labels)):
            parts = [examples.rows[side & (examples.folds == fold)] for fold in folds] or [examples.rows[side]]
            write(f"{name}.{sign}", (piece for rows in parts for piece in _as_text(examples.shape.name, rows, texts)))
            for fold in folds:
                write(f"folds/{name}{fold}.{sign}", _as_text(examples.shape.name, parts[fold - 1], texts))
    for fold in range(len(folds) + 1, DEFAULT_FOLDS + 1):  # those of an earlier, larger corpus
        for sign in "fn":
            (folder / "folds" / f"{name}{fold}.{sign}").unlink(missing_ok=True)
    return folder / f"{name}.b"


def _as_text(name: str, rows: Ids, texts: NDArray[np.object_]) -> Iterator[str]:
    """One join over all cells is several times quicker than formatting each fact."""
    for start in range(0, len(rows), _FACTS_PER_WRITE):
        some = rows[start : start + _FACTS_PER_WRITE]
        cells = [","] * (2 * some.size)
        cells[::2] = texts[some.ravel()].tolist()
        cells[2 * some.shape[1] - 1 :: 2 * some.shape[1]] = [f").\n{name}("] * len(some)
        cells[0], cells[-1] = f"{name}({cells[0]}", ").\n"
        yield "".join(cells)


def check_unedited(name: str, folder: Path) -> None:
    """Users add their own rules to NAME.b, which would be lost."""
    if (file := folder / f"{name}.b").exists():
        ours = [_background(name, entities, terms).split("\n") for entities in (False, True) for terms in (False, True)]
        if read_lines(file) not in ours:
            raise InputError(f"{file}: this has changes that would be lost. Move it away, or name another folder.")


def _background(name: str, entities: bool, terms: bool) -> str:
    lines = [
        f"% Written by `gleaner corpus`. {name}{SUFFIX} belongs with this file.",
        "% Rules, facts and modes that you add here go into the model, and `gleaner extract` uses them.",
        *(f":- set({setting},{value})." for setting, value in modes.SETTINGS.items()),
        f":- modeh(1,{atom(name)}(+phrase,+phrase)).",
    ]
    for family, own in modes.families(entities, terms).items():
        lines += ["", f"% {family.capitalize()}", *(f":- modeb(*,{mode})." for mode in own)]
    lines += ["", ":- use_module(gleaner(text)).", f":- [{atom(name + '_facts')}].", ""]
    return "\n".join(lines)
