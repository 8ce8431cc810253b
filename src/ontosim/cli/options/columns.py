"""`--column ROLE=NAME`, which every command takes."""

import click

_HELP = (
    "Read a table's column NAME (or number) in this role, such as concept, entity, subject, child, parent or status. "
    "The role `ignore` skips a column, and FILE:ROLE applies to one file. Repeatable."
)


def add_column_option(command: click.Command) -> None:
    """Add the option to `command`, or to each of its subcommands."""
    if isinstance(command, click.Group):
        for subcommand in command.commands.values():
            add_column_option(subcommand)
    elif all(parameter.name != "column" for parameter in command.params):
        click.option(
            "--column", multiple=True, metavar="ROLE=NAME", expose_value=False, callback=_apply_overrides, help=_HELP
        )(command)


def _apply_overrides(context: click.Context, _: click.Parameter, settings: tuple[str, ...]) -> None:
    columns: dict[str, list[str]] = {}
    for setting in settings:
        role, _equals, name = (part.strip() for part in setting.partition("="))
        if not role or not name:
            raise click.BadParameter(f"{setting!r} is not ROLE=NAME, such as concept=hpo_id.")
        columns.setdefault(role, []).append(name)
    if columns:
        from ontosim.formats.overrides import override_columns

        context.with_resource(override_columns(columns))
