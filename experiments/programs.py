"""The method `program` on Popper's tasks, beside Popper itself if you name an environment that has it.

    python experiments/programs.py TASKS [NAME ...] [--popper ENV POPPER_PY] [--seconds 60]

TASKS is a folder of tasks in Popper's format. A task in `TASKS/noisy/` has the folders `train` and `test`, and is also
scored on the second. Plain SWI-Prolog runs each learned program, and counts its literals and errors. Times are the
processor seconds of a whole command with all its processes, on one core.

POPPER_PY is a copy of Popper's popper.py outside its checkout. Only Popper is told which tasks are noisy.
"""

import argparse
import json
import os
import re
import resource
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from measure import markdown

_GRACE_SECONDS = 15  # after its time limit, a command is killed
_CHECK = r"""
:- style_check(-singleton), style_check(-discontiguous), dynamic([pos/1, neg/1]), discontiguous([pos/1, neg/1]).
proves(Goal) :- catch(call_with_inference_limit(Goal, 10000000, Result), _, Result = error), !, Result \== error,
                Result \== inference_limit_exceeded.
rejects(Goal) :- \+ catch(call_with_inference_limit(Goal, 10000000, _), _, true).
literals((Head :- true), 1) :- !, nonvar(Head).
literals((_ :- Body), Count) :- comma_list(Body, Goals), length([_|Goals], Count).
main :-
    current_prolog_flag(argv, [Background, Examples, Program]),
    consult(Background),
    read_file_to_terms(Program, Clauses, []),
    consult(Examples),
    findall(Example, (member(Example, [pos(_), neg(_)]), call(Example)), Labelled),
    forall(member(pos(Goal), Labelled), (functor(Goal, Name, Arity), dynamic(Name/Arity))),
    maplist(assertz, Clauses),
    aggregate_all(sum(Count), (member(Clause, Clauses), literals(Clause, Count)), Size),
    aggregate_all(count, (member(pos(Goal), Labelled), \+ proves(Goal)), Missed),
    aggregate_all(count, (member(neg(Goal), Labelled), \+ rejects(Goal)), Wrong),
    length(Labelled, Total),
    format('~n~d ~d ~d ~d~n', [Size, Missed, Wrong, Total]).
"""


class Result(NamedTuple):
    errors: int | None  # None if there is no program
    size: int
    seconds: float
    remark: str = ""


def timed(command: list[object], seconds: float, environment: dict[str, str]) -> tuple[str, float]:
    """What a command prints, and its processor time. Every process that it starts is waited for by its parent."""
    environment = {name: value for name, value in environment.items() if name != "PYTHONDONTWRITEBYTECODE"}
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    limited = ["timeout", "-k", "2", str(seconds + _GRACE_SECONDS), *map(str, command)]
    printed = subprocess.run(limited, capture_output=True, text=True, env=environment, check=False)
    return printed.stdout + printed.stderr, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def in_plain_prolog(program: Path, task: Path) -> tuple[int, int, int]:
    """The program's size and errors, and the number of examples. An error or a loop counts as a wrong answer."""
    script = program.with_name("check.pl")
    script.write_text(_CHECK)
    command = ["swipl", "-q", "-g", "main", "-t", "halt", script, "--", task / "bk.pl", task / "exs.pl", program]
    size, missed, wrong, total = map(int, subprocess.run(command, capture_output=True, text=True).stdout.split()[-4:])
    return size, missed + wrong, total


def run_gleaner(task: Path, test: Path | None, seconds: float, options: list[str]) -> Result:
    with tempfile.TemporaryDirectory() as folder:
        model, program = Path(folder) / "model.json", Path(folder) / "program.pl"
        gleaner = [sys.executable, "-m", "gleaner"]
        learn = ["learn", task, "-o", model, "--method", "program", "--jobs", 1, "--time-limit", seconds, *options]
        _, spent = timed([*gleaner, *learn], seconds, dict(os.environ))
        if not model.exists():
            return Result(None, 0, spent)
        shown = json.loads(subprocess.run([*gleaner, "show", model, "--json"], capture_output=True).stdout)
        program.write_text("".join(f"{entry['clause']}\n" for entry in shown["clauses"]))
        size, errors, _ = in_plain_prolog(program, task)
        if (size, errors) != (shown["size"], shown["errors"]):
            sys.exit(f"{task}: Prolog counts {size} literals and {errors} errors, and Gleaner reports others.")
        remark = "proved" if shown["proved"] else "best found"
        if test:
            _, wrong, total = in_plain_prolog(program, test)
            remark += f", test accuracy {1 - wrong / total:.3f}"
        return Result(errors, size, spent, remark)


def run_popper(task: Path, seconds: float, environment: Path, script: Path) -> Result:
    """Its errors and size are those that it reports."""
    command = [environment / "bin/python", script, task, "--timeout", seconds, *["--noisy"] * ("noisy" in str(task))]
    path = f"{environment / 'bin'}{os.pathsep}{os.environ['PATH']}"
    printed, spent = timed(command, seconds, os.environ | {"PATH": path, "PYTHONPATH": ""})
    found = re.findall(r"FN:(\d+) TN:\d+ FP:(\d+) Size:(\d+)", printed)
    if not found:
        return Result(None, 0, spent)
    missed, wrong, size = map(int, found[-1])
    return Result(missed + wrong, size, spent)


def cells(result: Result) -> list[object]:
    return ["none" if result.errors is None else result.errors, result.size, f"{result.seconds:.1f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("tasks", type=Path)
    parser.add_argument("names", nargs="*", help="by default, all but those in noisy/")
    parser.add_argument("--popper", nargs=2, type=Path, metavar=("ENV", "POPPER_PY"))
    parser.add_argument("--seconds", type=int, default=60)
    parser.add_argument("--patience", help="for Gleaner, in place of its default")
    arguments = parser.parse_args()
    names = arguments.names or sorted(file.parent.name for file in arguments.tasks.glob("*/exs.pl"))
    options = ["--patience", arguments.patience] if arguments.patience else []
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])
    run_gleaner(Path(__file__).parents[1] / "data/ascending", None, 600, [])  # compiles the kernels

    rows, totals = [], [0.0, 0.0]
    for name in names:
        folder = arguments.tasks / name
        task, test = (folder / "train", folder / "test") if (folder / "train").exists() else (folder, None)
        ours = run_gleaner(task, test, arguments.seconds, options)
        totals[0] += ours.seconds
        rows.append([f"`{name}`", *cells(ours), ours.remark])
        if arguments.popper:
            theirs = run_popper(task, arguments.seconds, *arguments.popper)
            totals[1] += theirs.seconds
            rows[-1] += cells(theirs)
        print(*rows[-1], file=sys.stderr)
    header = ["task", "errors", "literals", "seconds", "result"]
    rows.append(["all", "", "", f"{totals[0]:.0f}", ""])
    if arguments.popper:
        header += ["Popper's errors", "literals", "seconds"]
        rows[-1] += ["", "", f"{totals[1]:.0f}"]
    print(markdown(header, rows))


if __name__ == "__main__":
    main()
