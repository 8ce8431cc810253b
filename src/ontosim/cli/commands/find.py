"""`ontosim find`: search the names of concepts or entities."""

from pathlib import Path

import click

import ontosim
from ontosim.cli.messages import print_message, print_provenance
from ontosim.cli.options.common import (
    INPUT_FILE,
    OntologyOptions,
    create_output_option,
    create_top_k_option,
    ontology_options,
)
from ontosim.cli.output import emit_table


@click.command("find")
@click.option(
    "--annotations", type=INPUT_FILE, metavar="FILE", help="Search its diseases, genes or other entities instead."
)
@create_top_k_option("Number of results. Default: 10.", 10)
@ontology_options
@click.argument("words", nargs=-1, required=True, metavar="TEXT")
@create_output_option()
def command(
    source: OntologyOptions, words: tuple[str, ...], annotations: str | None, top_k: int, output: Path | None
) -> None:
    """Search labels, synonyms and ids.

    Words may be incomplete or misspelled. The order is that of `ontosim ground`.

    \b
      ontosim find example:health dent
      ontosim find hp.obo muscle weakness -k 30
      ontosim find hp.obo marfan --annotations phenotype.hpoa
    """
    ontology, text = source.load(), " ".join(words)
    entities = None if annotations is None else ontosim.load_annotations(annotations, ontology)
    matches = (ontology if entities is None else entities).find(text, top_k)
    title = ontology.title if entities is None else entities.source
    print_provenance(f"search of labels, synonyms and ids; {title}")
    if not len(matches):
        print_message(f"Note: No name in {title} matches {text!r}. Try fewer or shorter words.")
    emit_table(matches, output)
