"""Popper tasks: bk.pl and exs.pl, which are Prolog, and bias.pl, which declares the predicates."""

import re
import textwrap
from collections.abc import Iterable
from pathlib import Path

from gleaner.errors import InputError
from gleaner.formats.example_files import labelled
from gleaner.formats.format import Format
from gleaner.formats.popper_bias import Atom, BiasFile, read_bias
from gleaner.formats.popper_constraints import apply_constraint
from gleaner.formats.prolog_files import PrologFiles
from gleaner.formats.reading import Defaults, Reading, flat_mode
from gleaner.formats.request import Request
from gleaner.formats.statements import arguments
from gleaner.logic.modes import ANY_TYPE, INPUT, OUTPUT, Mode, Place
from gleaner.logic.terms import Predicate
from gleaner.prolog.replies import Setting
from gleaner.prolog.shared_worker import indicators
from gleaner.task.bias import Argument, Bias
from gleaner.task.examples import Side

_FILE_NAMES = ("bk.pl", "exs.pl", "bias.pl")
_ROLES = {"in": INPUT, "out": OUTPUT}
# As in Popper.
_DEFAULT_MAX_BODY = 10
_DEFAULT_MAX_VARS = 6
_LONGEST_QUOTE = 80  # characters of a constraint, in a warning

_Lines = dict[Predicate, int]  # the line of bias.pl that declares each


def find(path: Path) -> list[Path]:
    folder = path.parent if path.name in _FILE_NAMES else path
    background, examples, bias = (folder / name for name in _FILE_NAMES)
    if examples.is_file() or (bias.is_file() and background.is_file()):
        return [background, examples, bias]
    return []


def read(files: list[Path], request: Request) -> Reading:
    background, examples, bias = files
    reading = Reading()
    with PrologFiles(reading, request) as prolog:
        prolog.background(background)
        reading.file_number(bias)
        declared = read_bias(bias, reading, request) if bias.exists() else BiasFile([], [])
        facts = declared.facts
        heads = _declared_predicates(facts, "head_pred", bias)
        bodies = _declared_predicates(facts, "body_pred", bias)
        with_positives = _predicates_with_positives(prolog, examples, most=max(len(heads), 1))
        likely = [predicate for predicate in with_positives if predicate in heads]
        target = request.choose_target(list(heads) or with_positives, likely, bias)
        other_heads = heads.keys() - {target}
        positives = prolog.examples(examples, target.shape, _wrapped_in("pos", other_heads))
        negatives = prolog.examples(examples, target.shape, _wrapped_in("neg", other_heads))
    bodies.pop(target, None)
    reading.sides = [Side(labelled([positives], [negatives], target.shape, reading), {})]
    reading.note_positives_file(examples)
    reading.settings += _settings(declared, target, bias)
    reading.bias = _bias(declared, target, list(bodies), bias, reading)
    # Popper has no limit on depth. A chain that starts from one end, or runs in a rule's one direction, needs more.
    reading.defaults = Defaults(least_depth=3 if target.arity == 1 else 2, least_depth_with_rules=3)
    if bodies:
        _declare_modes(target, {target: heads.get(target, 0)} | bodies, facts, bias, reading)
    return reading


def _wrapped_in(label: str, skipped: Iterable[Predicate]) -> str:
    """Asks the Prolog reader for the examples in `pos` or `neg`, without those of some predicates."""
    return f"wrapped({label},[{indicators(skipped)}])"


def _predicates_with_positives(prolog: PrologFiles, examples: Path, most: int) -> list[Predicate]:
    found: list[Predicate] = []
    while len(found) < most and (predicate := prolog.first_predicate(examples, _wrapped_in("pos", found))):
        found.append(predicate)
    return found


def _declared_predicates(facts: list[Atom], kind: str, path: Path) -> _Lines:
    found = {}
    for name, args, line in facts:
        if name == kind:
            if len(args) != 2 or not re.fullmatch(r"[a-z]\w*", args[0]) or not args[1].isdecimal():
                raise InputError(f"{path}:{line}: write this as {kind}(name,2), with the predicate's arity.")
            found[Predicate(args[0], int(args[1]))] = line
    return found


def _settings(declared: BiasFile, target: Predicate, path: Path) -> list[Setting]:
    """The defaults, and then what the file sets. `max_body` becomes Aleph's setting, which counts the head too."""
    settings = [
        Setting("clauselength", str(_DEFAULT_MAX_BODY + 1), str(path), 0),
        Setting("max_vars", str(max(_DEFAULT_MAX_VARS, target.arity)), str(path), 0),
    ]
    for name, args, line in declared.facts:
        if name in ("enable_recursion", "enable_pi"):
            settings.append(Setting(name, "true", str(path), line))
        elif name in ("max_body", "max_vars", "max_clauses") and not "".join(args).isdecimal():
            raise InputError(f"{path}:{line}: write this as {name}(5), with a whole number.")
        elif name == "max_body":
            settings.append(Setting("clauselength", str(int(args[0]) + 1), str(path), line))
        elif name in ("max_vars", "max_clauses"):
            settings.append(Setting(name, args[0], str(path), line))
    return settings


