"""The command for curators: `suggest`."""

import click

COMMANDS: list[click.Command] = []
