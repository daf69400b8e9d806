"""Write a GENIA task N times over, to measure growth: python experiments/scale_task.py GENIA/event_theme.b N OUT

Each copy has phrases and words of its own, and shares the stems, tags and roles. A copied example stays in the
fold of its original. Files are streamed, so memory does not grow with N.
"""

import argparse
import re
import shutil
from itertools import groupby
from pathlib import Path

from gleaner.errors import InputError
from gleaner.support.files import replacing

# The start of an argument that names a phrase or a word, such as a10022882_s0_p2.
ENTITY = re.compile(rb"(?<=[(,])a(?=\d+_s\d+_p\d)")
BLOCK_BYTES = 1 << 20


def write_copies(source: Path, destination: Path, copies: int) -> None:
    """Write each run of lines once per copy before the next run, so that a predicate's facts stay together."""
    with source.open("rb") as lines, replacing(destination) as scratch, scratch.open("wb") as out:
        while block := lines.readlines(BLOCK_BYTES):
            for _, run in groupby(block, key=lambda line: line.partition(b"(")[0]):
                pieces = ENTITY.split(b"".join(run).rstrip() + b"\n")
                if len(pieces) == 1:
                    raise InputError(f"{source}: some lines name no GENIA phrase. Give a task from genia_task.py.")
                for copy in range(1, copies + 1):
                    out.write((b"c%d_" % copy).join(pieces))


def scale(task_b: Path, copies: int, out: Path) -> None:
    folder, name = task_b.parent, task_b.stem
    if copies < 1:
        raise InputError("the number of copies must be 1 or more.")
    if out.resolve() == folder.resolve():
        raise InputError(f"{out}: the copies would replace their original. Give another folder.")
    folds = sorted(folder.glob(f"folds/{name}[0-9]*.[fn]"))
    for source in (task_b.with_suffix(".f"), task_b.with_suffix(".n"), *folds, folder / "facts.pl"):
        write_copies(source, out / source.relative_to(folder), copies)
    with replacing(out / task_b.name) as scratch:  # last, so that a folder with a .b file is complete
        shutil.copyfile(task_b, scratch)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("task", type=Path, help="a .b file that genia_task.py wrote")
    parser.add_argument("copies", type=int)
    parser.add_argument("out", type=Path)
    options = parser.parse_args()
    try:
        scale(options.task, options.copies, options.out)
    except (InputError, OSError) as error:
        parser.error(str(error))


if __name__ == "__main__":
    main()
