"""The constraints of a bias.pl that Gleaner knows by their form, and the facts that restrict a program likewise."""

import re
from collections.abc import Callable, Iterable

from gleaner.formats.statements import arguments
from gleaner.logic.terms import Predicate
from gleaner.task.bias import Argument, Bias

# These match a statement without its spaces, and without any `clause(C)`.
_VARIABLE = r"[A-Z_]\w*"
_NAME = r"[a-z]\w*"
_TOO_MANY = r"(?P<test>>=|>|!=)(?P<number>\d+)"
_CLAUSE_TEST = re.compile(rf"\b(clause\({_VARIABLE}\)|clause_var\({_VARIABLE},{_VARIABLE}\)),")
_VARIABLES_OF_TYPE = (
    rf":-#count\{{(?P<counted>\w+):var_type\({_VARIABLE},(?P=counted),(?P<type>{_NAME})\)\}}{_TOO_MANY}"
)
_LITERALS = (
    rf":-(?:(?P<listing>{_NAME})\((?P<listed>{_VARIABLE})\),)?#count\{{(?P<counted>\w+):"
    rf"body_literal\({_VARIABLE},(?P<name>\w+),\w+,(?P=counted)\)\}}{_TOO_MANY}"
)
_NO_LITERAL = rf":-body_literal\({_VARIABLE},(?P<name>{_NAME}),{_VARIABLE},{_VARIABLE}\)"
_USED_VARIABLE = rf":-notbody_var\({_VARIABLE},(?P<number>\d+)\)"
_PINNED_ARGUMENT = (
    rf"bad_body\((?P<name>{_NAME}),(?:\w+,)?(?P<all>{_VARIABLE})\):-vars\(\w+,(?P=all)\),"
    rf"(?P=all)=\((?P<places>[\w,]+)\),(?P<pinned>{_VARIABLE})!=(?P<number>\d+)"
)

Listing = Callable[[str], Iterable[str]]  # gives the argument of each fact with a name


def apply_constraint(text: str, bias: Bias, target: Predicate, listing: Listing) -> bool:
    """Add a constraint to the bias, and say whether it has one of the known forms."""
    text = _CLAUSE_TEST.sub("", "".join(text.split()))
    if found := re.fullmatch(_VARIABLES_OF_TYPE, text):
        return _limit(bias.most_variables, [found["type"].lower()], found)
    if found := re.fullmatch(_LITERALS, text):
        if found["test"] == "!=":
            return False
        if found["listed"] == found["name"]:
            return _limit(bias.most_literals, listing(found["listing"]), found)
        return (
            not found["listing"] and found["name"][0].islower() and _limit(bias.most_literals, [found["name"]], found)
        )
    if found := re.fullmatch(_NO_LITERAL, text):
        bias.most_literals[found["name"]] = 0
        return True
    if (found := re.fullmatch(_USED_VARIABLE, text)) and int(found["number"]) < target.arity:
        bias.used_in_body.append(int(found["number"]))
        return True
    if (found := re.fullmatch(_PINNED_ARGUMENT, text)) and int(found["number"]) < target.arity:
        places = arguments(found["places"])
        if found["pinned"] in places:
            argument = Argument(Predicate(found["name"], len(places)), places.index(found["pinned"]))
            bias.pinned.append((argument, int(found["number"])))
            return True
    return False


def _limit(limits: dict[str, int], names: Iterable[str], found: re.Match[str]) -> bool:
    """`!= 1` is taken as a limit too: it is written of the head's own type, of which a clause always has one."""
    number = int(found["number"])
    if found["test"] == "!=" and number != 1:
        return False
    most = number - 1 if found["test"] == ">=" else number
    for name in names:
        limits[name] = min(most, limits.get(name, most))
    return True
