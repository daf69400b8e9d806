"""From what a user gave, or a model kept, to each method's options."""

from collections.abc import Sequence
from dataclasses import Field, replace
from typing import Any

import msgspec

from gleaner.errors import InputError, suggestion
from gleaner.learners.options import METHODS, Options, WrapperOptions, flag, offered


def check_inputs(methods: Sequence[str], **given: bool) -> None:
    """Refuse an input that none of the methods would read."""
    for name, owners in (("outside", ["stack"]), ("unlabelled", ["cotrain", "em"])):
        if given[name] and not set(methods) & set(owners):
            raise InputError(
                f"{flag(name)} is not an option of {' or '.join(methods)}. It belongs to {', '.join(owners)}."
            )


def restored(method: str, saved: dict[str, Any]) -> Options:
    """The options that a model was learned with."""
    values: dict[str, Any] = {name: tuple(value) if isinstance(value, list) else value for name, value in saved.items()}
    if "inner" in values:
        values["inner"] = {base: restored(base, inner) for base, inner in values["inner"].items()}
    return METHODS[method](**values)


def _typed(known: Field[Any], value: Any) -> Any:
    """Python callers may give NumPy's numbers, and one name where there can be several."""
    value = [value] if isinstance(value, str) and isinstance(known.default, tuple) else value
    try:
        return msgspec.convert(value.item() if hasattr(value, "item") else value, known.type)
    except msgspec.ValidationError as error:
        raise InputError(f"{flag(known.name)} cannot be {value!r}. {error}.") from None


def options_for(methods: list[str], given: dict[str, Any]) -> dict[str, Options]:
    """Each method's options. Every given option must belong to at least one of the methods, or of their bases."""
    names = {method: {known.name for known in offered(kind)} for method, kind in METHODS.items()}
    if unknown := [method for method in methods if method not in METHODS]:
        raise InputError(f"there is no method {unknown[0]}. The methods are {', '.join(METHODS)}.")

    def build(method: str) -> Options:
        own = {
            known.name: _typed(known, given[known.name]) for known in offered(METHODS[method]) if known.name in given
        }
        options = METHODS[method](**own)
        if isinstance(options, WrapperOptions):
            return replace(options, inner={base: build(base) for base in options.base})
        return options

    built = {method: build(method) for method in methods}
    chosen = dict.fromkeys([*methods, *(base for options in built.values() for base in getattr(options, "base", ()))])
    for name in given:
        if not (owners := [method for method in METHODS if name in names[method]]):
            raise InputError(f"there is no option {name}.{suggestion(name, set().union(*names.values()))}")
        if not chosen.keys() & owners:
            raise InputError(
                f"{flag(name)} is not an option of {' or '.join(chosen)}. It belongs to {', '.join(owners)}."
            )
    return built
