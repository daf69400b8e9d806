"""The whole query."""

from collections.abc import Sequence

from gleaner.errors import InputError
from gleaner.explaining.words import Wording
from gleaner.logic.naming import Namer
from gleaner.models.model import Model
from gleaner.sql.aggregates import Aggregates
from gleaner.sql.clauses import Clauses
from gleaner.sql.dialects import DIALECTS, comment
from gleaner.sql.layout import Lines, Names, Step, indented, named, refuse, select
from gleaner.sql.scorers import Match, ScoreWriter
from gleaner.sql.tables import EXAMPLES, Tables
from gleaner.sql.values import Comparer
from gleaner.tables.schema import Schema
from gleaner.tables.sources.source import quoted

_MOST_JOINED = 50  # SQLite joins at most 64 tables
_MOST_GATHERED = 1000  # columns of one table


def query(model: Model, dialect_name: str) -> str:
    if dialect_name not in DIALECTS:
        raise InputError(f"--dialect is one of {', '.join(DIALECTS)}, and not {dialect_name!r}.")
    if model.calls_itself:
        raise InputError("a program that calls itself cannot be written as one query. Use --prolog.")
    dialect = DIALECTS[dialect_name]
    tables, comparer = Tables(_schema_of(model), dialect), Comparer(dialect, model.words())
    aggregates = Aggregates(tables, comparer, dialect, model.date)
    called = {literal.predicate for literal in model.literals()}
    values = {each.predicate: aggregates.value(each) for each in model.aggregates if each.predicate in called}
    clauses = Clauses(tables, comparer, values)
    writer = ScoreWriter(dialect, tables.example_columns)
    results = writer.results(model.scorer, _matches(model, clauses))
    steps = [*aggregates.steps(), *clauses.steps()]
    joined, bundles = _few_enough([step for step, _ in steps], tables)
    totals = tables.names.new("totals")
    names = dict(zip(results, map(Names().new, results), strict=True))  # short, so that no database cuts them
    row_sets = aggregates.row_sets()  # before the tables, whose columns they choose
    definitions = [
        *tables.definitions(),
        *row_sets,
        *(lines for _, lines in steps),
        *bundles,
        named(totals, _select(writer.totals, _from(joined, tables), "e.id"), comment("The clauses.")),
    ]
    lines = [
        comment(f"The scores of a {model.method} model of {model.target.predicate}, for {dialect_name}."),
        comment(f"An example's score is {model.scorer.scoring_rule()}."),
        "WITH",
        *(line for lines in definitions[:-1] for line in (*lines[:-1], "),", "")),
        *definitions[-1],
        *select([f"{EXAMPLES}.*", *(f"scored.{name} AS {quoted(header)}" for header, name in names.items())]),
        f"FROM {EXAMPLES}",
        f"JOIN {tables.example} AS e ON {tables.is_same_example()}",
        "JOIN (",
        *indented(_select({names[header]: lines for header, lines in results.items()}, [f"FROM {totals}"], "id")),
        ") AS scored ON scored.id = e.id",
    ]
    return "\n".join(lines)


def _schema_of(model: Model) -> Schema:
    schema = model.legend.schema
    if schema is None:
        refuse("it was not learned from tables")
    if schema.as_typed:
        refuse("an older Gleaner learned it, and saved no types of columns. Learn it again")
    if model.lookup and any(fitted.predicate == model.lookup.table for fitted in model.facts):
        refuse("it looks up the known links of its own target")
    return schema


def _matches(model: Model, clauses: Clauses) -> list[Match]:
    namer, wording = Namer(model.legend.signatures), Wording(model)
    matches = []
    for learned in model.clauses:
        condition = clauses.condition(learned.clause)
        matches.append(Match(condition, [comment(wording.words(learned.clause) or namer.text(learned.clause))]))
    return matches


def _few_enough(steps: Sequence[Step], tables: Tables) -> tuple[Sequence[Step], list[Lines]]:
    """The steps to join, with the definitions of any that only gather the columns of others."""
    if len(steps) <= _MOST_JOINED:
        return steps, []
    batched: list[list[Step]] = [[]]
    for step in steps:
        if len(batched[-1]) == _MOST_JOINED or sum(len(other.columns) for other in batched[-1]) > _MOST_GATHERED:
            batched.append([])
        batched[-1].append(step)
    if len(batched) > _MOST_JOINED:
        refuse("its clauses need too many different joins. Learn it with --max-clauses")
    bundles = [Step(tables.names.new("parts")) for _ in batched]
    definitions = [
        named(bundle.name, select(["e.id", *(c for s in batch for c in s.columns.values())], *_from(batch, tables)))
        for bundle, batch in zip(bundles, batched, strict=True)
    ]
    return bundles, definitions


def _select(columns: dict[str, Lines], source: Lines, first: str) -> Lines:
    """A SELECT whose columns may each take several lines."""
    fields = [[first], *([*lines[:-1], f"{lines[-1]} AS {name}"] for name, lines in columns.items())]
    lines = [line for field in fields[:-1] for line in (*field[:-1], f"{field[-1]},")]
    return ["SELECT", *indented([*lines, *fields[-1]]), *source]


def _from(steps: Sequence[Step], tables: Tables) -> Lines:
    return [f"FROM {tables.example} AS e", *(f"LEFT JOIN {step.name} ON {step.name}.id = e.id" for step in steps)]
