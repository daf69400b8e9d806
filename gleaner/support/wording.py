"""Numbers as they stand in a sentence: counts with their nouns, thresholds and scores."""

from collections.abc import Sequence

_FEWEST_DIGITS, _MOST_DIGITS = 4, 17  # seventeen tell any two floats apart


def counted(number: float, noun: str, plural: str | None = None) -> str:
    """`1 clause`, or `1,200 clauses`. A sum of weights is rounded."""
    whole = round(number)
    if whole == 1:
        return f"1 {noun}"
    return f"{whole:,} {plural or noun + 's'}"


def out_of(part: int, whole: int, noun: str, plural: str | None = None) -> str:
    """`3 of the 20 votes`, or `1 of 1 vote`."""
    if whole == 1:
        return f"{part:,} of 1 {noun}"
    return f"{part:,} of the {counted(whole, noun, plural)}"


def positives_and_negatives(positives: float, negatives: float) -> str:
    return f"{counted(positives, 'positive')} and {counted(negatives, 'negative')}"


def quantity_text(number: float, sign: str = "") -> str:
    """Four significant digits, or all those before the point. The `sign` is "+" to show either sign."""
    return f"{number:{sign},.0f}" if 1000 <= abs(number) < 1e15 else f"{number:{sign}.4g}"


def threshold_text(threshold: float) -> str:
    """In full. A threshold is some example's score, so rounding it either way can select other examples."""
    return repr(float(threshold)).removesuffix(".0")


def score_text(score: float, thresholds: Sequence[float]) -> str:
    """Rounded, but never across one of the thresholds that the reader will compare it with."""
    for digits in range(_FEWEST_DIGITS, _MOST_DIGITS):
        text = f"{score:.{digits}g}"
        rounded = float(text)
        if all((rounded >= threshold) == (score >= threshold) for threshold in thresholds):
            return text
    return threshold_text(score)
