"""A folder of texts with brat or BioNLP standoff annotations, and the relations that they state."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from gleaner.errors import Diagnostic, InputError, suggestion
from gleaner.text.annotations import Annotation, Event, TextBound, read_annotations
from gleaner.text.documents import BYTE_ORDER_MARK, Document, Mention, Span, files_under, names_of, read_text
from gleaner.text.relations import Relation, RoleOrders, stated_relations

SUFFIXES = (".ann", ".a1", ".a2", ".rel", ".co")
_NEGATION = "Negation"  # BioNLP's name. In brat, each project names its own attributes


@dataclass
class Annotated:
    document: Document
    relations: list[Relation]
    trigger_types: set[str]

    def chosen(self, names: Collection[str], without: Collection[str]) -> list[Relation]:
        """The relations that have one of the names and none of the attributes, each pair of mentions once."""
        wanted = (r for r in self.relations if r.names & set(names) and not r.attributes & set(without))
        return list({relation.pair: relation for relation in wanted}.values())


def annotation_files(text_file: Path) -> list[Path]:
    brat, *bionlp = (text_file.with_suffix(suffix) for suffix in SUFFIXES)
    return [brat] if brat.exists() else [file for file in bionlp if file.exists()]


def read_corpus(folder: Path, problems: list[Diagnostic]) -> list[Annotated]:
    """The annotated documents under a folder. One that nobody annotated would give false negatives, and is left out."""
    if not folder.is_dir():
        raise InputError(f"{folder}: there is no such folder. Name the one with the .txt and annotation files.")
    for file in files_under(folder, *SUFFIXES):
        if not file.with_suffix(".txt").exists():
            raise InputError(
                f"{file.with_suffix('.txt')}: there is no such file, and {file.name} annotates it. Add it."
            )
    annotated = {
        file: any(found.suffix != ".a1" for found in annotation_files(file)) for file in files_under(folder, ".txt")
    }
    if not (files := [file for file in annotated if annotated[file]]):
        raise InputError(f"{folder}: there is no NAME.txt with NAME.ann, or with NAME.a1 and NAME.a2, in this folder.")
    if bare := [file for file in annotated if not annotated[file]]:
        others = f" So are {len(bare) - 1:,} more." if len(bare) > 1 else ""
        problems.append(Diagnostic(str(bare[0]), 0, f"this is left out, since it has no .ann or .a2 file.{others}"))
    role_orders: RoleOrders = {}
    return [_read_annotated(file, name, role_orders) for file, name in zip(files, names_of(files), strict=True)]


def read_mentions(path: Path, name: str) -> Document:
    if not annotation_files(path):
        raise InputError(
            f"{path.with_suffix('.ann')}: there is no such file. This model pairs annotated mentions, so put your "
            "tagger's there or in a .a1 file. For plain text, learn from a task that was made without --entities."
        )
    return _read_annotated(path, name, {}).document


def check_names(names: Sequence[str], corpus: list[Annotated], folder: Path) -> None:
    counts = Counter(name for annotated in corpus for relation in annotated.relations for name in relation.names)
    for name in names:
        if name not in counts:
            raise InputError(f"{folder}: no relation is named {name}.{_other_names(name, counts)}")


def _other_names(name: str, counts: Counter[str]) -> str:
    """The pairs of roles of the type of event that was named, or else the short names of all relations."""

    def listed(names: list[str]) -> str:
        return f" The corpus has {', '.join(f'{known} ({counts[known]:,})' for known in sorted(names)) or 'none'}."

    if of_event := [known for known in counts if known.startswith(f"{name}:")]:
        return listed(of_event)
    advice = suggestion(name, sorted(counts)) + listed([known for known in counts if known.count(":") < 2])
    if events := sorted({known.split(":")[0] for known in counts if known.count(":") == 2}):
        advice += f" For one type of event, write EVENT:ROLE:ROLE, with one of {', '.join(events)}."
    return advice


def check_attributes(names: Sequence[str], without: Sequence[str], corpus: list[Annotated], folder: Path) -> list[str]:
    """Refuses an attribute that the corpus lacks. Returns a warning if negated relations would be positives."""
    known = {attribute for annotated in corpus for r in annotated.relations for attribute in r.attributes}
    for attribute in without:
        if attribute not in known:
            raise InputError(
                f"{folder}: no relation or event has the attribute {attribute}. "
                f"The corpus has {', '.join(sorted(known)) or 'none'}."
            )
    kept = sum(len(annotated.chosen(names, without)) for annotated in corpus)
    affirmed = sum(len(annotated.chosen(names, [*without, _NEGATION])) for annotated in corpus)
    if kept == affirmed:
        return []
    return [
        f"{folder}: {kept - affirmed:,} of the {kept:,} relations are marked {_NEGATION}, and are positives, "
        f"as in BioNLP's core task. --without {_NEGATION} makes them negatives."
    ]


def _read_annotated(path: Path, name: str, role_orders: RoleOrders) -> Annotated:
    text = read_text(path)
    annotations = [annotation for file in annotation_files(path) for annotation in read_annotations(file)]
    _check_ids(annotations)
    mentions = _mentions(text, [annotation for annotation in annotations if isinstance(annotation, TextBound)])
    relations = stated_relations(annotations, mentions, role_orders)
    triggers = {mentions[event.trigger].type for event in annotations if isinstance(event, Event) and event.trigger}
    in_text = [mention for mention in dict.fromkeys(mentions.values()) if mention.spans]
    return Annotated(Document(path, name, text, in_text), relations, triggers)


def _check_ids(annotations: list[Annotation]) -> None:
    """A mention or an event may be repeated, as when NAME.a2 lists those of NAME.a1 again, but not changed."""
    by_id: dict[str, Annotation] = {}
    for annotation in annotations:
        first = by_id.setdefault(annotation.id, annotation)
        if isinstance(annotation, TextBound | Event) and first != annotation:
            raise InputError(f"{annotation.where}: {annotation.id} is also defined at {first.where}. Renumber it.")


def _mentions(text: str, bounds: list[TextBound]) -> dict[str, Mention]:
    """Offsets may also be those from before the file got its CRLF line ends or its byte order mark."""
    errors: list[tuple[int, str]] = []
    for uncounted in ("", "\r", BYTE_ORDER_MARK, "\r" + BYTE_ORDER_MARK):
        places = [n for n, letter in enumerate(text) if letter not in uncounted] if uncounted else range(len(text))
        mentions: dict[str, Mention] = {}
        try:
            for bound in bounds:
                mentions[bound.id] = _mention(bound, text, places)
        except InputError as error:
            errors.append((len(mentions), str(error)))
        else:
            return mentions
    _, furthest = max(errors, key=lambda error: error[0])
    raise InputError(f"{furthest}. Offsets count characters, not bytes. Correct them, or restore the text.")


def _mention(bound: TextBound, text: str, places: Sequence[int]) -> Mention:
    """`places` has the place in the text of each offset."""
    offsets = ";".join(f"{start} {end}" for start, end in bound.spans)
    complaint = f'{bound.where}: {bound.id} is "{" ".join(bound.tail.split())}", but offsets {offsets}'
    if not all(0 <= start <= end <= len(places) for start, end in bound.spans):
        raise InputError(f"{complaint} are outside the text")
    spans = [(places[start], places[end - 1] + 1) for start, end in bound.spans if start < end]
    pieces = [text[start:end] for start, end in spans]
    if bound.tail and not _quotes(bound.tail, pieces):
        raise InputError(f'{complaint} hold "{" ".join(" ".join(pieces).split())}"')
    return Mention(bound.type, tuple(sorted(_trimmed(text, span) for span in spans if text[slice(*span)].strip())))


def _quotes(tail: str, pieces: list[str]) -> bool:
    """Whether the tail is the pieces, up to one of its tabs or to its end."""
    columns, words = tail.split("\t"), " ".join(pieces).split()
    for count in range(1, len(columns) + 1):
        quoted = " ".join(columns[:count]).split()
        # Before version 1.3, brat put no space between the pieces.
        if quoted in (words, "".join(pieces).split()):
            return True
        if len(pieces) > 1 and sorted(quoted) == sorted(words):
            return True
    return False


def _trimmed(text: str, span: Span) -> Span:
    """Without white space at its ends, which could belong to another sentence."""
    start, end = span
    piece = text[start:end]
    return end - len(piece.lstrip()), start + len(piece.rstrip())
