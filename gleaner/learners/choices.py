"""From the values that a user gave, or that a model saved, to each method's options."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import Field, replace
from typing import Any

import msgspec

from gleaner.errors import InputError, suggestion
from gleaner.learners.options import METHODS, Options, flag, offered
from gleaner.learners.wrapping import WrapperOptions


def options_for(methods: list[str], given: dict[str, Any]) -> dict[str, Options]:
    """Each method's options. Every given option must belong to at least one of the methods, or of their bases."""
    for method in methods:
        if method not in METHODS:
            raise InputError(f"there is no method {method}. The methods are {', '.join(METHODS)}.")
    built = {method: _build(method, given) for method in methods}
    in_use = list(methods)
    for options in built.values():
        if isinstance(options, WrapperOptions):
            in_use += options.base
    for name in given:
        _check_is_used(name, _owners(name), dict.fromkeys(in_use))
    return built


def check_inputs(methods: Sequence[str], *, outside: bool, unlabelled: bool) -> None:
    """Refuse outside systems' scores, or unlabelled examples, if none of the methods would read them."""
    if outside:
        _check_is_used("outside", ["stack"], methods)
    if unlabelled:
        _check_is_used("unlabelled", ["cotrain", "em"], methods)


def options_from_saved(method: str, saved: dict[str, Any]) -> Options:
    """The options that a model was learned with, from the JSON that it saved."""
    values: dict[str, Any] = {name: tuple(value) if isinstance(value, list) else value for name, value in saved.items()}
    if "inner" in values:
        values["inner"] = {base: options_from_saved(base, inner) for base, inner in values["inner"].items()}
    return METHODS[method](**values)


def _build(method: str, given: dict[str, Any]) -> Options:
    """A method takes the given options that are its own. A wrapper's bases then do the same."""
    kind = METHODS[method]
    own = [declared for declared in offered(kind) if declared.name in given]
    options = kind(**{declared.name: _converted(declared, given[declared.name]) for declared in own})
    if isinstance(options, WrapperOptions):
        return replace(options, inner={base: _build(base, given) for base in options.base})
    return options


def _converted(declared: Field[Any], value: Any) -> Any:
    """The value as the option's type. Python callers may give NumPy's numbers, or one name in place of a list."""
    if isinstance(value, str) and isinstance(declared.default, tuple):
        value = [value]
    plain = value.item() if hasattr(value, "item") else value
    try:
        return msgspec.convert(plain, declared.type)
    except msgspec.ValidationError as error:
        raise InputError(f"{flag(declared.name)} cannot be {value!r}. {error}.") from None


def _option_names(methods: Iterable[str]) -> set[str]:
    return {declared.name for method in methods for declared in offered(METHODS[method])}


def _owners(name: str) -> list[str]:
    """The methods that have an option of this name. It is an error if there are none."""
    owners = [method for method in METHODS if name in _option_names([method])]
    if not owners:
        raise InputError(f"there is no option {name}.{suggestion(name, _option_names(METHODS))}")
    return owners


def _check_is_used(name: str, owners: list[str], methods: Collection[str]) -> None:
    if not any(method in owners for method in methods):
        raise InputError(f"{flag(name)} is not an option of {' or '.join(methods)}. It belongs to {', '.join(owners)}.")
