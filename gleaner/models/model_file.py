"""Opens a model file of any released version, and checks it."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from os import PathLike
from pathlib import Path

import msgspec
from msgspec import Struct

from gleaner.errors import InputError
from gleaner.logic.terms import Compound
from gleaner.models.first_version import FirstVersion, migrated_schema
from gleaner.models.graph_model import KIND, GraphModel
from gleaner.models.model import FORMAT, VERSION, Model
from gleaner.models.validation import check_method, check_rules, check_terms


class _Header(Struct):
    """The fields that every version of the file has."""

    format: str
    version: int
    kind: str = ""  # only a model of a whole graph has one


def load_model(path: str | PathLike[str]) -> Model | GraphModel:
    content = Path(path).read_bytes()
    with _reporting_damage(path):
        header = msgspec.json.decode(content, type=_Header)
    if header.format != FORMAT:
        raise InputError(f"{path}: this is not a Gleaner model. Give a file that `gleaner learn` wrote.")
    if header.version > VERSION:
        raise InputError(f"{path}: a newer Gleaner wrote this model, as version {header.version}. Upgrade Gleaner.")
    with _reporting_damage(path):
        if header.kind == KIND:
            whole = msgspec.json.decode(content, type=GraphModel)
            check_method(whole.method)
            return whole
        model = msgspec.json.decode(content, type=Model)
        _migrate(model, content)
        _check_texts(model)
    return model


@contextmanager
def _reporting_damage(path: str | PathLike[str]) -> Iterator[None]:
    try:
        yield
    except (msgspec.DecodeError, ValueError, RecursionError) as error:
        raise InputError(f"{path}: this is not a whole Gleaner model: {error}. Copy or learn it again.") from None


def _migrate(model: Model, content: bytes) -> None:
    """Brings a model of an older version up to the present one."""
    if model.version == 1:
        model.legend.constants_as_typed = True  # Its clauses hold BoostSRL's constants as they were typed.
        headers = msgspec.json.decode(content, type=FirstVersion).legend.headers
        model.legend.schema = migrated_schema(headers, model.legend.signatures)
    model.version = VERSION


def _check_texts(model: Model) -> None:
    """Checks every text of the model that is later written into Prolog."""
    check_method(model.method)
    check_rules(model.helpers)
    check_terms([model.target, *(signature.shape for signature in model.legend.signatures)])
    check_terms(literal for clause in model.clauses for literal in (clause.head, *clause.body))
    for fitted in model.facts:
        check_terms([Compound(fitted.predicate.name, ()), *chain.from_iterable(fitted.rows)])
    check_terms(model.date.literals if model.date else ())
    for definition in model.aggregates:
        constants = [condition.constant for condition in definition.aggregate.conditions if condition.test != "missing"]
        check_terms([Compound(definition.predicate.name, ()), *definition.aggregate.literals(), *constants])
    if model.lookup:
        check_terms([Compound(model.lookup.table.name, ())])
    if schema := model.legend.schema:
        schema.check()
        check_terms(Compound(source.predicate.name, ()) for source in (schema.target, *schema.projections))
        check_terms(literal for shortcut in schema.shortcuts for literal in (shortcut.head, *shortcut.body))
