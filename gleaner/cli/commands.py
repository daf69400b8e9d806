"""The group of all commands. They import what they need as they run, so that `--help` and `show` start at once."""

import click

from gleaner.cli import explaining, extracting, inspecting, learning, predicting, suggesting


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="gleaner-ilp")
def gleaner() -> None:
    """Learn readable clauses and a recall-precision curve from relational data.

    \b
    To try it:
      gleaner example protein
      gleaner cv protein -o results
    """


for module in (learning, predicting, explaining, suggesting, extracting, inspecting):
    for command in module.COMMANDS:
        gleaner.add_command(command)
