"""Aggregates as plain Prolog rules. They give the values that `evaluation.py` computes, one example at a time."""

from collections.abc import Iterable, Iterator, Sequence

from gleaner.logic.aggregates import DAY, HOUR, SHARE_DECIMALS, Aggregate, Cell, Condition, Definition, RowSet
from gleaner.logic.terms import Compound, write

# A date is a number of the form YYYYMMDD.hhmmss. A year is counted from March here, so that a leap day comes last.
_CALENDAR = (
    "first_second_of(year,Year,Second) :- number(Year), Date is Year*10000+101, first_second_of(day,Date,Second)",
    "first_second_of(day,Date,Second) :- number(Date), Day is floor(Date), Month is (Day//100 mod 100+9) mod 12, "
    "Year is Day//10000-Month//10, "
    "Second is 86400*(365*Year+Year//4-Year//100+Year//400+(153*Month+2)//5+Day mod 100-719469)",
    "first_second_of(second,Date,Second) :- first_second_of(day,Date,Midnight), "
    "Clock is round(Date*1000000) mod 1000000, "
    "Second is Midnight+Clock//10000*3600+Clock//100 mod 100*60+Clock mod 100",
    "last_second_of(year,Year,Second) :- number(Year), Next is Year+1, first_second_of(year,Next,Start), "
    "Second is Start-1",
    "last_second_of(day,Date,Second) :- first_second_of(day,Date,Start), Second is Start+86399",
    "last_second_of(second,Date,Second) :- first_second_of(second,Date,Second)",
)

# From the list `Items`, with one item for each row, to the `Value`.
_REDUCTIONS = {
    "count": "length(Items,Value)",
    "distinct": "sort(Items,Distinct), length(Distinct,Value)",
    "min": "min_list(Items,Value)",
    "max": "max_list(Items,Value)",
    "since": "min_list(Items,Value)",
    "latest": "max_member(_-Value,Items)",
    "value": "Items=[Value|_]",
}
_MEAN = "Items=[_|_], sum_list(Items,Total), length(Items,Count), Whole is floor(float(Total)/Count+0.5)"


def prolog_rules(definitions: Sequence[Definition], date: Cell | None) -> list[str]:
    """Without their full stops."""
    rules = [f"{_head(definition)} :- {', '.join(_body(definition.aggregate, date))}" for definition in definitions]
    return [*rules, *_CALENDAR] if rules and date else rules


def _head(definition: Definition) -> str:
    arguments = [*map(_variable, range(definition.predicate.arity - 1)), "Value"]
    return f"{definition.predicate.name}({','.join(arguments)})"


def _variable(number: int) -> str:
    return f"V{number}"


def _goals(literals: Iterable[Compound]) -> list[str]:
    return [write(literal, _variable) for literal in literals]


def _now(date: Cell) -> list[str]:
    return [*_goals(date.literals), f"first_second_of({date.period},{_variable(date.variable)},Now)"]


def _body(aggregate: Aggregate, date: Cell | None) -> list[str]:
    if aggregate.rows is None:
        assert date
        return [*_now(date), *_of_example(aggregate, date)]
    goals = [*_visible_rows(aggregate.rows, aggregate.window, date), *_item(aggregate)]
    return [f"findall(Item,({', '.join(dict.fromkeys(goals))}),Items)", _reduction(aggregate)]


def _of_example(aggregate: Aggregate, date: Cell) -> list[str]:
    if cell := aggregate.cell:
        then = f"last_second_of({cell.period},{_variable(cell.variable)},Then)"
        return [*_goals(cell.literals), then, "Then<Now", f"Value is ceiling((Now-Then)/{aggregate.unit})"]
    month = "1" if date.period == "year" else f"floor({_variable(date.variable)})//100 mod 100"
    parts = {"hour": f"Now mod {DAY}//{HOUR}", "weekday": f"(Now div {DAY}+3) mod 7+1", "month": month}
    return [f"Value is {parts[aggregate.function]}"]


def _visible_rows(rows: RowSet, window: int | None, date: Cell | None) -> Iterator[str]:
    if date and rows.dates:
        yield from _now(date)
    if rows.ours and rows.theirs:
        yield from _goals(rows.ours.literals)
        yield f"{_variable(rows.theirs.variable)}={_variable(rows.ours.variable)}"
        yield from _goals(reversed(rows.theirs.literals))  # from the thing to its rows, so that indexes serve
    yield from _goals([rows.first])
    ends = [f"End{number}" for number in range(len(rows.dates))]
    for cell, end in zip(rows.dates, ends, strict=True):
        yield from _goals(cell.literals)
        yield f"last_second_of({cell.period},{_variable(cell.variable)},{end})"
    if ends:
        yield f"max_list([{','.join(ends)}],Then)"
        yield "Then<Now"
    if window:
        yield f"Then>=Now-{window}"


def _item(aggregate: Aggregate) -> Iterator[str]:
    """The goals that choose a row, and give its `Item`."""
    tests = list(map(_test, aggregate.conditions))
    if aggregate.function == "share":
        yield f"({', '.join(tests)} -> Item={10**SHARE_DECIMALS} ; Item=0)"
        return
    yield from tests
    if (cell := aggregate.cell) is None:
        yield f"Item is ceiling((Now-Then)/{aggregate.unit})" if aggregate.function == "since" else "Item=row"
        return
    value = _variable(cell.variable)
    yield from _goals(cell.literals)
    if cell.kind == "number":
        yield f"number({value})"
    if aggregate.function in ("sum", "mean"):
        yield f"Item is floor({_unscaled(value, -aggregate.decimals)}+0.5)"
    else:
        yield f"Item=Then-{value}" if aggregate.function == "latest" else f"Item={value}"


def _test(condition: Condition) -> str:
    goals, value = _goals(condition.cell.literals), _variable(condition.cell.variable)
    if condition.test == "missing":
        return f"\\+ ({', '.join(goals or ['true'])})"
    if condition.test == "is":
        return ", ".join([*goals, f"{value}==({condition.constant})"])
    comparison = ">=" if condition.test == "at least" else "=<"
    return ", ".join([*goals, f"number({value})", f"{value} {comparison} {condition.constant}"])


def _reduction(aggregate: Aggregate) -> str:
    if aggregate.function == "sum":
        return f"sum_list(Items,Whole), Value is {_unscaled('Whole', aggregate.decimals)}"
    if aggregate.function in ("mean", "share"):
        decimals = SHARE_DECIMALS if aggregate.function == "share" else aggregate.decimals
        return f"{_MEAN}, Value is {_unscaled('Whole', decimals)}"
    return _REDUCTIONS[aggregate.function]


def _unscaled(number: str, decimals: int) -> str:
    return f"{number}/{10**decimals}.0" if decimals >= 0 else f"{number}*{10**-decimals}.0"
