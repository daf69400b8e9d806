"""Reads tables as a task: from the raw tables to their schema, and from that to facts, examples and modes."""

from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np

from gleaner.database import conforming
from gleaner.database.arguments import Arguments
from gleaner.database.examples import examples_in
from gleaner.database.facts import FactMaker
from gleaner.database.findings import findings, repeated_keys
from gleaner.database.history import HistoryFinder
from gleaner.database.inference.infer import infer_tables
from gleaner.database.labelling import Labels, about_examples, choose_target, label_for_model, labels_of
from gleaner.database.modes import ModeWriter, Template
from gleaner.database.projections import PredicateNamer, projections_of, target_of
from gleaner.database.routes import Routes
from gleaner.database.statements import Stated, gather_statements
from gleaner.database.tidying import check_header, tidied
from gleaner.database.timing import dated_tables, is_open_to_clauses, set_times
from gleaner.errors import InputError
from gleaner.formats.constants import Constants
from gleaner.formats.reading import Modes, Reading
from gleaner.formats.request import Request
from gleaner.logic.modes import Mode
from gleaner.support.wording import counted
from gleaner.tables.schema import Projection, Schema
from gleaner.tables.table import RawTable
from gleaner.task.examples import Examples, Side
from gleaner.task.provenance import Traits
from gleaner.task.rows import distinct_rows, rows_in
from gleaner.task.rules import Rule


def read_tables(
    reading: Reading,
    tables: Iterable[RawTable],
    examples: RawTable | None,
    schema_file: Path | None,
    request: Request,
    where: str,
) -> Reading:
    """Fill a reading from tables in memory. The `examples` may be a table outside them."""
    raw = _by_name(map(tidied, tables))
    examples = examples if examples is None else tidied(examples)
    everything = [*raw.values(), *([] if examples is None else [examples])]
    for table in everything:
        check_header(table, everything)
    reading.traits = Traits(has_cells=True)
    reader = _Reader(reading, raw, request, where)
    if request.schema:
        reader.read_for_model(request.schema, examples, schema_file)
    else:
        reader.read_afresh(examples, schema_file)
    return reading


def _by_name(tables: Iterable[RawTable]) -> dict[str, RawTable]:
    found: dict[str, RawTable] = {}
    for table in tables:
        if not table.name or found.setdefault(table.name, table) is not table:
            other = found.get(table.name, table).file
            raise InputError(f"{table.file}: its name, as a predicate's, is empty or that of {other}. Rename it.")
    return found


