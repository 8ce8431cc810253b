"""`ontosim convert`: write the lightweight ontology of pseudo-concepts."""

from pathlib import Path

import click

from ontosim.cli.messages import print_provenance
from ontosim.cli.options.common import OntologyOptions, create_output_option, ontology_options
from ontosim.cli.output import emit_table
from ontosim.formats.writers import TABLE_FORMATS, get_output_format, write_bytes
from ontosim.measures.pseudo_concepts import PseudoConcepts

_FORMATS = (*TABLE_FORMATS, "ttl")


@click.command("convert")
@ontology_options
@create_output_option(_FORMATS)
def command(source: OntologyOptions, output: Path | None) -> None:
    """Turn an ontology into a lightweight one of pseudo-concepts.

    A pseudo-concept is a concept together with its properties and restrictions, as the context-aware
    measures see it. The result is a table, or Turtle with -o FILE.ttl.
    """
    ontology = source.load()
    pseudo_concepts = PseudoConcepts(ontology)
    print_provenance(f"pseudo-concepts; {ontology.title}")
    if get_output_format(output, _FORMATS) == "ttl":
        write_bytes(pseudo_concepts.turtle(), output)
    else:
        emit_table(pseudo_concepts.table(), output)
