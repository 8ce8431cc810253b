"""`ontosim compare`: the scores of one pair with their reasons, or of a file of pairs."""

from __future__ import annotations

from itertools import groupby
from pathlib import Path

import click

import ontosim
from ontosim.cli.messages import print_provenance
from ontosim.cli.options.common import (
    INPUT_FILE,
    MeasureOptions,
    OntologyOptions,
    create_output_option,
    measure_options,
    ontology_options,
)
from ontosim.cli.options.oak import oak_option, print_oak_unit
from ontosim.cli.options.plot import draw_ancestors, make_plot_option, reject_plot_conflicts
from ontosim.cli.options.sets import (
    SetOptions,
    reject_concept_options,
    set_options,
)
from ontosim.cli.output import emit_table, is_terminal_output
from ontosim.measures.comparison import Comparison
from ontosim.ontology.annotations import Annotations
from ontosim.ontology.model import Ontology
from ontosim.table import Table, format_cell


@click.command("compare")
@click.option(
    "--pairs",
    "pairs_file",
    type=INPUT_FILE,
    metavar="FILE",
    help="Score two columns of concepts or entities, row by row; - is standard input.",
)
@oak_option
@measure_options
@set_options
@ontology_options
@click.argument("names", nargs=-1, metavar="[A B]")
@create_output_option()
@make_plot_option("the ancestors of A and B")
def command(
    source: OntologyOptions,
    method: MeasureOptions,
    sets: SetOptions,
    names: tuple[str, ...],
    pairs_file: str | None,
    oak: bool,
    output: Path | None,
    plot: Path | None,
) -> None:
    """Score two concepts, entities or sets and say why, or score a file of pairs.

    A and B are ids, labels or local names. Without -m, they are scored by every quick measure.
    Either may also be an entity of --annotations, or a comma-separated set of concepts.

    \b
      ontosim compare example:health Dentist Orthodontist
      ontosim compare hp.obo --pairs pairs.tsv -m lin
      ontosim compare go.obo TP53 MDM2 --annotations goa_human.gaf --aspect each
      ontosim compare hp.obo "Seizure, Ataxia" "Hypotonia, Tremor"
    """
    if len(names) != (2 if pairs_file is None else 0):
        raise click.UsageError("Give either two concepts or --pairs FILE. Quote a name that contains spaces.")
    if pairs_file is None and method.name is None and method.parameters:
        raise click.UsageError("A parameter belongs to one measure. Name it with -m.")
    if oak and pairs_file is None:
        raise click.UsageError("--oak adds columns to a list of pairs. Give it with --pairs FILE.")
    reject_plot_conflicts(plot, {"--pairs": pairs_file is not None, "--aspect each": sets.is_by_aspect})
    ontology = source.load()
    if pairs_file is not None:
        _score_file(pairs_file, ontology, method, sets, oak, output)
        return
    if resolved := sets.resolve_arguments(names, ontology, method):
        pair, annotations = resolved
        a, b = pair.entities[0], pair.entities[-1]
        set_measure = sets.build(ontology, method, annotations)
        _print_set_comparison(set_measure, pair, output)
        draw_ancestors(set_measure, pair[a], pair[b], plot, [pair.labels[0], pair.labels[-1]])
        return
    first, second = (ontology[name] for name in names)
    if method.name is None:
        comparison = ontosim.compare(ontology, first, second, method.load_annotations(ontology), ic=method.ic)
        inputs = comparison.main_measure.inputs
        print_provenance(f"every quick measure with its default parameters; {inputs.describe(uses_ic=True)}")
    else:
        comparison = Comparison([method.build(ontology)], first, second)
    if is_terminal_output(output):
        from ontosim.cli.terminal import show_fields, show_heading, show_table

        show_heading(f"{first} and {second}")
        show_table(comparison.without_columns([*comparison.columns[:4], "object_rank", "subject_rank"]))
        click.echo()
        show_fields(comparison.details)
    else:
        emit_table(comparison, output)
    draw_ancestors(comparison.main_measure, first, second, plot)


def _score_file(
    path: str, ontology: Ontology, method: MeasureOptions, sets: SetOptions, oak: bool, output: Path | None
) -> None:
    from ontosim.formats.inputs.entities import has_concept_rows, read_entity_pairs
    from ontosim.formats.lists import read_concept_table
    from ontosim.formats.source import read_source

    file = read_source(path)
    if not sets.is_specified and (
        not method.annotations or has_concept_rows(read_concept_table(file, ontology), ontology)
    ):
        measure = method.build(ontology)
        print_oak_unit(measure, oak)
        emit_table(measure.score_file(file, oak=oak), output)
        return
    reject_concept_options(oak=oak)
    if (annotations := method.load_annotations(ontology)) is None:
        raise click.UsageError("Pairs of entities need their concepts. Add --annotations FILE.")
    subjects, objects = read_entity_pairs(file, annotations)
    emit_table(sets.build(ontology, method, annotations).score_entities(annotations, subjects, objects), output)


def _print_set_comparison(measure: ontosim.SetMeasure, pair: Annotations, output: Path | None) -> None:
    table = measure.compare(pair, pair.entities[0], pair.entities[-1])
    if not is_terminal_output(output):
        emit_table(table, output)
        return
    from ontosim.cli.terminal import show_heading, show_table

    show_heading(f"{pair.labels[0]} and {pair.labels[-1]}")
    for (aspect, score), group in groupby(
        table, lambda row: (row.get("aspect", measure.aspect), format_cell(row["score"]))
    ):
        click.echo()
        show_heading("  ".join(filter(None, [aspect, measure.name, score or "no score"])))
        rows, names = list(group), ("set", "concept_label", "match_label", "match_score", "reason")
        if score:
            show_table(Table({name.replace("match_score", "score"): [row[name] for row in rows] for name in names}))
