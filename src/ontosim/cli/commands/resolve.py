"""`ontosim resolve`: map names and obsolete ids to current ids."""

from collections import Counter
from pathlib import Path

import click

from ontosim.cli.messages import print_message
from ontosim.cli.options.common import OntologyOptions, concepts_option, create_output_option, ontology_options
from ontosim.cli.output import emit_table


@click.command("resolve")
@concepts_option
@ontology_options
@click.argument("names", nargs=-1, metavar="[NAME]...")
@create_output_option()
def command(source: OntologyOptions, names: tuple[str, ...], concepts_file: str | None, output: Path | None) -> None:
    """Give the current id of each name, or say why it has none.

    There is one row for each name, in the same order.

    \b
      ontosim resolve example:health dentist Dentsit
      ontosim resolve go.obo --concepts old-ids.txt -o current.tsv
    """
    from ontosim.formats.lists import read_names

    if bool(names) == (concepts_file is not None):
        raise click.UsageError("Give either names or --concepts FILE.")
    ontology = source.load()
    table = ontology.resolve(names if concepts_file is None else read_names(concepts_file, ontology).columns[0])
    counts = ", ".join(f"{count:,} {status}" for status, count in Counter(table["status"]).most_common())
    print_message(f"Note: In {ontology.title}: {counts}.")
    emit_table(table, output)
