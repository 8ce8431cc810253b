"""`ontosim enrich`: the concepts that are over-represented in lists of entities, grouped into themes."""

from pathlib import Path
from typing import Any

import click

import ontosim
from ontosim.cli.cluster_output import emit_summary
from ontosim.cli.messages import print_message, print_provenance
from ontosim.cli.options import common
from ontosim.cli.options.clusters import FigureOptions, create_figure_options
from ontosim.cli.output import emit_table, is_terminal_output
from ontosim.formats.source import read_source


@click.command("enrich")
@click.option(
    "--entities",
    type=common.INPUT_FILE,
    multiple=True,
    required=True,
    metavar="FILE",
    help="Gene symbols or other entities of --annotations; - is standard input. Repeat it, or use a table or a GMT "
    "file, for several conditions.",
)
@click.option("--background", type=common.INPUT_FILE, metavar="FILE", help="Default: all annotated entities.")
@click.option("--aspect", metavar="NAME", help="Only this aspect, such as process.")
@click.option("--cutoff", type=float, default=0.05, metavar="P", help="Of the adjusted p-value. Default: 0.05.")
@click.option("--min-size", type=int, default=10, metavar="N", help="The smallest set to test. Default: 10.")
@click.option("--max-size", type=int, default=500, metavar="N", help="The largest set to test. Default: 500.")
@click.option("--all", "all_rows", is_flag=True, help="Also list the concepts that are not significant.")
@click.option("-k", type=click.IntRange(min=1), metavar="N", help="The number of themes. Default: estimated.")
@click.option("--summary", is_flag=True, help="One row for each theme.")
@common.selection_options
@common.measure_options
@common.ontology_options
@common.create_output_option()
@create_figure_options("the themes", "the dot plot")
def command(
    source: common.OntologyOptions,
    method: common.MeasureOptions,
    selection: common.SelectionOptions,
    figures: FigureOptions,
    entities: tuple[str, ...],
    summary: bool,
    output: Path | None,
    **options: Any,
) -> None:
    """Test a list of genes, or other entities, for enriched concepts, and group those into themes.

    \b
      ontosim enrich example:processes --annotations example:process-genes --entities example:gene-lists
      ontosim enrich go.obo --annotations goa_human.gaf --entities genes.txt -o themes.tsv --plot themes.pdf
    """
    if method.annotations is None:
        raise click.UsageError("enrich requires --annotations FILE.")
    ontology = source.load()
    annotations = method.load_annotations(ontology)
    assert annotations is not None
    if method.name or method.parameters or method.ic:
        name, ic = method.name or "wang", method.load_ic(ontology)
        options["measure"] = ontosim.measure(name, ontology, annotations, ic=ic, **method.parameters)
    lists = entities[0] if len(entities) == 1 else list(map(read_source, entities))
    result = ontosim.enrich(lists, annotations, under=selection.under or None, subset=selection.subset, **options)
    print_provenance(result.method)
    if summary:
        emit_summary(result.summary(), output, hidden=["p_value"])
    elif is_terminal_output(output) and not options["all_rows"]:
        emit_summary(result.summary(), None, hidden=["p_value", "influential"])
        print_message(f"For the {len(result):,} rows with their entities, add -o FILE or pipe the output.")
    else:
        emit_table(result, output)
    if len(result.representatives):
        figures.draw(result, "dots")
    elif figures.plot:
        print_message(f"There are no themes, so {figures.plot} is not written.")
