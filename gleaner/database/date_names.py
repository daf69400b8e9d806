"""What the name of a column of dates says about its rows."""

import re

from gleaner.database.inference.names import words_of

_BIRTH = re.compile(r"birth|born|(^|_)dob($|_)")
_ENROLMENT = re.compile(r"join|sign_?up|signed_up|regist|since|hire|founded|enrol|debut")
_UPKEEP = re.compile(r"opened|update|modified")
_DATE_WORDS = {"date", "datetime", "timestamp", "ts", "day", "created", "updated", "dob", "at", "on"}


def is_named_as_date(header: str) -> bool:
    """As `order_date` and `paid_at` are, and `days_late` is not."""
    words = words_of(header)
    return bool(words) and (words[0] == "date" or words[-1] in _DATE_WORDS)


def is_birth(name: str) -> bool:
    """Such a date says nothing of when its row was written."""
    return bool(_BIRTH.search(name))


def is_enrolment(name: str) -> bool:
    """Such a date says when a row came to be, but is not the moment that an example is asked about."""
    return bool(_ENROLMENT.search(name))


def is_of_a_thing(name: str) -> bool:
    """Such a date says when a thing began or was last changed. Any other date makes its rows events."""
    return is_birth(name) or is_enrolment(name) or bool(_UPKEEP.search(name))


def is_part_of_date(name: str) -> bool:
    """In a table that has a date, such a column only repeats some of it."""
    return name in ("year", "quarter", "month", "week", "day")