def _bias(declared: BiasFile, target: Predicate, bodies: list[Predicate], path: Path, reading: Reading) -> Bias:
    directions = _per_argument(declared.facts, "direction", dict.fromkeys([target, *bodies], 0), path).get(target, [])
    bias = Bias(
        head_outputs=[place for place, direction in enumerate(directions) if direction == "out"],
        used_in_body=[] if declared.named("non_datalog", 0) else list(range(target.arity)),
        most_variables={name.lower(): 1 for name in declared.listing("unique_type")},
        constants=_magic_arguments(declared, [target, *bodies], path),
        is_open_world=True,
    )
    for line, text in declared.constraints:
        if not apply_constraint(text, bias, target, declared.listing):
            reading.warn(path, line, f"this constraint is not applied, since its form is unknown: {_brief(text)}")
    return bias


def _brief(statement: str) -> str:
    return textwrap.shorten(f"{statement}.", _LONGEST_QUOTE, placeholder=" ...")


def _magic_arguments(declared: BiasFile, predicates: list[Predicate], path: Path) -> list[Argument]:
    """Those that may hold a constant: all of them, those of some types, or those that are named with their place."""
    every = [Argument(predicate, place) for predicate in predicates for place in range(predicate.arity)]
    if declared.named("magic_value_all", 0):
        return every
    named = {(argument.predicate.name, str(argument.place)): argument for argument in every}
    chosen = []
    for fact in declared.named("magic_value", 2):
        if tuple(fact.args) not in named:
            raise InputError(f"{path}:{fact.line}: name a declared predicate and one of its places, counted from 0.")
        chosen.append(named[fact.args[0], fact.args[1]])
    types = _per_argument(declared.facts, "type", dict.fromkeys(predicates, 0), path)
    magic_types = {
        name for kind in ("magic_value", "magic_value_type", "magic_type") for name in declared.listing(kind)
    }
    return chosen + [
        each for each in every if each.predicate in types and types[each.predicate][each.place] in magic_types
    ]


def _declare_modes(target: Predicate, lines: _Lines, facts: list[Atom], path: Path, reading: Reading) -> None:
    types = _per_argument(facts, "type", lines, path)
    directions = _per_argument(facts, "direction", lines, path)
    untyped = [predicate for predicate in lines if predicate.arity and predicate not in types]
    if types and untyped:
        reading.warn(path, lines[untyped[0]], f"{untyped[0]} has no type, so no types are used. Declare its type.")
        types = {}
    modes = reading.modes
    modes.untyped = reading.bias.is_untyped = not types

    def mode(predicate: Predicate, roles: list[str]) -> Mode:
        places = list(map(Place, roles, types.get(predicate, [ANY_TYPE] * predicate.arity), strict=False))
        return flat_mode(predicate.name, places, path, lines[predicate])

    for predicate, line in lines.items():
        all_inputs = [INPUT] * predicate.arity
        if predicate == target:
            modes.heads.append(mode(predicate, all_inputs))  # examples are ground, so all of the head is given
        elif predicate not in directions:
            modes.bodies.append(mode(predicate, all_inputs))
            modes.undirected.append(modes.bodies[-1])
        elif all(direction in _ROLES for direction in directions[predicate]):
            modes.bodies.append(mode(predicate, [_ROLES[direction] for direction in directions[predicate]]))
        else:
            raise InputError(f"{path}:{line}: a direction of {predicate} is neither in nor out. Correct it.")


def _per_argument(facts: list[Atom], kind: str, declared: _Lines, path: Path) -> dict[Predicate, list[str]]:
    """What facts such as `type(parent,(person,person))` say of each argument of the declared predicates."""
    names = {predicate.name for predicate in declared}
    found = {}
    for fact in facts:
        if fact.name != kind or len(fact.args) != 2 or fact.args[0] not in names:
            continue
        name, value = fact.args
        items = arguments(value[1:-1]) if value.startswith("(") else [value]
        predicate = Predicate(name, len(items))
        if predicate not in declared:
            raise InputError(f"{path}:{fact.line}: {name} is not declared with {len(items)} arguments. Correct one.")
        found[predicate] = [re.sub(r"\W+", "_", item.lower()) for item in items]
    return found


FORMAT = Format("popper", "exs.pl (Popper)", find, read)
