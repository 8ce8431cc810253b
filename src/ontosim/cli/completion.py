"""Shell completion: click's, extended to option values."""

import re
from collections.abc import Iterable

import click
from click.shell_completion import CompletionItem, shell_complete

from ontosim.measures.registry import MEASURES
from ontosim.measures.set_registry import SET_MEASURES
from ontosim.ontology.information_content import IC_MODELS

_CHOICES_BY_OPTION: dict[str, Iterable[str]] = {"--measure": MEASURES, "--set-measure": SET_MEASURES, "--ic": IC_MODELS}


class _NameOrPath(click.Path):
    """Completes a name, or else a path, since a tuned measure or an IC table is a file."""

    def __init__(self, names: Iterable[str]) -> None:
        super().__init__()
        self._names = list(names)

    def shell_complete(self, ctx: click.Context, param: click.Parameter, incomplete: str) -> list[CompletionItem]:
        names = [CompletionItem(name) for name in self._names if name.startswith(incomplete)]
        return names or super().shell_complete(ctx, param, incomplete)


def complete(group: click.Group, variable: str, instruction: str) -> int:
    """Print the shell's completion script or its completions, and return the exit status."""
    _set_completion_types(group)
    return shell_complete(group, {}, "ontosim", variable, instruction)


def _set_completion_types(command: click.Command) -> None:
    """Derive completion types from option names and metavars, so that new options need no declaration."""
    for parameter in command.params:
        if (long_name := parameter.opts[-1]) in _CHOICES_BY_OPTION:
            parameter.type = _NameOrPath(_CHOICES_BY_OPTION[long_name])
        elif re.search("FILE|PATH|DIR|FOLDER", parameter.metavar or ""):
            parameter.type = click.Path()
    if isinstance(command, click.Group):
        context = click.Context(command)
        for name in command.list_commands(context):
            if subcommand := command.get_command(context, name):
                _set_completion_types(subcommand)
