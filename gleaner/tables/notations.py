"""The spellings of numbers, dates and times, as DuckDB macros. Each gives NULL for a cell that is not spelt so.

A date becomes the number YYYYMMDD, with its time of day after the point: 20240131.093 is 9:30 on 31 January 2024. Such
numbers are in the order of the dates, and can be read in a clause. A time of day alone is HH.MMSS.
"""

import re

# Among numbers and dates these say that there is no value, in any letter case.
MISSING_WORDS = frozenset(
    [
        *"na n/a n.a. n.a #n/a #na <na> nan nat \\n null (null) none nil missing unknown undefined".split(),
        *"? ?? . - -- --- \N{EN DASH} \N{EM DASH} #div/0! #value! #num! #ref! 0000-00-00".split(),
        "0000-00-00 00:00:00",
        "not available",
    ]
)

# The full-width digits and signs of East Asian keyboards, and the typographic minus.
_WIDE = "".join(chr(ord(sign) + 0xFEE0) for sign in "0123456789.,+-") + "\N{MINUS SIGN}"

MACROS = r"""
create macro narrow(cell) as translate(cell, '{wide}', '0123456789.,+--');

create macro bare_number(cell) as regexp_replace(
    regexp_replace(narrow(cell), '^\((.*)\)$|^([\d.,]+)-$', '-\1\2'),  -- an accountant's minus
    '[\s\x{a0}\x{202f}]*[$€£¥₹%][\s\x{a0}\x{202f}]*', '', 'g');

create macro point_number(bare) as case
    when regexp_full_match(bare, '[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,3})?') then try_cast(bare as double)
    when regexp_full_match(bare, '[-+]?[1-9]\d{0,2}([,''\x{2019} \x{a0}\x{202f}]\d{3})+(\.\d+)?')
        then try_cast(regexp_replace(bare, '[^-+.\d]', '', 'g') as double) end;

create macro comma_number(bare) as point_number(translate(bare, '.,', ',.'));

create macro seconds_of_day(clock) as epoch(try_strptime('1970-01-01 ' || upper(replace(clock, ' ', '')), [
    '%Y-%m-%d %H:%M', '%Y-%m-%d %H:%M:%S', '%Y-%m-%d %H:%M:%S.%n', '%Y-%m-%d %I:%M%p', '%Y-%m-%d %I:%M:%S%p']));

create macro date_parts(cell) as regexp_extract(cell,
    '^(?:[A-Za-z]{3,9},? )??((?:\d|[A-Za-z]{3,9}\.?[ -]\d).*?)' ||
    '(?:(?:T|,? +)(\d{1,2}:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[AaPp][Mm])?) ?(?:Z|UTC|GMT|([-+])(\d\d):?(\d\d)?)?)?$',
    ['day', 'clock', 'sign', 'hours', 'minutes']);

create macro dashed(day) as regexp_replace(regexp_replace(day, '(\d)(st|nd|rd|th)\b', '\1'), '[-/., ]+', '-', 'g');

create macro day_of(day, short_year, long_year) as case
    when regexp_full_match(day, '\d{4}([-/.]\d{1,2}[-/.]\d{1,2}|-\d\d)')
        then try_strptime(dashed(day), ['%Y-%m-%d', '%Y-%m'])
    when regexp_full_match(day, '\d{1,2}[-/.]\d{1,2}[-/.]\d{4}') then try_strptime(dashed(day), long_year)
    when regexp_full_match(day, '\d{1,2}/\d{1,2}/\d\d|\d\d[-.]\d\d[-.]\d\d') then try_strptime(dashed(day), short_year)
    when regexp_matches(day, '[A-Za-z]{3}.*\D\d{4}$') then try_strptime(replace(dashed(day), 'Sept-', 'Sep-'),
        ['%d-%b-%Y', '%d-%B-%Y', '%b-%d-%Y', '%B-%d-%Y', '%b-%Y', '%B-%Y'])
    when regexp_matches(day, '[A-Za-z]{3}') then try_strptime(dashed(day), ['%d-%b-%y', '%d-%B-%y']) end;

create macro seconds_into(parts) as
    if(parts.clock = '', 0, seconds_of_day(parts.clock))
    - if(parts.sign = '-', -1, 1) * coalesce(try_cast(parts.hours as int) * 3600, 0)
    - if(parts.sign = '-', -1, 1) * coalesce(try_cast(parts.minutes as int) * 60, 0);

create macro date_number(day, seconds) as strftime(day + to_seconds(floor(seconds)), '%Y%m%d.%H%M%S')::double;

create macro clock_number(cell) as strftime(make_timestamp((seconds_of_day(cell) * 1e6)::bigint), '%H.%M%S')::double;
""".replace("{wide}", _WIDE)

# It reads a table `spelt(place, text)` of the distinct cells that are not plain numbers.
READINGS = r"""
with candidates as (
    select place, text,
           if(regexp_full_match(text, '[^A-DF-Za-df-z:/]*'), bare_number(text), null) as bare,
           if(length(text) between 6 and 45 and regexp_matches(text, '\d[-/., ]|[-/ ]\d\d'),
              date_parts(text), null) as parts
    from spelt where regexp_matches(text, '[\d\x{ff10}-\x{ff19}]')
)
select place,
       point_number(bare) as "decimal point",
       comma_number(bare) as "decimal comma",
       date_number(day_of(parts.day, '%d-%m-%y', '%d-%m-%Y'), seconds_into(parts)) as "day first",
       if(regexp_matches(parts.day, '^\d{1,2}\.\d'), null,  -- nobody writes the month first with full stops
          date_number(day_of(parts.day, '%m-%d-%y', '%m-%d-%Y'), seconds_into(parts))) as "month first",
       if(regexp_matches(text, '^\d{1,2}:\d\d'), clock_number(text), null) as clock
from candidates
"""


def date_text(number: float) -> str:
    """The date that a number stands for, as 2024-01-31 or 2024-01-31 09:30:00."""
    text = re.sub(r"(\d+)(\d\d)(\d\d)\.(\d\d)(\d\d)(\d\d)", r"\1-\2-\3 \4:\5:\6", f"{number:015.6f}")
    return text.removesuffix(" 00:00:00")


def clock_text(number: float) -> str:
    return re.sub(r"(\d\d)\.(\d\d)(\d\d)", r"\1:\2:\3", f"{number:07.4f}").removesuffix(":00")
