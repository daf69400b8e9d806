"""The last step of learning: it makes a model easier to read, and changes none of its scores."""

from msgspec.structs import replace

from gleaner.logic.naming import Signature
from gleaner.models.families import families, predicate_shares
from gleaner.models.influence import influences
from gleaner.models.legend import Legend, Seen
from gleaner.models.model import Model
from gleaner.models.simplifying import simplified
from gleaner.task.coverage import Matches
from gleaner.task.rows import Mask
from gleaner.task.task import Task


def finished(model: Model, task: Task, matches: Matches, searched: Mask, tuning: Mask) -> Model:
    """The model, simplified and with its legend.

    `task` has the model's fitted facts, and `matches` says which of its examples each clause covers.
    """
    model, kept = simplified(model, task.background)
    influence = influences(model)
    legend = Legend(
        signatures=_signatures(task),
        schema=task.schema,
        families=families(influence, matches.select(kept), task.examples.labels, searched),
        predicates=predicate_shares(model, influence),
        reads_target=_reads_target(task),
        seen=Seen.of(task, searched, tuning),
    )
    return replace(model, legend=legend)


def _reads_target(task: Task) -> bool:
    """Whether a clause may depend on the background's own definition of the target."""
    if any(task.target in fitter.predicates for fitter in task.fitted):
        return True
    return any(task.background.depends(mode.predicate, [task.target]) for mode in task.body_modes)


def _signatures(task: Task) -> list[Signature]:
    """The types of the arguments of each predicate that a clause may have, with the target first."""
    lookup = task.background.lookup
    signatures: list[Signature] = []
    for mode in (*task.head_modes, *task.body_modes):
        types = tuple(place.type for place in mode.places)
        if lookup and mode.predicate == lookup.table:
            # A clause calls the target through the lookup, to which it also passes its head's arguments.
            head_types = signatures[0].types
            signatures.append(Signature(lookup.predicate.shape, types + head_types))
        else:
            signatures.append(Signature(mode.shape, types))
    return list(dict.fromkeys(signatures))
