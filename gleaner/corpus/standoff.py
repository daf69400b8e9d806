"""brat and BioNLP standoff annotations, and the relations that they state."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import permutations
from pathlib import Path
from typing import Any, NamedTuple

from bioc.brat import decoder

from gleaner.corpus.documents import BYTE_ORDER_MARK, Document, Mention, files_under, names_of, read_lines, read_text
from gleaner.errors import InputError, Problem, suggestion

SUFFIXES = (".ann", ".a1", ".a2")
TRIGGER = "Trigger"

# By a line's first character: its reader, and an example. Notes, attributes and normalizations are not needed.
_LINES: dict[str, tuple[Callable[[str], Any], str]] = {
    "T": (decoder.loads_brat_entity, "T1<tab>Protein 0 4<tab>COP1"),
    "R": (decoder.loads_brat_relation, "R1<tab>found_in Arg1:T1 Arg2:T2"),
    "E": (decoder.loads_brat_event, "E1<tab>Localization:T3 Theme:T1 AtLoc:T2"),
    "*": (decoder.loads_brat_equiv, "*<tab>Equiv T1 T2"),
}
_SKIPPED = "#AMN"


class Relation(NamedTuple):
    """A brat relation has its type as its name. A pair of roles is ROLE:ROLE, and also EVENT:ROLE:ROLE."""

    names: tuple[str, ...]
    first: Mention
    second: Mention


@dataclass
class Annotated:
    document: Document
    relations: list[Relation]
    trigger_types: set[str]

    def pairs(self, names: Sequence[str]) -> list[tuple[Mention, Mention]]:
        return list(dict.fromkeys((r.first, r.second) for r in self.relations if set(r.names) & set(names)))


class _Line(NamedTuple):
    where: str
    annotation: Any


def annotation_files(text_file: Path) -> list[Path]:
    brat, *bionlp = (text_file.with_suffix(suffix) for suffix in SUFFIXES)
    return [brat] if brat.exists() else [file for file in bionlp if file.exists()]


def read_corpus(folder: Path, problems: list[Problem]) -> list[Annotated]:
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
        others = f" So are {len(bare) - 1:,} more." * (len(bare) > 1)
        problems.append(Problem(str(bare[0]), 0, f"this is left out, since it has no .ann or .a2 file.{others}"))
    return list(map(read_annotated, files, names_of(files)))


def read_annotated(path: Path, name: str) -> Annotated:
    text, lines = read_text(path), [line for file in annotation_files(path) for line in _read_lines(file)]
    by_id: dict[str, _Line] = {}
    for line in (line for line in lines if line.annotation.id[0] in "TE"):
        if (first := by_id.setdefault(line.annotation.id, line)).annotation != line.annotation:
            raise InputError(f"{line.where}: {line.annotation.id} is also defined at {first.where}. Renumber it.")
    mentions = _mentions(text, [line for key, line in by_id.items() if key[0] == "T"])

    def mention(key: str, where: str) -> Mention:
        """An event stands for its trigger."""
        key = by_id[key].annotation.trigger_id if key[:1] == "E" and key in by_id else key
        if key not in mentions:
            raise InputError(f"{where}: there is no {key} in this document. Add it, or correct the reference.")
        return mentions[key]

    relations = [
        Relation(names, mention(first, where), mention(second, where))
        for where, annotation in lines
        for names, first, second in _stated(annotation)
    ]
    triggers = {mention(key, line.where).type for key, line in by_id.items() if key[0] == "E"}
    return Annotated(Document(path, name, text, list(dict.fromkeys(mentions.values()))), relations, triggers)


def read_mentions(path: Path, name: str) -> Document:
    if not annotation_files(path):
        raise InputError(
            f"{path.with_suffix('.ann')}: there is no such file. This model pairs annotated mentions, so put your "
            "tagger's there or in a .a1 file. For plain text, learn from a task that was made without --entities."
        )
    return read_annotated(path, name).document


def check_names(names: Sequence[str], corpus: list[Annotated], folder: Path) -> None:
    counts = Counter(name for annotated in corpus for relation in annotated.relations for name in relation.names)
    for name in names:
        if name not in counts:
            of_event = [known for known in counts if known.startswith(f"{name}:")]
            shown = sorted(of_event or (known for known in counts if known.count(":") < 2))
            events = sorted({known.split(":")[0] for known in counts if known.count(":") == 2 and not of_event})
            raise InputError(
                f"{folder}: no relation is named {name}.{suggestion(name, counts) * (not of_event)} "
                f"The corpus has {', '.join(f'{known} ({counts[known]:,})' for known in shown) or 'none'}."
                + f" For one type of event, write EVENT:ROLE:ROLE, with one of {', '.join(events)}."
                * bool(events)
            )


def _read_lines(file: Path) -> Iterator[_Line]:
    for number, line in enumerate(read_lines(file), 1):
        if not (line := line.strip()) or line[0] in _SKIPPED:
            continue
        read, example = _LINES.get(line[0], _LINES["T"])
        key, _, rest = line.partition("\t")
        fields, tab, words = rest.partition("\t")
        try:
            if line[0] not in _LINES:
                raise ValueError
            # The reader takes neither two spaces in a row, as published files have, nor a tab in a mention.
            yield _Line(f"{file}:{number}", read(f"{key}\t{' '.join(fields.split())}{tab}{' '.join(words.split())}"))
        except (AssertionError, ValueError, IndexError):
            raise InputError(f"{file}:{number}: this is not a standoff annotation. Write it as {example}") from None


def _mentions(text: str, lines: list[_Line]) -> dict[str, Mention]:
    """Offsets may also be those from before the file got its CRLF line ends or its byte order mark."""
    errors: list[tuple[int, str]] = []
    for uncounted in ("", "\r", BYTE_ORDER_MARK, "\r" + BYTE_ORDER_MARK):
        places = [n for n, letter in enumerate(text) if letter not in uncounted] if uncounted else range(len(text))
        mentions: dict[str, Mention] = {}
        for where, entity in lines:
            given = sorted((span.begin, span.end) for span in entity.locations)
            spans = tuple(
                (places[start], places[end - 1] + 1) for start, end in given if 0 <= start < end <= len(places)
            )
            found = " ".join(" ".join(text[start:end] for start, end in spans).split())
            # The pieces of a discontinuous mention may be listed in any order.
            if (sorted(found.split()) != sorted(entity.text.split())) if len(given) > 1 else found != entity.text:
                offsets = ";".join(f"{start} {end}" for start, end in given)
                there = f'hold "{found}"' if len(spans) == len(given) else "are outside the text"
                errors.append(
                    (len(mentions), f'{where}: {entity.id} is "{entity.text}", but offsets {offsets} {there}')
                )
                break
            mentions[entity.id] = Mention(entity.type, spans)
        else:
            return mentions
    message = max(errors, key=lambda error: error[0])[1]
    raise InputError(f"{message}. Offsets count characters, not bytes. Correct them, or restore the text.")


def _stated(annotation: Any) -> Iterator[tuple[tuple[str, ...], str, str]]:
    """The names and the two arguments of each relation that an annotation states."""
    kind = annotation.id[0]
    if kind == "*":
        yield from (((annotation.type,), *pair) for pair in permutations(sorted(annotation.argids), 2))
    elif kind == "R" and len(arguments := annotation.arguments) == 2:
        first, second = (
            arguments[role] for role in (["Arg1", "Arg2"] if set(arguments) == {"Arg1", "Arg2"} else arguments)
        )
        yield (annotation.type,), first, second
    elif kind == "E":
        roles = [(TRIGGER, "", annotation.trigger_id)]
        for role, key in annotation.arguments.items():
            name = role.rstrip("0123456789")
            roles.append((name, role.removeprefix(name), key))
        for (role, number, first), (other, other_number, second) in permutations(roles, 2):
            if {role, other} != {"Theme", "Site"} or number == other_number:  # Site2 is a site of Theme2
                yield (f"{role}:{other}", f"{annotation.type}:{role}:{other}"), first, second
