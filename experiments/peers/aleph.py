"""Run the real Aleph on SWI-Prolog, to compare speed and accuracy.

Aleph is free for academic use only, so it is not part of this project. Give the path to its file, which is
prolog/aleph_orig.pl in github.com/friguzzi/aleph. Aleph runs a task as a program, with no sandbox.
"""

import json
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from measure import wait_for_peak_memory

from gleaner.errors import InputError

DRIVER = Path(__file__).with_name("aleph_driver.pl")
RATE_SETTINGS = {"search": "heuristic", "evalfn": "laplace", "minacc": "0.75"}

# Training positives, training negatives, test positives, test negatives.
Fold = tuple[Sequence[str], Sequence[str], Sequence[str], Sequence[str]]


@dataclass(frozen=True)
class Rate:
    load_seconds: float
    clauses: int
    search_seconds: float
    peak_mb: float

    @property
    def clauses_per_second(self) -> float:
        return self.clauses / self.search_seconds


@dataclass(frozen=True)
class Accuracy:
    accuracy: float
    induce_seconds: float
    clauses: int


def aleph_rate(
    aleph: Path,
    task_b: Path,
    *,
    test_fold: int | None = 1,
    seconds: float = 60,
    settings: Mapping[str, str] | None = None,
    optimised: bool = False,
) -> Rate:
    """Count the clauses that Aleph constructs in about `seconds` of wall time, saturation included.

    It searches all the folds but `test_fold`, or all the task's examples if that is None. The last seed is
    searched to its end, so a large task can take well over `seconds`. `optimised` runs `swipl -O`, which
    compiles arithmetic and makes Aleph faster.
    """
    files = {f"train.{sign}": _training_examples(task_b, sign, test_fold) for sign in "fn"}
    goal = f"measure_rate({_background(task_b)}, {_settings({**RATE_SETTINGS, **(settings or {})})}, {seconds})"
    figures, peak_mb = _run(aleph, goal, files, optimised)
    return Rate(**figures, peak_mb=peak_mb)


def aleph_accuracy(
    aleph: Path, task_b: Path, folds: Sequence[Fold], settings: Mapping[str, str] | None = None
) -> list[Accuracy]:
    """Run `induce` afresh on each fold's training examples, and classify its test examples."""
    goal = f"measure_accuracy({_background(task_b)}, {_settings(settings or {})})"
    results = []
    for fold in folds:
        files = {
            name: "".join(f"{example.rstrip().removesuffix('.')}.\n" for example in examples).encode()
            for name, examples in zip(("train.f", "train.n", "test.f", "test.n"), fold, strict=True)
        }
        results.append(Accuracy(**_run(aleph, goal, files)[0]))
    return results


def _training_examples(task_b: Path, sign: str, test_fold: int | None) -> bytes:
    if test_fold is None:
        return task_b.with_suffix(f".{sign}").read_bytes()
    folds = {
        int(match[1]): path
        for path in (task_b.parent / "folds").glob(f"*.{sign}")
        if (match := re.fullmatch(rf"{re.escape(task_b.stem)}(\d+)", path.stem))
    }
    if test_fold not in folds:
        raise InputError(f"{task_b}: there is no folds/{task_b.stem}{test_fold}.{sign}. Name another fold, or none.")
    return b"\n".join(folds[number].read_bytes() for number in sorted(folds) if number != test_fold)


def _background(task_b: Path) -> str:
    """The task's path as a quoted atom, without the suffix that Aleph adds."""
    if not task_b.is_file():
        raise InputError(f"{task_b}: no such file. Give the path of a task's .b file.")
    return "'" + re.sub(r"['\\]", r"\\\g<0>", str(task_b.absolute().with_suffix(""))) + "'"


def _settings(settings: Mapping[str, str]) -> str:
    return "[" + ", ".join(f"{name} = ({value})" for name, value in settings.items()) + "]"


def _run(aleph: Path, goal: str, files: Mapping[str, bytes], optimised: bool = False) -> tuple[dict[str, Any], float]:
    """Prove the driver's goal in a scratch folder. Return its figures, and the process's peak memory in MB."""
    if not aleph.is_file():
        raise InputError(f"{aleph}: no such file. Give the path of aleph_orig.pl from github.com/friguzzi/aleph.")
    swipl = shutil.which("swipl") or Path(sys.executable).with_name("swipl")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for name, content in files.items():
            (folder / name).write_bytes(content)
        command = [str(swipl), *["-O"] * optimised, "-q", "-f", "none", "--stack-limit=8g", "-g", goal, "-t", "halt"]
        with (folder / "errors.txt").open("wb") as errors:
            process = subprocess.Popen(
                [*command, str(DRIVER.absolute()), "--", str(aleph.absolute())],
                cwd=folder,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=errors,
            )
        try:
            peak_bytes = wait_for_peak_memory(process)
        finally:
            process.kill()
        if not (folder / "result.json").exists():
            raise RuntimeError(f"Aleph stopped early:\n{(folder / 'errors.txt').read_text(errors='replace')[-2000:]}")
        return json.loads((folder / "result.json").read_text()), peak_bytes / 1e6
