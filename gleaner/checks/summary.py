"""What `check` says of a task: its size, and what Gleaner filled in."""

from typing import Any

import msgspec
import numpy as np

from gleaner.checks.schema_words import schema_in_words
from gleaner.formats.format import MODES_FILE
from gleaner.prepare.fitters import ListedLinks
from gleaner.prepare.writing import modes_text
from gleaner.support.wording import counted, positives_and_negatives
from gleaner.task.examples import Examples
from gleaner.task.task import Task

_MOST_MODES_SHOWN = 30  # beside a schema, which more of them would bury


def figures(task: Task) -> dict[str, Any]:
    """The examples of a single split count together. Sampled negatives count as all that they stand for."""
    splits = [
        {"training": _counts(training.examples), "test": _counts(test.examples)} for training, test in task.splits
    ]
    found: dict[str, Any] = _counts(task.all_examples) | {
        "facts": sum(map(len, task.background.facts.values())),
        "target": str(task.target),
        "format": task.format,
        "generated": bool(task.generated),
        "splits": splits,
        "inferred": task.inferred,
        "modes": modes_text(task),
    }
    if (classes := task.all_examples.classes) is not None:
        found["classes"] = dict(
            zip(task.classes, np.bincount(classes, minlength=len(task.classes)).tolist(), strict=True)
        )
    if task.schema:
        found["schema"] = msgspec.json.decode(msgspec.json.encode(task.schema))
        for table in found["schema"]["tables"]:  # the encoding leaves out what is empty
            table |= {"rows": 0, "key": [], "references": [], "ignored": False} | table
    return found


def _counts(examples: Examples) -> dict[str, Any]:
    if examples.classes is not None:
        return {"examples": len(examples)}
    if examples.values is not None:
        least, median, most = np.quantile(examples.values, [0, 0.5, 1]).tolist() if len(examples) else [0, 0, 0]
        return {"examples": len(examples), "least": least, "median": median, "most": most}
    return {"positives": round(examples.total(examples.labels)), "negatives": round(examples.total(~examples.labels))}


def assumptions(task: Task) -> list[str]:
    """Sentences about what the task does not give, and Gleaner has filled in."""
    lines = []
    if task.inferred and task.body_modes:  # a dated task may have only aggregates to learn from
        modes = counted(len(task.body_modes), "mode is", "modes are")
        command = "gleaner check --modes" if _has_many_modes(task) else "gleaner check"
        lines.append(f"{modes} inferred from the data; `{command}` prints them.")
    return lines + _assumptions_about_examples(task)


def _has_many_modes(task: Task) -> bool:
    return task.schema is not None and len(task.body_modes) > _MOST_MODES_SHOWN


def _assumptions_about_examples(task: Task) -> list[str]:
    examples = task.all_examples
    lines = []
    if task.generated:
        lines.append(_generated_negatives(examples))
    for fitter in task.fitted:
        if isinstance(fitter, ListedLinks) and fitter.lists_examples(task, examples.rows):
            lines.append(
                f"The background's facts of {task.target} give labels away, so they are hidden from "
                f"{', '.join(map(str, fitter.callers))}. To learn from the labels of related examples, give "
                f"{task.target} a modeb of its own."
            )
    if task.grouped_by and not task.splits:
        lines.append(f"Folds keep {task.grouped_by} together.")
    return lines


def _generated_negatives(examples: Examples) -> str:
    negatives = ~examples.labels
    total = round(examples.total(negatives))
    text = f"No negatives are given, so the other well-typed tuples are: {total:,} in all."
    if examples.weights is not None:
        text += f" A weighted sample of {negatives.sum():,} stands for them; --set negatives=N changes that."
    return text


def _sizes(counts: dict[str, Any]) -> str:
    if "median" in counts:
        values = f"from {counts['least']:.6g} to {counts['most']:.6g}"
        return f"{counted(counts['examples'], 'example')} of a quantity {values}"
    if "examples" in counts:
        return counted(counts["examples"], "example")
    return positives_and_negatives(counts["positives"], counts["negatives"])


def describe(task: Task, all_modes: bool = False) -> list[str]:
    """Paragraphs for people."""
    found = figures(task)
    lines = [f"{task.target}: {_sizes(found)}, with {counted(found['facts'], 'fact')}."]
    if "classes" in found:
        lines.append(f"The classes are {', '.join(f'{name!r} ({size:,})' for name, size in found['classes'].items())}.")
    for number, split in enumerate(found["splits"], 1):
        lines.append(f"Split {number} trains on {_sizes(split['training'])}, and tests on {_sizes(split['test'])}.")
    paragraphs = ["\n".join(lines + _assumptions_about_examples(task))]
    if task.schema:
        advice = "To correct any of this, say so in schema.toml. --write-schema FILE writes one to start from."
        paragraphs.insert(0, f"{schema_in_words(task.schema)}\n{advice}")
    if not task.inferred:
        return [found["modes"].removesuffix("\n"), *paragraphs] if all_modes else paragraphs
    if _has_many_modes(task) and not all_modes:
        return [*paragraphs, f"{len(task.body_modes):,} modes follow from the schema; --modes prints them."]
    place = "in the .b file" if task.traits.modes_in_main_file else f"as {MODES_FILE} beside the data"
    modes = found["modes"].removesuffix("\n")
    return [f"% Inferred from the data. To change them, save them {place}.\n{modes}", *paragraphs]
