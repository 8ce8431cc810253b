"""`ontosim similar`: the nearest concepts or entities."""

from pathlib import Path

import click

from ontosim.cli.options.common import (
    MeasureOptions,
    OntologyOptions,
    SelectionOptions,
    concepts_option,
    create_output_option,
    create_top_k_option,
    measure_options,
    min_score_option,
    ontology_options,
    selection_options,
)
from ontosim.cli.options.oak import oak_option, print_oak_unit
from ontosim.cli.options.plot import draw_neighbors, make_plot_option, reject_plot_conflicts
from ontosim.cli.options.sets import (
    SetOptions,
    entities_option,
    reject_concept_options,
    set_options,
)
from ontosim.cli.output import emit_table

_DEFAULT_K = 10


@click.command("similar")
@concepts_option
@entities_option
@create_top_k_option(f"Results per query. Default: {_DEFAULT_K}, or all that reach --min-score.")
@min_score_option
@oak_option
@measure_options
@set_options
@selection_options
@ontology_options
@click.argument("names", nargs=-1, metavar="[CONCEPT]...")
@create_output_option()
@make_plot_option("a bar chart")
def command(
    source: OntologyOptions,
    method: MeasureOptions,
    sets: SetOptions,
    selection: SelectionOptions,
    names: tuple[str, ...],
    concepts_file: str | None,
    entities_file: str | None,
    top_k: int | None,
    min_score: float | None,
    oak: bool,
    output: Path | None,
    plot: Path | None,
) -> None:
    """List the concepts or entities nearest to each given one, best first.

    A CONCEPT is an id, label or local name. --under and --subset restrict the candidates.
    For an entity, or a comma-separated set of concepts, the candidates are the entities of --annotations.

    \b
      ontosim similar example:health Dentist
      ontosim similar go.obo "apoptotic process" -m lin -k 20
      ontosim similar go.obo TP53 --annotations goa_human.gaf
    """
    if [bool(names), concepts_file is not None, entities_file is not None].count(True) != 1:
        raise click.UsageError(
            "Give names, or --concepts FILE, or --entities FILE. For all, use `ontosim matrix --top-k K`."
        )
    if top_k is None and min_score is None:
        top_k = _DEFAULT_K
    reject_plot_conflicts(plot, {"--aspect each": sets.is_by_aspect})
    ontology = source.load()
    resolved = sets.resolve_arguments(names, ontology, method) if names else None
    if resolved or entities_file is not None or sets.is_specified:
        from ontosim.formats.inputs.entities import load_entity_sets

        reject_concept_options(concepts=concepts_file, under=selection.under, subset=selection.subset, oak=oak)
        annotations = resolved[1] if resolved else method.load_annotations(ontology)
        if annotations is None:
            raise click.UsageError("The neighbours of a set are entities. Add --annotations FILE.")
        queries = resolved[0] if resolved else load_entity_sets(str(entities_file), ontology, annotations)
        set_measure = sets.build(ontology, method, annotations)
        tables = set_measure.similar_parts(queries, top_k, among=annotations, min_score=min_score)
        emit_table(draw_neighbors(tables, set_measure, plot), output)
        return
    if concepts_file is None:
        concepts = ontology.indices(names)
    else:
        from ontosim.formats.lists import read_concepts

        concepts = read_concepts(concepts_file, ontology)
    among = selection.select_indices(ontology)
    measure = method.build(ontology)
    print_oak_unit(measure, oak)
    nearest = measure.similar_parts(concepts, top_k, among=among, min_score=min_score, oak=oak)
    emit_table(draw_neighbors(nearest, measure, plot), output)
