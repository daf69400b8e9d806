"""A task's settings, as `:- set(Name, Value).` and `--set` give them."""

import math
from dataclasses import dataclass, fields, replace
from typing import Annotated, Literal

import msgspec

from gleaner.errors import InputError

MAX_CLAUSE_LENGTH = 32  # in literals. The search keeps clauses in arrays of a fixed width
MAX_VARIABLES = 30  # in a clause of a program, whose search has a bit for each
MAX_PLACES = 60  # per mode: the engine has a bit for each

_NO_LIMIT = 2**62  # what `inf` is for a whole number

Count = Annotated[int, msgspec.Meta(ge=1, le=_NO_LIMIT)]
Depth = Annotated[int, msgspec.Meta(ge=0)]
Amount = Annotated[float, msgspec.Meta(ge=0)]
ImplementedSearch = Literal["bf", "heuristic", "rrr"]
ImplementedEvaluation = Literal[
    "coverage", "compression", "accuracy", "laplace", "mestimate", "auto_m", "wracc", "entropy", "gini", "f", "f1",
    "posonly", "user",
]  # fmt: skip
# A task may have Aleph's other values too. Only a method that reads the setting refuses them.
Search = Literal[ImplementedSearch, "df", "ibs", "ils", "rls", "scs", "id", "ic", "ar", "false"]
Evaluation = Literal[ImplementedEvaluation, "pbayes", "mse", "sd"]

# Aleph takes these older values of `search` for a search and an evaluation function.
_OLDER_SEARCHES = {
    "ida": ("bf", "coverage"),
    "compression": ("heuristic", "compression"),
    "posonly": ("heuristic", "posonly"),
    "user": ("heuristic", "user"),
}
INFINITE = ("inf", "+inf", "+(inf)", "infinite", "1.0Inf")  # as users and SWI-Prolog write it


@dataclass(frozen=True)
class Settings:
    """The names are Aleph's, except for `aggregates`, Popper's, and those of the limits."""

    i: Depth = 2  # how many steps from the head a bottom clause reaches
    clauselength: Annotated[int, msgspec.Meta(ge=1, le=MAX_CLAUSE_LENGTH)] = 4
    # For the methods that learn theories, which fill in what is not set.
    search: Search | None = None
    evalfn: Evaluation | None = None
    nodes: Amount | None = None
    noise: Amount | None = None
    minpos: Amount | None = None
    minacc: Annotated[float, msgspec.Meta(ge=0, le=1)] | None = None
    m: Amount | None = None
    aggregates: bool = False  # over the facts that modes lead to. A task of tables always has them
    refine: Literal["false", "auto", "user", "scs"] | None = None  # only `user` changes the search
    # These say what kind of theory is wanted: see prepare/aleph_features.py.
    abduce: bool | None = None
    tree_type: Literal["classification", "class_probability", "regression", "model"] | None = None
    # For the method `program`. The names are Popper's.
    max_vars: Annotated[int, msgspec.Meta(ge=1, le=MAX_VARIABLES)] | None = None  # per clause
    max_clauses: Count | None = None
    enable_recursion: bool | None = None  # by default, if the target has a declared body mode
    enable_pi: bool | None = None  # predicate invention
    # Limits of our own.
    inferences: Count = 10_000_000  # per call of a rule, or per proof by SWI-Prolog
    answers: Count = 100_000  # per call of a rule
    seconds: Count = 20  # of the processor, per call of a rule or per directive
    memory: Annotated[int, msgspec.Meta(ge=100, le=10_000_000)] = 2_000  # megabytes that rules may take in SWI-Prolog
    steps: Count = 100_000  # per example and part of a candidate clause
    literals: Count = 200_000  # per bottom clause
    megabytes: Count = 4_000  # per file
    nesting: Count = 1_000  # of a term
    negatives: Count = 2_000_000  # generated; more are sampled
    tuples: Count = 10_000_000_000  # that `predict --unlabelled` goes through

    @property
    def memory_in_bytes(self) -> int:
        return self.memory * 1_000_000

    def filled_from(self, defaults: Settings) -> Settings:
        """These settings, with the defaults for those that are not set.

        Setting `minacc` and not `noise` lifts the limit on noise, since `minacc` would otherwise do nothing.
        """
        unset = {name: value for name, value in vars(defaults).items() if getattr(self, name) is None}
        if self.minacc and self.noise is None:
            unset["noise"] = math.inf
        return replace(self, **unset)

    def with_value(self, name: str, value: str, where: str) -> Settings:
        """These settings with one changed to the value of a text. An error starts with `where`."""
        kinds = {field.name: field.type for field in fields(self)}
        if name not in kinds:
            raise InputError(f"{where}: there is no setting {name}. The settings are {', '.join(kinds)}.")
        if name == "search" and value in _OLDER_SEARCHES:
            search, evalfn = _OLDER_SEARCHES[value]
            return self.with_value("search", search, where).with_value("evalfn", evalfn, where)
        if value in INFINITE:
            value = str(_NO_LIMIT) if kinds[name] in (Count, Depth) else "inf"
        try:
            return replace(self, **{name: msgspec.convert(value, kinds[name], strict=False)})
        except msgspec.ValidationError as error:
            raise InputError(f"{where}: {name} cannot be {value}. {error}.") from None


SETTING_NAMES = frozenset(field.name for field in fields(Settings))
