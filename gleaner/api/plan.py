"""What a run is asked to do. A plan is checked as it is made, before any task or compiled code is loaded."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from gleaner.errors import InputError
from gleaner.learners.choices import check_inputs, options_for
from gleaner.learners.options import Options
from gleaner.support.stopping import Stop


@dataclass(frozen=True)
class Plan:
    methods: dict[str, Options]
    stop: Stop = field(default_factory=Stop)
    folds: int | None = None  # the number of stratified folds that replace the task's own
    checkpoint: Path | None = None
    resume: bool = False
    scheduler: str | None = None
    progress: bool = False

    def __post_init__(self) -> None:
        if self.folds is not None and self.folds < 2:
            raise InputError(f"--folds is {self.folds}, and must be at least 2.")
        if self.resume and self.checkpoint is None:
            raise InputError("--resume needs `checkpoint`, the file that the earlier run was given.")
        if self.scheduler and "cotrain" in self.methods:
            raise InputError(
                "co-training changes its examples as it goes, so it runs on threads. Leave --scheduler out."
            )

    @property
    def random_state(self) -> int:
        """All the methods have the same."""
        return next(iter(self.methods.values())).random_state


def method_options(
    methods: Sequence[str], given: Mapping[str, Any], *, outside: bool, unlabelled: bool
) -> dict[str, Options]:
    """Each method's options. `outside` and `unlabelled` say whether those inputs were given."""
    if not methods:
        raise InputError("give at least one method.")
    options = options_for(list(methods), dict(given))
    check_inputs(methods, outside=outside, unlabelled=unlabelled)
    return options
