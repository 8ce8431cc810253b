"""`ontosim match`: mappings from one ontology to another."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import ontosim
from ontosim.cli.messages import print_message, print_provenance
from ontosim.cli.options.common import (
    INPUT_FILE,
    check_destination,
    create_output_option,
    encoder_option,
    language_option,
    limit_threads,
    no_cache_option,
    threads_option,
)
from ontosim.cli.options.plot import make_plot_option
from ontosim.cli.output import emit_table, is_terminal_output
from ontosim.formats.mappings.loading import MAPPING_FORMATS
from ontosim.formats.ontologies.loading import disable_garbage_collection, load_all
from ontosim.formats.writers import TABLE_FORMATS, get_output_format
from ontosim.ontology.mappings import NEEDS_REVIEW
from ontosim.table import Table

if TYPE_CHECKING:
    from ontosim.matching.alignment import Alignment

_EXTRA_OUTPUT_FORMATS = {
    "candidates": MAPPING_FORMATS,
    "removed": MAPPING_FORMATS,
    "unmatched": TABLE_FORMATS,
}


@click.command("match")
@click.argument("source", type=INPUT_FILE)
@click.argument("target", type=INPUT_FILE)
@click.option(
    "-m",
    "--method",
    type=click.Choice(["default", "published"], case_sensitive=False),
    default="default",
    help="`published` is Gao's mapping by a learned ontology function.",
)
@click.option("--threshold", type=click.FloatRange(0, 1), metavar="S", help="Minimum confidence of a mapping.")
@click.option(
    "--known",
    type=INPUT_FILE,
    metavar="FILE",
    help="Accepted and rejected mappings, such as the review page's download.",
)
@click.option(
    "--background",
    type=INPUT_FILE,
    multiple=True,
    metavar="ONTOLOGY",
    help="A third ontology whose synonyms bridge the two. Repeatable.",
)
@click.option("--embeddings", is_flag=True, help="Also compare names with a sentence encoder.")
@encoder_option
@click.option("--hierarchical", is_flag=True, help="Also give broader and narrower matches.")
@click.option("--one-to-one", is_flag=True, help="Never give a concept two equivalents.")
@click.option("--repair/--no-repair", default=True, help="Remove mappings that break disjointness (default).")
@click.option("--without", multiple=True, metavar="EVIDENCE", help="Leave out a kind of evidence. Repeatable.")
@click.option("--candidates", metavar="FILE", help="Also write the mappings and their runners-up, ranked.")
@click.option("--removed", metavar="FILE", help="Also write the mappings that repair removed, with reasons.")
@click.option("--unmatched", metavar="FILE", help="Also write a table of the concepts that have no match.")
@make_plot_option("a page for reviewing the mappings", is_page=True)
@click.option("--imports", is_flag=True, help="Also match the concepts of imported ontologies.")
@click.option("--relations", metavar="NAMES", help="The edges of both taxonomies, such as is_a,part_of.")
@language_option
@no_cache_option
@threads_option
@create_output_option(MAPPING_FORMATS)
@disable_garbage_collection()
def command(
    source: str,
    target: str,
    background: tuple[str, ...],
    encoder: str | None,
    imports: bool,
    relations: str | None,
    language: str,
    no_cache: bool,
    threads: int | None,
    output: Path | None,
    plot: Path | None,
    **options: Any,
) -> None:
    """Map the classes, properties, individuals and SKOS concepts of SOURCE onto those of TARGET.

    A pipe or a .tsv file gets SSSOM, and an .rdf file gets the Alignment format of the OAEI.

    \b
      ontosim match example:clinic example:health -o found.sssom.tsv --plot review.html
      ontosim match example:clinic example:health --known decisions.sssom.tsv -o final.rdf
    """
    paths = {option: Path(name).expanduser() for option in _EXTRA_OUTPUT_FORMATS if (name := options.pop(option))}
    for option, path in paths.items():
        get_output_format(path, _EXTRA_OUTPUT_FORMATS[option])
        check_destination(path, click.get_current_context())
    options["embeddings"] = encoder or options["embeddings"]
    limit_threads(threads)
    load = partial(load_all, language=language, imports=imports, cache=not no_cache)
    alignment = ontosim.match(*load([source, target], relations=relations), background=load(background), **options)
    print_provenance(alignment.method)
    print_message(_format_summary(alignment))
    if "candidates" in paths:
        alignment.candidates.save(paths["candidates"])
    if "removed" in paths:
        alignment.with_mappings(alignment.removed).save(paths["removed"])
    if "unmatched" in paths:
        emit_table(alignment.unmatched, paths["unmatched"])
    if plot is not None:
        from ontosim import plots

        plots.save_page(plots.review_page(alignment), plot)
    if is_terminal_output(output):
        emit_table(_build_terminal_table(alignment), None)
    else:
        alignment.save(output)


def _format_summary(alignment: Alignment) -> str:
    mapping_count = sum(not mapping.is_negated for mapping in alignment.mappings)
    source_count, target_count = map(len, alignment.unmatched_numbers)
    review_count = sum(mapping.extra.get(NEEDS_REVIEW) == "true" for mapping in alignment.mappings)
    return (
        f"Mappings: {mapping_count:,} ({review_count:,} need review); removed: {len(alignment.removed):,}; "
        f"unmatched: {source_count:,} in the source, {target_count:,} in the target."
    )


def _build_terminal_table(alignment: Alignment) -> Table:
    relations = [
        "not " * m.is_negated + m.predicate.removeprefix("skos:").removesuffix("Match") for m in alignment.mappings
    ]
    return Table(
        {
            "source": alignment["subject_label"],
            "match": relations,
            "target": alignment["object_label"],
            "confidence": alignment["confidence"],
            "review": ["yes" if m.extra.get(NEEDS_REVIEW) == "true" else "" for m in alignment.mappings],
            "reason": alignment["comment"],
        }
    )
