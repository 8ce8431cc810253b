"""`ontosim ground`: map free text to concepts."""

from functools import partial
from pathlib import Path

import click

import ontosim
from ontosim.cli.messages import print_message, print_provenance
from ontosim.cli.options.common import (
    INPUT_FILE,
    OntologyOptions,
    SelectionOptions,
    create_output_option,
    create_top_k_option,
    encoder_option,
    ontology_options,
    selection_options,
)
from ontosim.cli.options.plot import make_plot_option
from ontosim.cli.output import emit_table
from ontosim.formats.inputs.texts import read_texts

_REVIEWED_CANDIDATES = 5


@click.command("ground")
@click.option(
    "--texts",
    "texts_file",
    type=INPUT_FILE,
    metavar="FILE",
    help="One text per line, or a table with a `text` column, whose other columns are kept; - is standard input.",
)
@create_top_k_option("Concepts per text. Default: 1.", 1)
@click.option("--known", type=INPUT_FILE, metavar="FILE", help="Earlier decisions: a table of texts and concepts.")
@click.option("--embeddings", is_flag=True, help="Also compare meanings with a sentence encoder.")
@encoder_option
@make_plot_option("a page for reviewing the results", is_page=True)
@selection_options
@ontology_options
@click.argument("texts", nargs=-1, metavar="[TEXT]...")
@create_output_option()
def command(
    source: OntologyOptions,
    selection: SelectionOptions,
    texts: tuple[str, ...],
    texts_file: str | None,
    top_k: int,
    known: str | None,
    embeddings: bool,
    encoder: str | None,
    output: Path | None,
    plot: Path | None,
) -> None:
    """Map free text, such as a column of messy labels, to concepts.

    A weak or ambiguous best guess is marked in the column needs_review. -o X.sssom.tsv writes SSSOM literal mappings.

    \b
      ontosim ground example:health "pediatric dentists" "x ray"
      ontosim ground hp.obo --texts findings.csv -k 3
    """
    if bool(texts) == (texts_file is not None):
        raise click.UsageError("Give either texts or --texts FILE. Put quotes around a text with spaces.")
    ontology = source.load()
    inputs = texts if texts_file is None else read_texts(texts_file, ontology.resolver.is_known_name)
    grounder = ontosim.Grounder(ontology, known=known, embeddings=encoder or embeddings)
    ground = partial(grounder.ground, inputs, under=selection.under or None, subset=selection.subset)
    grounding = ground(top_k)
    print_provenance(grounding.method)
    is_best = grounding["rank"] == 1
    if review_count := grounding["needs_review"][is_best].sum():
        print_message(f"Note: {review_count:,} of {is_best.sum():,} texts need review.")
    if plot is not None:
        from ontosim import plots

        candidates = grounding if top_k >= _REVIEWED_CANDIDATES else ground(_REVIEWED_CANDIDATES)
        plots.save_page(plots.review_page(candidates, known), plot)
    if output is None:
        emit_table(grounding, None)
    else:
        grounding.save(output)
