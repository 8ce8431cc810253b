"""The --plot option, and the figures that several commands draw."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import ontosim
from ontosim.cli.options.common import Command, Decorator, check_destination
from ontosim.table import Table

if TYPE_CHECKING:
    from ontosim.engine.results import Matrix
    from ontosim.measures.measure import Concepts, Measure
    from ontosim.measures.set_measure import SetMeasure


def make_plot_option(figure_description: str, *, is_page: bool = False) -> Decorator:
    """Add --plot, and validate the path before the command runs. The command receives `plot: Path | None`."""

    def decorate(command: Command) -> Command:
        @wraps(command)
        def invoke_with_plot_path(plot: str | None, **values: Any) -> None:
            path = None if plot is None else Path(plot).expanduser()
            if path is not None:
                from ontosim.plots.saving import get_figure_format

                if is_page and path.suffix.lower() != ".html":
                    raise click.UsageError("--plot writes an HTML page. Use a file name that ends in .html.")
                get_figure_format(path)
                check_destination(path, click.get_current_context())
            command(**values, plot=path)

        help_text = f"Also draw {figure_description}: {'.html' if is_page else '.html, .svg, .png or .pdf'}."
        return click.option("--plot", metavar="FILE", help=help_text)(invoke_with_plot_path)

    return decorate


def reject_plot_conflicts(plot: Path | None, options: Mapping[str, bool]) -> None:
    for name, is_set in options.items():
        if plot is not None and is_set:
            raise click.UsageError(f"--plot cannot be combined with {name}. Remove one of them.")


def draw_heat_map(matrix: Matrix, measure: Measure | SetMeasure, plot: Path | None) -> None:
    if plot is not None:
        ontosim.plots.save(ontosim.plots.heat_map(matrix, measure), plot)


def draw_ancestors(
    measure: Measure | SetMeasure, a: Concepts, b: Concepts, plot: Path | None, names: Sequence[str] = ()
) -> None:
    if plot is not None:
        ontosim.plots.save(ontosim.plots.ancestors(measure, a, b, names), plot)


def draw_neighbors(chunks: Iterable[Table], measure: Measure | SetMeasure, plot: Path | None) -> Iterable[Table]:
    """Draw the bar chart of a chunked neighbor table, and return the same rows."""
    if plot is None:
        return chunks
    from ontosim.engine.results import collect_tables

    table = collect_tables(iter(chunks))
    ontosim.plots.save(ontosim.plots.neighbours(table, measure), plot)
    return [table]
