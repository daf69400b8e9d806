"""All the checks together."""

from gleaner.checks.bottoms import check_bottoms
from gleaner.checks.declarations import check_facts, check_modes, check_spellings
from gleaner.checks.examples import check_mentions, check_negatives, check_overlap
from gleaner.engine.engine import Engine
from gleaner.errors import Diagnostic


def find_mistakes(engine: Engine) -> list[Diagnostic]:
    task = engine.task
    diagnostics = [
        *check_modes(task),
        *check_facts(task),
        *check_spellings(task),
        *check_negatives(task),
        *check_mentions(task),
        *check_overlap(task),
    ]
    if task.body_modes:
        diagnostics += check_bottoms(engine)
    return diagnostics
