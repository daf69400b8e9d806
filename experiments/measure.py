"""Time and peak memory of whole commands, and results that outlive a broken run."""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

from gleaner.learners.options import flag
from gleaner.support.files import replacing

# Gleaner as the slides describe it, but for how the bins' theories are combined.
SLIDES_ALGORITHM = {
    "heuristic": "precision-recall",
    "bin_by": "recall",
    "bins": 20,
    "min_positives": 1,
    "agreement": 0,
    "combine": "all",
}


def as_flags(options: dict[str, Any]) -> list[str]:
    return [f"{flag(name)}={value}" for name, value in options.items()]


def wait_for_peak_memory(process: subprocess.Popen) -> int:
    """Sample the resident size of a process and its children. The system's own peak would include our memory."""
    peak = 0
    while True:
        with suppress(psutil.Error):
            root = psutil.Process(process.pid)
            peak = max(peak, sum(one.memory_info().rss for one in [root, *root.children(recursive=True)]))
        with suppress(subprocess.TimeoutExpired):
            process.wait(0.1)
            return peak


def gleaner(*arguments: object, as_json: bool = True) -> dict[str, Any]:
    """Run a command as a user would. Returns its JSON, with `seconds` and `peak_mb`."""
    return measured([sys.executable, "-m", "gleaner", *map(str, arguments), *["--json"] * as_json], as_json)


def measured(command: list[str], as_json: bool = False) -> dict[str, Any]:
    with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as errors:
        started = time.monotonic()
        process = subprocess.Popen(command, stdout=out, stderr=errors)
        peak = wait_for_peak_memory(process)
        figures = {"seconds": time.monotonic() - started, "peak_mb": peak / 1e6}
        out.seek(0), errors.seek(0)
        if process.returncode:
            raise RuntimeError(f"{' '.join(command)}\n{errors.read().decode()}")
        return (json.load(out) if as_json else {}) | figures


class Results:
    """Named results in one JSON file. Those that it has already are not made again."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.known: dict[str, Any] = json.loads(path.read_text()) if path.exists() else {}

    def get(self, name: str, make: Callable[[], Any]) -> Any:
        if name not in self.known:
            print(f"{time.strftime('%X')} {name}", file=sys.stderr, flush=True)
            self.known[name] = make()
            with replacing(self.path) as scratch:
                scratch.write_text(json.dumps(self.known, indent=1))
        return self.known[name]


def markdown(header: list[str], rows: list[list[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)
