"""The commands that say why: `explain` and `report`."""

import click

COMMANDS: list[click.Command] = []
