"""A task's settings, as `:- set(Name, Value).` and `--set` give them."""

from dataclasses import dataclass, fields, replace
from typing import Annotated

import msgspec

from gleaner.errors import InputError

MAX_CLAUSE_LENGTH = 32

Count = Annotated[int, msgspec.Meta(ge=1, le=2**62)]


@dataclass(frozen=True)
class Settings:
    """The names and defaults are Aleph's, down to the limits."""

    i: Annotated[int, msgspec.Meta(ge=0)] = 2
    clauselength: Annotated[int, msgspec.Meta(ge=1, le=MAX_CLAUSE_LENGTH)] = 4
    # Limits of our own.
    inferences: Count = 10_000_000  # per call of a rule, or per proof by SWI-Prolog
    answers: Count = 100_000  # per call of a rule
    steps: Count = 100_000  # per example and part of a candidate clause
    literals: Count = 200_000  # per bottom clause

    def with_value(self, name: str, value: str, where: str) -> "Settings":
        kinds = {field.name: field.type for field in fields(self)}
        if name not in kinds:
            raise InputError(f"{where}: there is no setting {name}. The settings are {', '.join(kinds)}.")
        try:
            return replace(self, **{name: msgspec.convert(value, kinds[name], strict=False)})
        except msgspec.ValidationError as error:
            raise InputError(f"{where}: {name} cannot be {value}. {error}.") from None


SETTING_NAMES = frozenset(field.name for field in fields(Settings))
