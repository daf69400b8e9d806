"""From dates as numbers of the form YYYYMMDD.hhmmss, or from years, to seconds since 1970."""

import numpy as np
from numpy.typing import NDArray

from gleaner.logic.aggregates import DAY, HOUR, Period

Floats = NDArray[np.float64]


def first_second(dates: Floats, period: Period) -> Floats:
    """When each period begins, or NaN. This is the moment of an example."""
    known = np.isfinite(dates)
    digits = np.round(np.where(known, dates * 10_000 + 101 if period == "year" else dates, 19700101) * 1e6).astype(
        np.int64
    )
    day, clock = np.divmod(digits, 1_000_000)
    months = (day // 10_000 - 1970) * 12 + day // 100 % 100 - 1
    days = months.astype("datetime64[M]").astype("datetime64[D]").astype(np.int64) + day % 100 - 1
    seconds = days * DAY
    if period == "second":
        seconds += clock // 10_000 * HOUR + clock // 100 % 100 * 60 + clock % 100
    return np.where(known, seconds, np.nan)


def last_second(dates: Floats, period: Period) -> Floats:
    """When each period ends, or NaN. This is the moment of a row, which is visible strictly after it."""
    if period == "year":
        return first_second(dates + 1, period) - 1
    if period == "day":
        return first_second(dates, period) + DAY - 1
    return first_second(dates, period)


def part_of_date(seconds: Floats, part: str) -> Floats:
    if part == "hour":
        return seconds % DAY // HOUR
    days = seconds // DAY
    if part == "weekday":
        return (days + 3) % 7 + 1  # 1970 began on a Thursday
    months = np.nan_to_num(days).astype(np.int64).astype("datetime64[D]").astype("datetime64[M]").astype(np.int64)
    return np.where(np.isnan(seconds), np.nan, months % 12 + 1)
