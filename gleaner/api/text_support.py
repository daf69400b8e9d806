"""What `corpus` and `extract` share. They import text/ only as they run, because spaCy is an optional extra."""

from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path

from gleaner.api.progress import Progress
from gleaner.errors import InputError
from gleaner.support.wording import counted

DEFAULT_PIPELINE = "en_core_web_sm"


def require_text_extra() -> None:
    for package in ("conllu", "spacy"):
        if not find_spec(package):
            raise InputError(f"text needs {package}. Install Gleaner with its extra: pip install '.[text]'")


def document_progress(progress: Progress, files: list[Path]) -> Callable[[Path], None]:
    """A function to call with the last file that is done."""
    numbers = {file: number for number, file in enumerate(files, 1)}

    def report(last: Path) -> None:
        progress.update(numbers[last] / len(files), f"{numbers[last]:,} of {counted(len(files), 'document')}")

    return report
