"""Conditions as an English sentence. It starts from the head, and describes each thing where it is met."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from gleaner.database.facts import MISSING
from gleaner.explaining.words.aggregates import AggregateWords
from gleaner.explaining.words.conditions import (
    Aggregated,
    Call,
    Cell,
    Comparison,
    Condition,
    Listed,
    Meaning,
    Quantified,
)
from gleaner.explaining.words.grammar import plural, with_article
from gleaner.logic.terms import Leaf, variable_name, variables, write
from gleaner.tables.meanings import comparison_text, value_text


class _Phrase(NamedTuple):
    """One thing that is said of a subject, in two forms."""

    after_has: str  # Kind 'toy'
    relative: str  # whose Kind is 'toy'
    is_nested: bool = False  # it goes on to describe another thing
    noun: str = ""  # if it brings in one of many rows, their noun and what follows that
    description: str = ""


def sentence(meaning: Meaning) -> str:
    """It is said twice, since only the first time shows which things are mentioned again, and so need a letter."""
    if not meaning.conditions:
        return "always"
    draft = Speaker(meaning, set())
    text = draft.say(meaning.conditions)
    if needing_letters := draft.ambiguous():
        return Speaker(meaning, needing_letters).say(meaning.conditions)
    return text


class Speaker:
    def __init__(self, meaning: Meaning, needing_letters: set[Leaf]) -> None:
        self._meaning, self._needing_letters = meaning, needing_letters
        self._unsaid: list[Condition] = []
        self._things: dict[Leaf, str] = dict(meaning.given)  # those that were met, with their nouns
        self._values: dict[Leaf, Cell] = {}  # where each was met
        self._aggregates: dict[Leaf, AggregateWords] = {}  # by their values
        self._letters: dict[Leaf, str] = {}
        self._mentioned_again: set[Leaf] = set()
        self._branches = 0  # how often a thing was brought in of which there may be many

    def ambiguous(self) -> set[Leaf]:
        """The things that "that order" would not single out."""
        uses = Counter(self._things.values())
        return {thing for thing in self._mentioned_again if uses[self._things[thing]] > 1}

    def say(self, conditions: list[Condition]) -> str:
        return "; and ".join(text for text, _, _ in self._statements(conditions))

    def _statements(self, conditions: list[Condition]) -> list[tuple[str, str, _Phrase | None]]:
        """Each with its subject and its phrase, if it says just that the subject has something."""
        outer, self._unsaid = self._unsaid, list(conditions)
        statements: list[tuple[str, str, _Phrase | None]] = []
        for thing in list(self._things):
            if thing in self._meaning.given and (tests := self._tests(thing)):
                statements.append((f"{self._name(thing)} is {tests}", "", None))
            for phrase in self._phrases(thing):
                statements.append((f"{self._name(thing)} has {phrase.after_has}", self._name(thing), phrase))
        while self._unsaid:
            condition = min(self._unsaid, key=lambda condition: not isinstance(condition, Cell | Listed))
            statements.append((self._statement(condition), "", None))
        self._unsaid = outer
        return statements

    def _statement(self, condition: Condition) -> str:
        """A condition that did not come up in the description of any thing."""
        if isinstance(condition, Cell | Listed):
            row = condition[0]
            self._branches += 1
            noun = self._meaning.nouns[row]
            if isinstance(row, str):
                self._things[row] = noun
                return f"the {noun} {value_text(row, 'identifier')} has {_verb_phrases(list(self._phrases(row)))}"
            return f"there is {with_article(noun)}{self._meet(row, noun)}{_relative(list(self._phrases(row)))}"
        self._unsaid.remove(condition)
        if isinstance(condition, Quantified):
            return self._quantified(condition)
        if isinstance(condition, Call):
            return self._call(condition)
        if isinstance(condition, Aggregated):
            return self._aggregated(condition)
        return f"{self._name(condition.left)} is {self._test(condition)}"

    def _quantified(self, quantified: Quantified) -> str:
        conditions, at_least, negated = quantified
        branches = self._branches
        statements = self._statements(conditions)
        text, subject, phrase = statements[0]
        amount = f"{'fewer than' if negated else 'at least'} {at_least:,}"
        if len(statements) == 1 and phrase:
            if at_least == 1 and phrase.noun:
                return f"{subject} has no {phrase.noun}{phrase.description}"
            if at_least == 1:
                return f"{subject} does not have {phrase.after_has}"
            if phrase.noun and self._branches == branches + 1:  # or one row might count several times
                return f"{subject} has {amount} {plural(phrase.noun)}{phrase.description}"
        if len(statements) > 1:
            text = f"({'; and '.join(text for text, _, _ in statements)})"
        return f"it is not true that {text}" if at_least == 1 else f"there are {amount} ways in which {text}"

    def _aggregated(self, aggregated: Aggregated) -> str:
        words, value = AggregateWords(aggregated.aggregate, self._meaning.vocabulary), aggregated.value
        if isinstance(value, str):
            return words.statement([Comparison(value, "=", value)])
        if value in self._aggregates or value in self._values or value in self._things:
            return f"{words.noun()} equals {self._name(value)}"
        self._aggregates[value] = words
        tests = [c for c in self._unsaid if isinstance(c, Comparison) and c.left == value and isinstance(c.right, str)]
        self._unsaid = [condition for condition in self._unsaid if condition not in tests]
        return words.statement(sorted(tests, key=lambda test: test.operator, reverse=True))

    def _call(self, call: Call) -> str:
        for variable in variables(call.literal):
            if variable not in self._things and variable not in self._values:
                self._letter(variable)
        self._branches += 1
        return f"{write(call.literal, self._name)} holds"

    def _phrases(self, thing: Leaf) -> Iterator[_Phrase]:
        """All that is still unsaid about a thing: its plain cells, its references, and the rows that refer to it."""
        while own := [c for c in self._unsaid if isinstance(c, Cell | Listed) and c[0] == thing]:
            condition = min(own, key=self._brings_in_thing)
            self._unsaid = [other for other in self._unsaid if other != condition]
            if isinstance(condition, Listed):
                yield _Phrase(f"a row in {condition.table}", f"that has a row in {condition.table}")
            else:
                yield self._cell(condition)
        while cell := next((c for c in self._unsaid if isinstance(c, Cell) and self._brings_in_row(c, thing)), None):
            self._unsaid = [other for other in self._unsaid if other != cell]
            yield self._referring_row(cell)

    def _brings_in_thing(self, condition: Cell | Listed) -> bool:
        if isinstance(condition, Listed) or condition.kind != "identifier":
            return False
        return isinstance(condition.value, int) and condition.value not in self._things

    def _brings_in_row(self, cell: Cell, thing: Leaf) -> bool:
        is_new = isinstance(cell.row, int) and cell.row not in self._things
        return is_new and cell.value == thing and cell.kind == "identifier"

    def _cell(self, cell: Cell) -> _Phrase:
        column, kind, value = cell.column, cell.kind, cell.value
        if value == MISSING:
            return _Phrase(f"an empty {column}", f"whose {column} is empty")
        if isinstance(value, str):
            text = value_text(value, kind)
            return _Phrase(f"{column} {text}", f"whose {column} is {text}")
        if value in self._things and kind == "identifier":
            return _Phrase(f"{self._name(value)} as its {column}", f"whose {column} is {self._name(value)}")
        if [other for other, met in self._values.items() if met.column == column] == [value]:
            return _Phrase(f"the same {column}", f"with the same {column}")
        if value in self._things or value in self._values or value in self._letters:
            return _Phrase(f"{column} equal to {self._name(value)}", f"whose {column} equals {self._name(value)}")
        if kind == "identifier":
            return self._referred_thing(column, value)
        self._values[value] = cell
        if tests := self._tests(value):
            return _Phrase(f"{column} {tests}", f"whose {column} is {tests}")
        return _Phrase(with_article(column), f"with {with_article(column)}")

    def _referred_thing(self, column: str, thing: Leaf) -> _Phrase:
        noun = column + self._meet(thing, column)
        phrases = list(self._phrases(thing))
        if not phrases:
            return _Phrase(with_article(noun), f"with {with_article(noun)}")
        return _Phrase(with_article(noun) + _relative(phrases), f"whose {noun} has {_verb_phrases(phrases)}", True)

    def _referring_row(self, cell: Cell) -> _Phrase:
        self._branches += 1
        noun = self._meaning.nouns[cell.row]
        description = self._meet(cell.row, noun)
        if cell.column.lower() not in (self._things[cell.value].lower(), self._meaning.nouns[cell.value].lower()):
            description += f" (as its {cell.column})"
        phrases = list(self._phrases(cell.row))
        description += _relative(phrases)
        text = with_article(noun) + description
        return _Phrase(text, f"that has {text}", bool(phrases), noun, description)

    def _tests(self, value: Leaf) -> str:
        """The comparisons of a value with constants and with values that were met before."""
        comparisons = [
            condition
            for condition in self._unsaid
            if isinstance(condition, Comparison) and condition.left == value
            if isinstance(condition.right, str) or condition.right in self._things or condition.right in self._values
        ]
        self._unsaid = [condition for condition in self._unsaid if condition not in comparisons]
        return " and ".join(map(self._test, sorted(comparisons, key=lambda test: test.operator, reverse=True)))

    def _test(self, comparison: Comparison) -> str:
        left, operator, right = comparison
        if left in self._aggregates and isinstance(right, str):
            return self._aggregates[left].test(comparison)
        kind = self._meaning.kinds.get(left, "number")
        other = value_text(right, kind) if isinstance(right, str) else self._name(right)
        return comparison_text(operator, other, kind)

    def _meet(self, thing: Leaf, noun: str) -> str:
        """What follows a thing's noun where it is first mentioned."""
        self._things[thing] = noun
        return f" {self._letter(thing)}" if thing in self._needing_letters else ""

    def _letter(self, variable: Leaf) -> str:
        return self._letters.setdefault(variable, variable_name(len(self._letters)))

    def _name(self, leaf: Leaf) -> str:
        """How something is called after it was met."""
        if isinstance(leaf, str):
            return value_text(leaf, "category")
        if leaf in self._meaning.given:
            return f"the {self._things[leaf]}"
        if leaf in self._aggregates:
            return self._aggregates[leaf].noun()
        if leaf in self._values:
            cell = self._values[leaf]
            return f"the {cell.column} of {self._name(cell.row)}"
        if leaf in self._letters or leaf not in self._things:
            return self._letter(leaf)
        self._mentioned_again.add(leaf)
        return f"that {self._things[leaf]}"


def _relative(phrases: list[_Phrase]) -> str:
    return " " + _joined([phrase.relative for phrase in phrases], phrases, ", and ") if phrases else ""


def _verb_phrases(phrases: list[_Phrase]) -> str:
    return _joined([phrase.after_has for phrase in phrases], phrases, " and ")


def _joined(texts: list[str], phrases: list[_Phrase], separator: str) -> str:
    """What follows a nested phrase would seem to be a part of it, so it is put in brackets unless it is the last."""
    last = len(texts) - 1
    return separator.join(
        f"[{text}]" if phrase.is_nested and place < last else text
        for place, (text, phrase) in enumerate(zip(texts, phrases, strict=True))
    )
