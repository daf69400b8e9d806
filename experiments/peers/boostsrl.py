"""Run BoostSRL (RDN-Boost) on one fold of a task. Its jar is in the `srlearn` package on PyPI, and needs Java.

BoostSRL gets the task's facts and modes, and not its rules.
"""

import re
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
from measure import wait_for_peak_memory

from gleaner.metrics.curves import Curve
from gleaner.prepare.loading import load_task
from gleaner.task.rows import Mask
from gleaner.task.task import Task

TREES = 20


def boostsrl_fold(jar: Path, task_b: Path, fold: int) -> dict[str, float]:
    """The seconds to learn and test, the peak memory, and the AURPC with every negative of the test fold."""
    task, _ = load_task(task_b)
    tested, target = task.examples.folds == fold, task.target.name
    common = ["java", "-jar", str(jar.absolute()), "-target", target, "-trees", str(TREES)]
    learn = [*common, "-l", "-train", "train/"]
    test = [*common, "-i", "-test", "test/", "-model", "train/models", "-testNegPosRatio", "-1"]
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        _write_split(task, ~tested, folder / "train")
        _write_split(task, tested, folder / "test")
        started, peak = time.monotonic(), 0
        for command in (learn, [*test, "-aucJarPath", str(jar.absolute().parent)]):
            process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
            peak = max(peak, wait_for_peak_memory(process))
        seconds = time.monotonic() - started
        # A line gives the probability of the example's true label, and a negative's starts with !.
        lines = re.findall(r"^(!?).*\) (\S+)$", (folder / "test" / f"results_{target}.db").read_text(), re.MULTILINE)
    labels, chances = np.array([not mark for mark, _ in lines]), np.array([float(chance) for _, chance in lines])
    if len(labels) != np.count_nonzero(tested):
        raise RuntimeError(f"BoostSRL scored {len(labels)} of {np.count_nonzero(tested)} test examples")
    aurpc = Curve.of(labels, np.where(labels, chances, 1 - chances).round(12)).aurpc
    return {"seconds": seconds, "peak_mb": peak / 1e6, "aurpc": aurpc}


def _write_split(task: Task, which: Mask, folder: Path) -> None:
    folder.mkdir()
    background, examples = task.background, task.examples
    modes = [mode for mode in (*task.head_modes, *task.body_modes) if mode.predicate not in background.rules]
    files = {
        "bk": ["usePrologVariables: true.\n", *(f"mode: {mode}.\n" for mode in modes)],
        "facts": (line for predicate in background.facts for line in background.source(predicate) if ":-" not in line),
        "pos": (f"{text}.\n" for text in examples.select(which & examples.labels).texts(task.symbols)),
        "neg": (f"{text}.\n" for text in examples.select(which & ~examples.labels).texts(task.symbols)),
    }
    for name, lines in files.items():
        with (folder / f"{folder.name}_{name}.txt").open("w", encoding="utf-8") as file:
            file.writelines(lines)
