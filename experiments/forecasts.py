"""Scores and times `gleaner cv --method boost` on tables of dated examples, each run on a cold data cache.

    python experiments/forecasts.py DATABASE EXAMPLES... [--random-states N] [--max-clauses N]

It prints a row per table of examples, with the means over the random states.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import mean
from typing import NamedTuple


class Run(NamedTuple):
    measure: str
    figure: float
    seconds: float
    gigabytes: float


def run(database: Path, examples: Path, options: list[str]) -> Run:
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "gleaner", "cv", database, "--examples", examples, "--method", "boost"]
        command += [*options, "--json", "-o", Path(folder, "results")]
        environment = os.environ | {"GLEANER_CACHE": str(Path(folder, "cache"))}
        started = time.perf_counter()
        with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
            output = process.stdout.read()
            usage = os.wait4(process.pid, 0)[2]
        seconds = time.perf_counter() - started
    result = json.loads(output)["methods"]["boost"]
    measure = "mae" if "mae" in result else "roc_area"
    return Run(measure, result[measure], seconds, usage.ru_maxrss / 1e6)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("database", type=Path)
    parser.add_argument("examples", type=Path, nargs="+")
    parser.add_argument("--random-states", type=int, default=3)
    parser.add_argument("--max-clauses")
    arguments = parser.parse_args()
    options = ["--max-clauses", arguments.max_clauses] if arguments.max_clauses else []
    for examples in arguments.examples:
        states = range(arguments.random_states)
        runs = [run(arguments.database, examples, [*options, "--random-state", str(state)]) for state in states]
        figures = " ".join(f"{each.figure:.3f}" for each in runs)
        print(
            f"{examples.stem}: {runs[0].measure} {mean(each.figure for each in runs):.3f} ({figures}), "
            f"{mean(each.seconds for each in runs):.1f} s, {max(each.gigabytes for each in runs):.2f} GB",
            flush=True,
        )


if __name__ == "__main__":
    main()
