"""The group of all commands. A command imports what it needs as it runs, so that `--help` starts at once."""

import importlib

import click

# Each is the function of this name, in the module of this name.
_COMMANDS = (
    "ask", "bottom", "check", "corpus", "cover", "cv", "evaluate", "example", "explain", "extract", "learn", "plot",
    "predict", "report", "score", "show", "suggest",
)  # fmt: skip


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="gleaner-ilp")
def gleaner() -> None:
    """Learn readable clauses and a recall-precision curve from relational data.

    \b
    To try it:
      gleaner example protein
      gleaner cv protein -o results
    """


for name in _COMMANDS:
    gleaner.add_command(getattr(importlib.import_module(f"{__name__}.{name}"), name))
