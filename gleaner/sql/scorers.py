"""A scorer as an expression, with the same operations on floats in the same order."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, assert_never

from gleaner.metrics.losses import LEAST_LOG_ODDS
from gleaner.models.scorers import (
    FLOOR,
    Average,
    Classes,
    Forest,
    Program,
    Scorer,
    Stack,
    Theories,
    Tree,
    Voting,
    Weighted,
)
from gleaner.models.scorers.abstract import SCORE_DECIMALS
from gleaner.sql.dialects import Dialect, all_of
from gleaner.sql.layout import Lines, Names, batches, indented, refuse

_MOST_TERMS = 100  # in a row. Databases limit the depth of an expression, and SQLite the arguments of a function


class Match(NamedTuple):
    condition: str
    comments: Lines


class ScoreWriter:
    def __init__(self, dialect: Dialect, names: Names) -> None:
        self._dialect, self._names = dialect, names
        self.totals: dict[str, Lines] = {}  # columns that are computed first. The score reads only these

    def results(self, scorer: Scorer, matches: Sequence[Match]) -> dict[str, Lines]:
        """The columns that the query adds to the examples, by their names."""
        if isinstance(scorer, Classes):
            return self._classes(scorer, matches)
        return {"score": self._score(scorer, matches)}

    def _score(self, scorer: Scorer, matches: Sequence[Match]) -> Lines:
        match scorer:
            case Weighted():
                return self._rounded(self._weighted(scorer, matches))
            case Voting():
                return self._voting(scorer, matches)
            case Program():
                return self._score(scorer.as_theory(), matches)
            case Theories():
                covered = [_case([(matches[clause], "1") for clause in theory]) for theory in scorer.theories]
                return [self._total("theories", self._sum(covered))]
            case Forest():
                trees = [_case(list(self._leaves(tree, matches, 0, ()))) for tree in scorer.trees]
                return self._rounded([f"{self._total('trees', self._sum(trees))} / {max(len(trees), 1)}"])
            case Average():
                members = [self._score(m.scorer, [matches[clause] for clause in m.clauses]) for m in scorer.members]
                return self._rounded(_within("(", self._sum(members), f") / {max(len(members), 1)}"))
            case Stack():
                refuse("a stack scores proofs and the outputs of other systems")
            case Classes():
                refuse("a member of its ensemble predicts several classes")
            case _:
                assert_never(scorer)

    def _total(self, wish: str, lines: Lines) -> str:
        name = self._names.new(wish)
        self.totals[name] = lines
        return name

    def _weighted(self, scorer: Weighted, matches: Sequence[Match]) -> Lines:
        terms = [_case([(m, self._dialect.real(weight))]) for m, weight in zip(matches, scorer.weights, strict=True)]
        total = self._total("weight", self._greatest(terms) if scorer.how == "max" else self._sum(terms))
        if scorer.how == "mean":
            return [f"{total} / {self._dialect.greatest}({self._count('matching', matches)}, 1)"]
        return [total]

    def _classes(self, scorer: Classes, matches: Sequence[Match]) -> dict[str, Lines]:
        dialect, chances = self._dialect, {}
        for number, name in enumerate(scorer.names):
            own = [clause for clause, owner in enumerate(scorer.owners) if owner == number]
            terms = [_case([(matches[clause], dialect.real(scorer.weights[clause]))]) for clause in own]
            log_odds = self._rounded(self._sum(terms))
            chance = _within(f"1 / (1 + exp(-{dialect.greatest}(", log_odds, f", {dialect.real(LEAST_LOG_ODDS)})))")
            chances[name] = self._total(f"for_{name}", chance)
        best, total = f"{dialect.greatest}({', '.join(chances.values())})", " + ".join(chances.values())
        whens = [f"WHEN {chance} THEN {dialect.text(name)}" for name, chance in chances.items()]
        probabilities = {f"probability_{name}": [f"{chance} / ({total})"] for name, chance in chances.items()}
        return {"score": [f"{best} / ({total})"], "predicted": _within(f"CASE {best}", whens, "END"), **probabilities}

    def _voting(self, scorer: Voting, matches: Sequence[Match]) -> Lines:
        real, precisions, shares = self._dialect.real, [], []
        for number, theory in enumerate(scorer.theories):
            votes = self._count("votes", [matches[clause] for clause in theory.clauses])
            best_first = sorted(scorer.votes_of(number), key=lambda vote: -vote.precision)
            precisions.append(_case([(Match(f"{votes} >= {v.at_least}", []), real(v.precision)) for v in best_first]))
            shares.append([f"{votes} / {len(theory.clauses) * len(scorer.theories)}"])
        if not scorer.power:
            return self._greatest(precisions)
        agreement = _within(f"* power({self._dialect.least}(", self._sum(shares), f", 1), {real(scorer.power)})")
        return [*self._greatest([[real(FLOOR)], *precisions]), *agreement]

    def _count(self, wish: str, matches: Sequence[Match]) -> str:
        return self._total(wish, self._sum([_case([(match, "1")]) for match in matches]))

    def _leaves(
        self, tree: Tree, matches: Sequence[Match], node: int, passed: tuple[str, ...]
    ) -> Iterator[tuple[Match, str]]:
        """A yes comes before its no, so an example's leaf is the first whose yeses all hold."""
        while not tree.is_leaf(node):
            yield from self._leaves(tree, matches, tree.yes[node], (*passed, matches[tree.tests[node]].condition))
            node = tree.no[node]
        yield Match(all_of(passed), []), self._dialect.real(tree.values[node])

    def _sum(self, terms: Sequence[Lines]) -> Lines:
        if len(terms) > _MOST_TERMS:
            return self._sum([_within("(", self._sum(batch), ")") for batch in batches(terms, _MOST_TERMS)])
        lines = [self._dialect.real(0)]
        for term in terms:
            code = next(place for place, line in enumerate(term) if not line.startswith("--"))
            lines += [*term[:code], f"+ {term[code]}", *term[code + 1 :]]
        return lines

    def _greatest(self, terms: Sequence[Lines]) -> Lines:
        """It is never below 0."""
        if len(terms) > _MOST_TERMS:
            return self._greatest([self._greatest(batch) for batch in batches(terms, _MOST_TERMS)])
        if not terms:
            return [self._dialect.real(0)]
        arguments = [line for term in terms for line in (*term[:-1], f"{term[-1]},")]
        return _within(f"{self._dialect.greatest}(", [*arguments, self._dialect.real(0)], ")")

    def _rounded(self, lines: Lines) -> Lines:
        return _within("round((", lines, f") * 1e{SCORE_DECIMALS}) / 1e{SCORE_DECIMALS}")


def _case(branches: Sequence[tuple[Match, str]]) -> Lines:
    """The value of the first branch that matches, or 0."""
    if not branches:
        return ["0"]
    if len(branches) == 1:
        match, value = branches[0]
        return [*match.comments, f"CASE WHEN {match.condition} THEN {value} ELSE 0 END"]
    whens = [line for match, value in branches for line in (*match.comments, f"WHEN {match.condition} THEN {value}")]
    return _within("CASE", [*whens, "ELSE 0"], "END")


def _within(opening: str, lines: Lines, closing: str) -> Lines:
    if len(lines) == 1:
        return [f"{opening}{lines[0]}{closing}"]
    return [opening, *indented(lines), closing]
