"""A MkDocs hook that fills options.md with the help of every command, and api.md with the lazily imported names."""

import click

import ontosim
from ontosim.cli.app import group


def on_page_markdown(markdown, page, **_):
    if page.file.src_uri == "api.md":
        return markdown.replace("::: ontosim\n", f"::: ontosim\n    options: {{members: {ontosim.__all__}}}\n")
    if page.file.src_uri != "options.md":
        return markdown
    return "\n".join([markdown, *iter_help_sections(group, "ontosim", None)])


def iter_help_sections(command, name, parent):
    context = click.Context(command, parent, name, terminal_width=100, **command.context_settings)
    yield f"## {context.command_path}\n\n```text\n{context.get_help()}\n```\n"
    if isinstance(command, click.Group):
        for subcommand in command.list_commands(context):
            yield from iter_help_sections(command.get_command(context, subcommand), subcommand, context)
