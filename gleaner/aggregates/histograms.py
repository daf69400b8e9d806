"""The inner loop of choosing aggregates."""

from gleaner.engine.compiled import Array, kernel


@kernel
def add_to_bins(bins: Array, derivatives: Array, sums: Array) -> None:
    for example in range(len(bins)):
        sums[bins[example]] += derivatives[example]
