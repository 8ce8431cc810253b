"""`ontosim info`: summarize an ontology."""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path

import click

from ontosim.cli.options.common import OntologyOptions, create_output_option, ontology_options
from ontosim.cli.output import is_terminal_output
from ontosim.formats.writers import get_output_format, write_bytes, write_table
from ontosim.ontology.model import Ontology
from ontosim.ontology.summary import Summary, summarise
from ontosim.table import Table

_MAX_LISTED_ITEMS = 12


@click.command("info")
@click.option("--format", "style", type=click.Choice(["table", "json"]), help="Output format. Default: table.")
@ontology_options
@create_output_option(("tsv", "csv", "json"))
def command(source: OntologyOptions, style: str | None, output: Path | None) -> None:
    """Show the contents and diagnostics of an ontology.

    ONTOLOGY is a file, a URL, obo:NAME for an OBO Foundry release, - for standard input, or example:health.
    """
    is_json = style == "json" if output is None else get_output_format(output) == "json"
    if style is not None and is_json != (style == "json"):
        raise click.UsageError(f"--format {style} conflicts with the extension of {output}. Omit --format.")
    ontology = source.load()
    summary = summarise(ontology)
    if is_json:
        write_bytes(json.dumps(summary.as_dict(), indent=2).encode() + b"\n", output)
    elif is_terminal_output(output):
        from ontosim.cli.terminal import show_fields

        show_fields(
            (item.replace("_", " ").capitalize(), f"{value:,}" if isinstance(value, int) else value)
            for item, value in _iter_summary_items(summary, ontology)
            if value
        )
    else:
        items, values = zip(*_iter_summary_items(summary, ontology), strict=True)
        write_table(Table({"item": items, "value": values}), output)


def _iter_summary_items(summary: Summary, ontology: Ontology) -> Iterator[tuple[str, str | int]]:
    for item in ("source", "format", "version", "concepts", "edges", "depth"):
        yield item, getattr(summary, item)
    if summary.imported:
        yield "imported", _format_list(summary.imported)
    yield "roots", _format_list([str(ontology[root]) for root in summary.roots])
    yield "aspects", _format_counts(summary.aspects)
    for item in ("object_properties", "data_properties", "individuals"):
        yield item, getattr(summary, item)
    yield "relations_used", ", ".join(summary.relations_used)
    yield "relations_present", _format_counts(summary.relations_present)
    yield "subsets", _format_counts(summary.subsets)
    for diagnostic in summary.diagnostics:
        examples = f", such as {_format_list(diagnostic.examples)}" if diagnostic.examples else ""
        yield diagnostic.code, f"{diagnostic.count:,}{examples}. {diagnostic.message}"


def _format_counts(counts: Mapping[str, int]) -> str:
    return _format_list([f"{name} ({count:,})" for name, count in counts.items()])


def _format_list(texts: list[str]) -> str:
    omitted_count = len(texts) - _MAX_LISTED_ITEMS
    return ", ".join(texts[:_MAX_LISTED_ITEMS]) + (
        f" and {omitted_count:,} more (see --format json)" if omitted_count > 0 else ""
    )
