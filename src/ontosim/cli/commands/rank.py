"""`ontosim rank`: the diseases, genes or other entities that best fit a set of concepts."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import click

import ontosim
from ontosim.cli.messages import print_provenance
from ontosim.cli.options.common import (
    INPUT_FILE,
    MeasureOptions,
    OntologyOptions,
    create_output_option,
    create_top_k_option,
    measure_options,
    ontology_options,
)
from ontosim.cli.options.plot import make_plot_option, reject_plot_conflicts
from ontosim.cli.options.sets import SetOptions, set_options
from ontosim.cli.output import emit_table, is_terminal_output
from ontosim.errors import collect_warnings
from ontosim.formats.inputs.entities import read_entities
from ontosim.formats.lists import split_concept_list
from ontosim.formats.source import read_source
from ontosim.table import Table

# Omitted from the table on a terminal, to save width.
_TERMINAL_HIDDEN_COLUMNS = ("concept_id", "match_id", "next_findings")
# Unlike the default for entities of the same kind, it does not penalize a profile for being larger than the query.
_DEFAULT_SET_MEASURE = "best_match_average"


@click.command("rank")
@click.option(
    "--queries",
    "queries_path",
    type=INPUT_FILE,
    metavar="PATH",
    help="Multiple queries: a table of names and concepts, a phenopacket, or a directory of phenopackets.",
)
@click.option(
    "--excluded", multiple=True, metavar="CONCEPT", help="A concept that was tested for and is absent. Repeatable."
)
@click.option("--no-exclusions", is_flag=True, help="Do not count excluded concepts in the score.")
@click.option(
    "--entities",
    "entities_path",
    type=INPUT_FILE,
    metavar="FILE",
    help="List only these candidates, such as a gene panel. Their scores are those of the full ranking.",
)
@click.option("--sex", metavar="female|male", help="The patient's sex.")
@click.option("--onset", metavar="AGE", help="The age of onset, such as P2Y6M, '3 months' or infantile.")
@click.option("--inheritance", metavar="MODES", help="List only diseases that can have these modes: AD, AR, XL, MT.")
@create_top_k_option("The number of hits per query. Default: 10.", 10)
@click.option("--explain", is_flag=True, help="Write one row per hit and query concept.")
@set_options
@measure_options
@ontology_options
@click.argument("names", nargs=-1, metavar="[CONCEPT]...")
@create_output_option()
@make_plot_option("a report with a bar for each finding", is_page=True)
def command(
    source: OntologyOptions,
    method: MeasureOptions,
    names: tuple[str, ...],
    queries_path: str | None,
    excluded: tuple[str, ...],
    no_exclusions: bool,
    entities_path: str | None,
    top_k: int,
    explain: bool,
    sets: SetOptions,
    output: Path | None,
    plot: Path | None,
    **details: str | None,
) -> None:
    """Rank the entities of --annotations, such as diseases or genes, for observed concepts.

    The score is a log likelihood ratio that uses the annotations' frequencies. A gene is scored by
    its best disease. With -m, -s or --aspect the score is a similarity of sets instead.

    \b
      ontosim rank hp.obo --annotations phenotype.hpoa Arachnodactyly "Ectopia lentis"
      ontosim rank hp.obo --annotations phenotype.hpoa --queries patients.tsv -o ranks.tsv
      ontosim rank hp.obo --annotations genes_to_phenotype.txt --queries case.json --plot report.html
    """
    from ontosim.ranking.ranker import Ranker

    if bool(names) == (queries_path is not None):
        raise click.UsageError("Give either the observed concepts or --queries PATH.")
    if method.annotations is None:
        raise click.UsageError("Give --annotations FILE with the entities to rank.")
    uses_measure = method.name is not None or sets.is_specified
    if not uses_measure and (method.parameters or method.ic is not None):
        raise click.UsageError("-p and --ic apply to a measure. Select one with -m, or omit them.")
    reject_plot_conflicts(plot, {"--aspect each": sets.is_by_aspect})
    ontology = source.load()
    observed, absent = (
        [member for name in arguments for member in split_concept_list(name, ontology, keep_unknown=True)]
        for arguments in (names, excluded)
    )
    queries = observed if queries_path is None else ontosim.load_annotations(queries_path, ontology)
    annotations = method.load_annotations(ontology)
    assert annotations is not None
    sets = sets._replace(set_name=sets.set_name or _DEFAULT_SET_MEASURE)
    measure = sets.build(ontology, method, annotations) if uses_measure else None
    if entities_path is not None:
        annotations = read_entities(read_source(entities_path), annotations)
    ranker = Ranker(queries, annotations, absent, measure, None, not no_exclusions, details)
    if measure is None:
        print_provenance(ranker.method)
    if is_terminal_output(output):
        _show_ranking(ranker.iter_tables(top_k, explain), has_query_ids=not names)
    else:
        emit_table(ranker.iter_tables(top_k, explain), output)
    if plot is not None:
        with collect_warnings():  # The table has given the same warnings.
            ontosim.plots.save_page(ontosim.plots.rank_page(ranker.collect(top_k, explain=True)), plot)


def _show_ranking(tables: Iterator[Table], has_query_ids: bool) -> None:
    """Show the table, and below it the next findings of a single query."""
    from ontosim.cli.terminal import show_fields, show_heading

    first = next(tables)
    hidden = _TERMINAL_HIDDEN_COLUMNS if has_query_ids else (*_TERMINAL_HIDDEN_COLUMNS, "query_id")
    emit_table((table.without_columns(hidden) for table in chain([first], tables)), None)
    if "next_findings" in first.columns and len(set(first["query_id"])) == 1 and any(first["next_findings"]):
        show_heading("Findings to examine next, and the hit that each would support")
        show_fields(dict.fromkeys((row["entity_label"], row["next_findings"]) for row in first if row["next_findings"]))
