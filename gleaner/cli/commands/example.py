"""The command `example`."""

from pathlib import Path

import click

from gleaner.api.bundled import EXAMPLES, copy_example
from gleaner.cli.parameters import PATH
from gleaner.cli.replies import Reply, command


@command
@click.argument("name", type=click.Choice(EXAMPLES))
@click.argument("folder", type=PATH, required=False)
def example(name: str, folder: Path | None) -> Reply:
    """Copy one of the example tasks to a new FOLDER, which by default has its name."""
    folder = copy_example(name, folder)
    if name == "abstracts":
        next_step = f"corpus {folder / 'annotated'} --relation protein_location -o places"
    elif name == "shop":
        next_step = f"check {folder} --target customers --label renewed"
    elif name in ("ancestors", "ascending"):
        next_step = f"learn {folder} --method program -o {name}.json"
    elif name == "islands":
        next_step = f"learn {folder} --method boost -o islands.json"
    elif name == "helpdesk":
        next_step = f"check {folder / 'tables'} --examples {folder / 'complains.csv'}"
    else:
        next_step = f"cv {folder} -o results"
    return Reply({"folder": str(folder)}, f"Wrote {folder}. Try: gleaner {next_step}")
