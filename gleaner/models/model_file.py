"""Opens a model file of any released version, and checks it."""

from itertools import chain
from os import PathLike
from pathlib import Path

import msgspec
from msgspec import Struct

from gleaner.errors import InputError
from gleaner.logic.terms import Compound
from gleaner.models.model import FORMAT, VERSION, Model
from gleaner.models.validation import check_method, check_rules, check_terms


class _Header(Struct):
    format: str
    version: int


def load_model(path: str | PathLike[str]) -> Model:
    content = Path(path).read_bytes()
    try:
        header = msgspec.json.decode(content, type=_Header)
        if header.format != FORMAT:
            raise InputError(f"{path}: this is not a Gleaner model. Give a file that `gleaner learn` wrote.")
        if header.version > VERSION:
            raise InputError(f"{path}: a newer Gleaner wrote this model, as version {header.version}. Upgrade Gleaner.")
        model = msgspec.json.decode(content, type=Model)
        _check_texts(model)
        return _migrated(model)
    except (msgspec.DecodeError, ValueError, RecursionError) as error:
        raise InputError(f"{path}: this is not a whole Gleaner model: {error}. Copy or learn it again.") from None


def _migrated(model: Model) -> Model:
    if model.version == 1:  # its clauses hold BoostSRL's constants as they were typed
        model.legend.constants_as_typed = True
    model.version = VERSION
    return model


def _check_texts(model: Model) -> None:
    check_method(model.method)
    check_rules(model.helpers)
    check_terms([model.target, *(signature.shape for signature in model.legend.signatures)])
    check_terms(literal for clause in model.clauses for literal in (clause.head, *clause.body))
    for fitted in model.facts:
        check_terms([Compound(fitted.predicate.name, ()), *chain.from_iterable(fitted.rows)])
    if model.lookup:
        check_terms([Compound(model.lookup.table.name, ())])
