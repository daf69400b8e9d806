"""The options of the method `gleaner`."""

from dataclasses import dataclass, replace
from typing import Self

from gleaner.learners.common_options import CLAUSES_HELP, SEEDS_HELP, Options, option
from gleaner.task.settings import Settings

LEAST_POSITIVES_TO_SELECT = 200  # on fewer positives, `--combine all` does better than `select`


@dataclass(frozen=True)
class GleanerOptions(Options):
    seeds: int = option(300, SEEDS_HELP, most=100_000)
    clauses: int = option(8000, CLAUSES_HELP, most=10**9)
    bins: int = option(
        10, "How many ranges to divide recall or precision into. Each seed keeps its best clause in each.", most=1000
    )
    combine: str = option(
        "auto",
        "How the kept clauses become a model. select chooses one set of clauses from all the bins. all lets the "
        "clauses of each bin vote, and tries every number of votes. per-bin uses one number of votes for each bin. "
        f"auto means select with {LEAST_POSITIVES_TO_SELECT} positives or more, and otherwise all.",
        choices=("auto", "select", "all", "per-bin"),
    )
    min_positives: int = option(
        6, "Keep only clauses that cover at least this many positives, or a tenth of all positives if that is fewer."
    )
    agreement: float | None = option(
        None,
        "Multiply an example's score by the share of the clauses that match it, raised to this power. 0 turns that "
        "off. By default, the power is higher where positives are rarer.",
        least=0,
    )
    bin_by: str = option(
        "both", "Whether the bins are ranges of recall, of precision, or both.", choices=("recall", "precision", "both")
    )
    save_per_jump: bool = option(
        False, "Keep the best clause per bin for every random restart of a search, and not just for every seed."
    )
    negative_seeds: bool = option(
        False, "Also search breadth-first for general clauses that reject a sample of the negative examples."
    )
    heuristic: str = option(
        "precise",
        "What the search tries to raise. precise is recall times a power of precision, precision-recall is their "
        "product, and aurpc is what a clause adds to the area under the recall-precision curve.",
        choices=("precise", "precision-recall", "aurpc"),
    )

    def planned_clauses(self, settings: Settings, positives: int) -> float:
        return self.seeds * self.clauses

    def settled(self, positives: int) -> Self:
        if self.combine != "auto":
            return self
        return replace(self, combine="select" if positives >= LEAST_POSITIVES_TO_SELECT else "all")
