"""The options of the methods `cotrain` and `em`."""

from dataclasses import dataclass
from typing import Self

from gleaner.errors import InputError
from gleaner.learners.common_options import option
from gleaner.learners.gleaner_options import LEAST_POSITIVES_TO_SELECT
from gleaner.learners.wrapping import OneBaseOptions

TEACHER = "boost"  # the method that guesses labels in co-training. The others guess too poorly


@dataclass(frozen=True)
class CotrainOptions(OneBaseOptions):
    view: tuple[str, ...] = option(
        (),
        "The predicates of one view for co-training, with commas between them. Give it twice, once for each view. "
        "Without it, the predicates are divided for you.",
    )
    exchanges: int = option(3, "The most rounds in which the two views label examples for each other.", most=100)

    def __post_init__(self) -> None:
        super().__post_init__()
        if len(self.view) not in (0, 2):
            raise InputError("co-training has two views. Give --view twice, or not at all.")

    @property
    def fits(self) -> int:
        # Co-training runs twice: as a trial that is judged on tuning examples, and then on all the examples.
        # Each run fits the base to the labelled examples, and three teachers per exchange.
        fits = 2 * (1 + 3 * self.exchanges)
        if self.base_method == TEACHER:
            return fits
        # Each run also needs a first teacher. The base learns after every exchange of the trial, and once at the end.
        return fits + 2 + self.exchanges + 1

    def settled(self, positives: int) -> Self:
        # With few positives, a fit to the guessed labels has many more than one without, so each chooses for itself.
        if positives < LEAST_POSITIVES_TO_SELECT:
            return self
        return super().settled(positives)


@dataclass(frozen=True)
class EmOptions(OneBaseOptions):
    @property
    def fits(self) -> int:
        return 2  # one for the trial on tuning examples, and one for the model
