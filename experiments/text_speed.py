"""The time of `corpus` and `extract` over the parser's own: python experiments/text_speed.py CORPUS RELATION OUT

All are whole processes. The parser alone loads the same components, and parses the same paragraphs in the same batches.
"""

import argparse
import json
import os
import resource
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

PARSE = """
import os, sys, pathlib, spacy
from gleaner.text.documents import read_text, text_files
from gleaner.text.parsing import PARSER_BATCH, UNUSED_COMPONENTS, paragraphs
nlp = spacy.load("en_core_web_sm", exclude=UNUSED_COMPONENTS)
texts = (piece for file in text_files([pathlib.Path(sys.argv[1])]) for piece in paragraphs(read_text(file)))
for _ in nlp.pipe(texts, batch_size=PARSER_BATCH):
    pass
os._exit(0)
"""


def _run(*arguments: object) -> tuple[float, float]:
    """Seconds on the clock, and of the processor."""
    started, before = time.monotonic(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    environment = {"OPENBLAS_NUM_THREADS": "1"} | os.environ  # as the commands set it
    subprocess.run([sys.executable, *map(str, arguments)], check=True, stdout=subprocess.DEVNULL, env=environment)
    return time.monotonic() - started, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def parser_ratios(
    corpus: Path, relation: str, out: Path, entities: bool = False, learning: tuple[str, ...] = (), repeats: int = 3
) -> dict[str, dict[str, Any]]:
    """For `parser`, `corpus` and `extract`: the least `seconds` and `cpu_seconds`, with their `ratio` and `cpu_ratio`.

    The model is learned once, untimed, with the options in `learning`.
    """
    task, model = out / "task", out / "model.json"
    commands = {
        "parser": ["-c", PARSE, corpus],
        "corpus": ["-m", "gleaner", "corpus", corpus, "--relation", relation, "-o", task, *["--entities"] * entities],
        "extract": ["-m", "gleaner", "extract", model, corpus, "-o", out / "relations.jsonl"],
    }
    _run(*commands["corpus"])
    _run("-m", "gleaner", "learn", task, "-o", model, "--tune", 0, *learning)
    rounds = [{name: _run(*command) for name, command in commands.items()} for _ in range(repeats)]
    least = {name: [min(times[name][clock] for times in rounds) for clock in range(2)] for name in commands}
    clock, processor = least["parser"]
    return {
        name: {"seconds": wall, "cpu_seconds": cpu, "ratio": wall / clock, "cpu_ratio": cpu / processor}
        for name, (wall, cpu) in least.items()
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("relation")
    parser.add_argument("out", type=Path)
    parser.add_argument("--entities", action="store_true")
    parser.add_argument("--repeats", type=int, default=3)
    given, learning = parser.parse_known_args()  # the rest go to `learn`
    print(json.dumps(parser_ratios(**vars(given), learning=tuple(learning)), indent=1))
