"""`ontosim measures`: the registry."""

from collections.abc import Iterator
from pathlib import Path

import click

from ontosim.cli.options.common import create_output_option
from ontosim.cli.output import emit_table, is_terminal_output
from ontosim.measures.parameters import format_parameter
from ontosim.measures.registry import DEFAULT_MEASURE, MEASURES, MeasureSpec
from ontosim.measures.set_registry import DEFAULT_SET_MEASURE, SET_MEASURES
from ontosim.table import Column, Table


@click.command("measures")
@click.option("--sets", is_flag=True, help="List the measures of sets, which -s takes.")
@create_output_option()
def command(sets: bool, output: Path | None) -> None:
    """List the measures, with their formulas and parameters."""
    if sets:
        emit_table(_build_set_measure_table(), output)
        return
    if is_terminal_output(output):
        from ontosim.cli.terminal import show_fields

        show_fields(fact for spec in MEASURES.values() for fact in _describe_measure(spec))
        click.echo("`ontosim measures --sets` lists the measures of genes, diseases and other sets.")
        return
    specs = MEASURES.values()
    columns: dict[str, Column] = {
        "measure": [spec.name for spec in specs],
        "formula": [spec.formula for spec in specs],
        "range": [_format_range(spec) for spec in specs],
        "symmetric": [spec.symmetric for spec in specs],
        "uses_ic": [spec.uses_ic for spec in specs],
        "is_quick": [spec.is_quick for spec in specs],
        "is_default": [spec.name == DEFAULT_MEASURE for spec in specs],
        "parameters": [_format_parameters(spec) for spec in specs],
        "citation": [spec.citation for spec in specs],
    }
    emit_table(Table(columns), output)


def _build_set_measure_table() -> Table:
    specs = SET_MEASURES.values()
    columns: dict[str, Column] = {
        "set_measure": [spec.name for spec in specs],
        "formula": [spec.formula for spec in specs],
        "symmetric": [spec.symmetric for spec in specs],
        "uses_measure": [spec.uses_measure for spec in specs],
        "is_default": [spec.name == DEFAULT_SET_MEASURE for spec in specs],
    }
    return Table(columns)


def _describe_measure(spec: MeasureSpec) -> Iterator[tuple[str, str]]:
    attributes = [
        "The default" if spec.name == DEFAULT_MEASURE else "",
        f"Range {_format_range(spec)}",
        "" if spec.symmetric else "Not symmetric",
        "Uses IC" if spec.uses_ic else "",
        f"Parameters {_format_parameters(spec)}" if spec.parameters else "",
    ]
    yield spec.name, spec.formula
    yield "", ". ".join(filter(None, attributes))
    yield "", spec.citation
    yield "", ""


def _format_range(spec: MeasureSpec) -> str:
    low, high = spec.range
    return f"{low:g} to {high:g}"


def _format_parameters(spec: MeasureSpec) -> str:
    return " ".join(f"{name}={format_parameter(value)}" for name, value in spec.parameters.items())
