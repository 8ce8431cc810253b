"""`ontosim matrix`: all concepts or entities against all."""

from __future__ import annotations

from pathlib import Path

import click
import numpy as np

from ontosim._core.arrays import Array
from ontosim.cli.options.common import (
    MeasureOptions,
    OntologyOptions,
    SelectionOptions,
    concepts_option,
    create_top_k_option,
    measure_options,
    min_score_option,
    ontology_options,
    selection_options,
)
from ontosim.cli.options.oak import oak_option, print_oak_unit
from ontosim.cli.options.plot import draw_heat_map, make_plot_option, reject_plot_conflicts
from ontosim.cli.options.sets import SetOptions, entities_option, reject_concept_options, set_options
from ontosim.cli.output import PartsOutput, emit_matrix, emit_table, file_or_directory_options
from ontosim.errors import OptionError, emit_warning
from ontosim.formats.inputs.entities import load_entity_sets
from ontosim.ontology.model import Ontology


@click.command("matrix")
@concepts_option
@entities_option
@create_top_k_option("Only the K best of each row.")
@min_score_option
@oak_option
@measure_options
@set_options
@selection_options
@ontology_options
@file_or_directory_options
@make_plot_option("a clustered heat map")
def command(
    source: OntologyOptions,
    method: MeasureOptions,
    sets: SetOptions,
    selection: SelectionOptions,
    concepts_file: str | None,
    entities_file: str | None,
    top_k: int | None,
    min_score: float | None,
    oak: bool,
    output: Path | None,
    parts: PartsOutput | None,
    plot: Path | None,
) -> None:
    """Score all concepts against all, or with --entities genes, diseases or your own sets.

    The result is a square table, or with --top-k or --min-score a list of pairs, which needs little memory.
    --concepts, --under and --subset restrict both the rows and the columns.
    With -o DIR/ the pairs go to Parquet parts, and the same command resumes an interrupted run.

    \b
      ontosim matrix example:health --under Dentist
      ontosim matrix go.obo --top-k 10 -o neighbours.parquet
      ontosim matrix hp.obo -m lin --min-score 0.5 -o pairs/
      ontosim matrix go.obo --annotations goa_human.gaf --entities genes.txt --aspect process
    """
    if oak and top_k is None and min_score is None and parts is None:
        raise click.UsageError("--oak adds columns to a list of pairs, so it requires --top-k or --min-score.")
    if entities_file is None and sets.is_specified:
        raise click.UsageError("-s and --aspect are for sets. Add --entities FILE, or --entities all.")
    reject_plot_conflicts(
        plot,
        {
            "--top-k": top_k is not None,
            "--min-score": min_score is not None,
            "--aspect each": sets.is_by_aspect,
            "-o DIR/": parts is not None,
        },
    )
    ontology = source.load()
    if entities_file is not None:
        reject_concept_options(concepts=concepts_file, under=selection.under, subset=selection.subset, oak=oak)
        annotations = method.load_annotations(ontology)
        entities = load_entity_sets(entities_file, ontology, annotations)
        set_measure = sets.build(ontology, method, annotations)
        if parts is not None:
            parts.write(set_measure.build_sections(entities), top_k, min_score)
        elif top_k is None and min_score is None and not sets.is_by_aspect:
            matrix = set_measure.matrix(entities)
            emit_matrix(matrix, output)
            draw_heat_map(matrix, set_measure, plot)
        else:
            emit_table(set_measure.similar_parts(entities, top_k, min_score=min_score), output)
        return
    concepts = _select_concepts(ontology, concepts_file, selection)
    measure = method.build(ontology)
    if parts is not None:
        parts.write([measure.section(concepts, oak=oak)], top_k, min_score)
    elif top_k is None and min_score is None:
        matrix = measure.matrix(concepts)
        emit_matrix(matrix, output)
        draw_heat_map(matrix, measure, plot)
    else:
        print_oak_unit(measure, oak)
        emit_table(measure.similar_parts(concepts, top_k, among=concepts, min_score=min_score, oak=oak), output)


def _select_concepts(ontology: Ontology, concepts_file: str | None, selection: SelectionOptions) -> Array | None:
    allowed = selection.select_indices(ontology)
    if concepts_file is None:
        return allowed
    from ontosim.formats.lists import read_concepts

    listed = read_concepts(concepts_file, ontology)
    retained = listed if allowed is None else listed[np.isin(listed, allowed)]
    if not len(retained):
        raise OptionError(f"No concept in {concepts_file} matches --under and --subset. Widen them.")
    if len(retained) < len(listed):
        emit_warning(f"--under and --subset exclude {len(listed) - len(retained):,} of the {len(listed):,} concepts.")
    return retained
