"""Every public task, with the arguments that it needs: python experiments/public_tasks.py DATA prints them.

DATA holds the unpacked data sets, as docs/performance.md describes.
"""

import shlex
import sys
from pathlib import Path
from typing import NamedTuple


class PublicTask(NamedTuple):
    name: str
    path: str  # under DATA
    options: tuple[str, ...] = ()

    def arguments(self, data: Path) -> list[str]:
        """What follows `gleaner check` or `gleaner cv`."""
        return [str(data / self.path), *self.options]


PUBLIC_TASKS = [
    PublicTask("UW-CSE", "uwcse"),
    PublicTask("Aleph: Alzheimer acetyl", "aleph/alzheimer/acetyl.b"),
    PublicTask("Aleph: Alzheimer toxic", "aleph/alzheimer/toxic.b"),
    PublicTask("Aleph: mutagenesis", "aleph/mutagenesis"),
    PublicTask("Aleph: pyrimidines", "aleph/pyrimidines"),
    PublicTask("Aleph: trains art2", "aleph/trains/art2.b"),
    PublicTask("Aleph: trains noise10", "aleph/trains/noise10.b"),
    PublicTask("Aleph: UW-CSE", "aleph/uwcse"),
    PublicTask("BoostSRL: advisedby", "boostsrl/advisedby"),
    PublicTask("BoostSRL: Cora", "boostsrl/cora"),
    PublicTask("BoostSRL: drug interactions", "boostsrl/drug_interactions"),
    PublicTask("BoostSRL: UW-CSE", "boostsrl/uwcse"),
    PublicTask("Popper: IMDB", "popper/imdb3"),
    PublicTask("Popper: noisy drug-drug", "popper/noisy-drugdrug"),
    PublicTask("Popper: trains", "popper/trains1"),
    # Each graph's commonest relation.
    PublicTask("UMLS affects", "triples/umls", ("--target", "affects")),
    PublicTask("WN18RR hypernym", "triples/wn18rr", ("--target", "_hypernym")),
    PublicTask("GENIA event_theme", "genia/event_theme.b"),
    PublicTask("GENIA protein_location", "genia/protein_location.b"),
]

if __name__ == "__main__":
    for task in PUBLIC_TASKS:
        print(shlex.join(task.arguments(Path(sys.argv[1]))))