class _Reader:
    def __init__(self, reading: Reading, raw: dict[str, RawTable], request: Request, where: str) -> None:
        self._reading, self._raw, self._request, self._where = reading, raw, request, where
        self._constants = Constants(reading.symbols)

    def read_afresh(self, examples: RawTable | None, schema_file: Path | None) -> None:
        options = self._request.tables
        if examples is not None:
            self._raw = _by_name([*self._raw.values(), examples])
        stated = gather_statements(self._raw, schema_file, options.ignore)
        offered = {name: table for name, table in self._raw.items() if not stated[name].ignored}
        choice = choose_target(offered, examples, self._request.target, options.label, self._where, stated)
        for name in (*about_examples(choice.table), *(choice.label.columns if choice.label else ())):
            stated[choice.table.name].kinds[name] = "label"
        tables = infer_tables(self._raw, stated, choice.table.name, outside=examples is not None)
        namer = PredicateNamer(self._constants)
        own = next(table for table in tables if table.name == choice.table.name)
        schema = Schema(tables, target_of(choice, own, examples is not None, namer))
        set_times(schema, self._raw, stated, options.time)
        schema.projections = projections_of(tables, self._raw, schema.target, namer)
        maker = self._take_facts(schema)
        labels = labels_of(choice.table, choice.label, stated[own.name])
        self._take_examples(schema, choice.table, maker, labels, all_columns=examples is not None)
        self._reading.history = HistoryFinder(schema, self._raw).history()
        self._take_modes(schema, namer)

    def read_for_model(self, saved: Schema, examples: RawTable | None, schema_file: Path | None) -> None:
        target = saved.target
        needed = conforming.needed_projections(saved, self._request.called)
        examples = None if examples is None else conforming.as_examples(examples, saved)
        if examples is not None and not conforming.adds_to_table(saved, self._raw):
            self._raw[target.table] = examples
        stated = conforming.statements_for(saved, self._raw, schema_file)
        conforming.refuse_ignoring(saved, self._raw, needed, self._request.tables.ignore)
        schema = conforming.conform(saved, self._raw, needed, stated, self._where, self._reading.diagnostics)
        maker = self._take_facts(schema)

        table = self._raw.get(target.table) if examples is None else examples
        if table is None:
            rows = np.zeros((0, target.predicate.arity), np.int32)
            self._reading.sides = [Side(Examples.unlabelled(target.predicate.shape, rows), {})]
        else:
            if table is not self._raw[target.table]:
                maker = self._take_new_rows(saved, table, needed, stated, maker)
            labels = Labels.absent(len(table))
            if not self._request.tables.only_asked_about:
                label = label_for_model(target.label, table, self._request.tables.label, self._where)
                conforming.refuse_leak(saved, needed, label)
                labels = labels_of(table, label, stated[target.table])
            self._take_examples(schema, table, maker, labels, all_columns=examples is not None)
        if not saved.as_typed and conforming.has_every_column(saved, self._raw):
            self._reading.history = HistoryFinder(schema, self._raw).history()
        self._take_modes(schema, None)
        self._reading.schema = saved
        self._reading.diagnostics += repeated_keys(schema, self._raw)

    def _take_facts(self, schema: Schema) -> FactMaker:
        maker = FactMaker(schema, self._raw, self._constants, self._request.named)
        for projection in schema.projections:
            self._reading.facts[projection.predicate] = maker.facts(projection)
            table = self._raw[projection.table]
            self._reading.note_first_fact(projection.predicate, table.file, table.header_line)
        self._reading.diagnostics += maker.diagnostics
        return maker

    def _take_new_rows(
        self, saved: Schema, examples: RawTable, needed: list[Projection], stated: dict[str, Stated], old: FactMaker
    ) -> FactMaker:
        """The columns that examples bring replace what the target's table says of them. It must give the others."""
        raw, key = self._raw | {examples.name: examples}, saved.target.arguments
        own = [projection for projection in needed if projection.table == examples.name]
        brought = [projection for projection in own if conforming.can_give(projection, saved, raw)]
        schema = conforming.conform(saved, raw, brought, stated, self._where, self._reading.diagnostics)
        spellings = (*self._request.named, *(text for name in key for text in self._raw[examples.name][name].texts))
        maker = FactMaker(schema, raw, self._constants, spellings)

        # NO_VALUE is negative, and rows_in takes only the numbers of constants.
        keys = maker.rows(examples.name, key)
        is_new = ~rows_in(keys + 1, old.rows(examples.name, key) + 1)
        if is_new.any():
            conforming.require_for_new_row(saved, raw, own, int(is_new.argmax()))
        if brought:
            conforming.refuse_two_versions(examples, keys, [maker.rows(p.table, p.columns) for p in brought])
        for projection in brought:
            facts = self._reading.facts[projection.predicate]
            kept = facts[~rows_in(facts[:, : len(key)] + 1, keys + 1)]
            self._reading.facts[projection.predicate] = np.concatenate([kept, distinct_rows(maker.facts(projection))])
        return maker

    def _take_examples(
        self, schema: Schema, table: RawTable, maker: FactMaker, labels: Labels, all_columns: bool
    ) -> None:
        reading = self._reading
        found = examples_in(table, schema, maker, labels, reading.file_number(table.file), all_columns)
        reading.sides, reading.own_columns = found.sides, found.own_columns
        reading.positives_file = table.file
        if len(found.unlabelled):
            reading.unlabelled_rows = found.unlabelled
        if len(found.unlabelled) and len(found.unlabelled) < len(table) and found.unlabelled.origins is not None:
            message = f"this row has no label, so it is no example to learn from or to test on. {table.name} has "
            message += f"{counted(len(found.unlabelled), 'such row')}, which `predict --unlabelled` ranks."
            reading.warn(table.file, found.unlabelled.origins[0, 1], message)

    def _take_modes(self, schema: Schema, namer: PredicateNamer | None) -> None:
        """With a `namer`, the schema gets shortcuts to its far tables."""
        reading, arguments = self._reading, Arguments(schema, self._raw)
        head = arguments.of_head()
        dated = dated_tables(schema)
        open_ones = (projection for projection in schema.projections if is_open_to_clauses(projection, schema, dated))
        predicates = [(p, arguments.of(p, reading.facts[p.predicate])) for p in open_ones]
        routes = Routes([argument.type for argument in head], predicates)
        if namer:
            if not schema.target.time:  # a shortcut might pass through the rows of later examples
                schema.shortcuts = list(routes.shortcuts(reading.facts, namer))
            reading.diagnostics += findings(schema, self._raw, routes.tables | reading.history.tables())
        for shortcut in schema.shortcuts:
            rule = Rule(str(shortcut.clause).removesuffix("."), shortcut.clause, 0, "", 0)
            reading.rules.append((shortcut.head.predicate, rule))
        writer = ModeWriter(schema, head, predicates, routes)
        tables: Mapping[object, RawTable] = {p.predicate: self._raw[p.table] for p in schema.projections}

        def mode(template: Template) -> Mode:
            predicate, places, recall = template
            table = tables.get(predicate)
            file, line = (self._where, 0) if table is None else (table.file, table.header_line)
            return Mode(predicate.shape, tuple(places), recall, file, line)

        reading.modes = Modes([mode(writer.head())], list(dict.fromkeys(map(mode, writer.bodies()))), inferred=True)
        reading.schema = schema
