"""The parts of a model that several commands print with --json."""

from typing import Any

import msgspec

from gleaner.explaining.words import Wording
from gleaner.logic.naming import Namer
from gleaner.models.model import LearnedClause, Model
from gleaner.models.scorers import Program
from gleaner.report.text import best_clause_numbers


class ClauseWriter:
    def __init__(self, model: Model) -> None:
        self._namer, self._wording = Namer(model.legend.signatures), Wording(model)
        self._is_yes_or_no = model.is_yes_or_no

    def texts(self, learned: LearnedClause) -> dict[str, Any]:
        """The clause as Prolog and, for a model of tables, in words."""
        texts = {"clause": self._namer.text(learned.clause)}
        if words := self._wording.words(learned.clause):
            texts["words"] = words
        return texts

    def with_counts(self, learned: LearnedClause) -> dict[str, Any]:
        if not self._is_yes_or_no:
            return self.texts(learned) | {"examples": learned.positives}
        return self.texts(learned) | {"positives": learned.positives, "negatives": learned.negatives}


def best_clauses_as_json(model: Model) -> list[dict[str, Any]]:
    writer = ClauseWriter(model)
    return [
        writer.with_counts(model.clauses[number]) | ({"class": model.scorer.class_of(number)} if model.classes else {})
        for number in best_clause_numbers(model)
    ]


def giveaways_as_json(model: Model) -> list[dict[str, Any]]:
    return [msgspec.structs.asdict(giveaway) | {"message": giveaway.message} for giveaway in model.legend.giveaways]


def program_as_json(model: Model) -> dict[str, Any]:
    """What is known of a program beside its clauses. Any other model has none of these keys."""
    scorer = model.scorer
    if not isinstance(scorer, Program):
        return {}
    labels = "clean" if scorer.is_clean else "noisy"
    return {"size": model.size, "errors": scorer.errors, "labels": labels, "proved": scorer.is_proved}
