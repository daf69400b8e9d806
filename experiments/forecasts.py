"""Scores and times `gleaner cv --method boost` on tables of dated examples, each run on a cold data cache.

    python experiments/forecasts.py DATABASE EXAMPLES... [--random-states N] [--max-clauses N] [--peer COMMAND]...

It prints a row per table of examples, with the means over the random states. A peer is a command that is timed on the
same examples, right after Gleaner. In it, {folder} stands for the folder of the examples and {task} for their name.
With --copies N, every run is repeated on N copies of the examples and of their rows, to show how the cost grows.
"""

import argparse
import json
import os
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import mean
from typing import NamedTuple

import duckdb


class Run(NamedTuple):
    output: str
    seconds: float
    processor_seconds: float
    gigabytes: float


def timed(command: list[str], environment: dict[str, str]) -> Run:
    started = time.perf_counter()
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        process = subprocess.Popen(command, env=os.environ | environment, stdout=output, stderr=errors)
        _, process.returncode, usage = os.wait4(process.pid, 0)
        output.seek(0)
        errors.seek(0)
        if process.returncode:
            sys.exit(f"{shlex.join(command)} failed:\n{errors.read()}")
        return Run(output.read(), time.perf_counter() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1e6)


def run_gleaner(database: Path, examples: Path, options: list[str]) -> Run:
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "gleaner", "cv", str(database), "--examples", str(examples)]
        command += ["--method", "boost", *options, "--json", "-o", f"{folder}/results"]
        return timed(command, {"GLEANER_CACHE": f"{folder}/cache"})


def cost(runs: list[Run]) -> str:
    return (
        f"{mean(run.seconds for run in runs):.1f} s, {mean(run.processor_seconds for run in runs):.1f} s of processor, "
        f"{max(run.gigabytes for run in runs):.2f} GB"
    )


def figures(runs: list[Run]) -> str:
    results = [json.loads(run.output)["methods"]["boost"] for run in runs]
    measure = "mae" if "mae" in results[0] else "roc_area"
    each = " ".join(f"{result[measure]:.3f}" for result in results)
    return f"{measure} {mean(result[measure] for result in results):.3f} ({each})"


def write_copies(files: list[Path], folder: Path, copies: int) -> None:
    """Each copy of a row gets ids of its own, which are the whole numbers in columns whose names end in `id`."""
    folder.mkdir()
    for file in files:
        table = duckdb.read_csv(str(file), all_varchar=True)
        columns = ", ".join(
            f'"{name}"::bigint * {copies} - copy as "{name}"' if name.lower().endswith("id") else f'"{name}"'
            for name in table.columns
        )
        copied = table.query("original", f"select {columns} from range({copies}) copies(copy), original")
        copied.write_csv(str(folder / file.name))


def measure(name: str, database: Path, examples: Path, arguments: argparse.Namespace) -> None:
    options = ["--max-clauses", arguments.max_clauses] if arguments.max_clauses else []
    states = range(arguments.random_states)
    runs = [run_gleaner(database, examples, [*options, "--random-state", str(state)]) for state in states]
    print(f"{name}: {figures(runs)}, {cost(runs)}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("database", type=Path)
    parser.add_argument("examples", type=Path, nargs="+")
    parser.add_argument("--random-states", type=int, default=3)
    parser.add_argument("--max-clauses")
    parser.add_argument("--peer", action="append", default=[])
    parser.add_argument("--copies", type=int)
    arguments = parser.parse_args()
    for examples in arguments.examples:
        measure(examples.stem, arguments.database, examples, arguments)
        for peer in arguments.peer:
            run = timed([word.format(folder=examples.parent, task=examples.stem) for word in shlex.split(peer)], {})
            print(f"  {run.output.strip()}; as a whole command, {cost([run])}", flush=True)
        if arguments.copies:
            with tempfile.TemporaryDirectory() as folder:
                database, own = Path(folder, "database"), Path(folder, "examples")
                write_copies(sorted(arguments.database.glob("*.csv")), database, arguments.copies)
                write_copies([examples], own, arguments.copies)
                measure(f"  {arguments.copies} copies", database, own / examples.name, arguments)


if __name__ == "__main__":
    main()
