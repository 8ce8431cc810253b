"""The figure options of `ontosim cluster` and `ontosim enrich`."""

from functools import wraps
from pathlib import Path
from typing import Any, NamedTuple

import click

import ontosim
from ontosim.cli.options.common import Command, Decorator
from ontosim.cli.options.plot import make_plot_option

_FIGURE_FUNCTIONS = {
    "map": "cluster_map",
    "dendrogram": "cluster_dendrogram",
    "treemap": "cluster_treemap",
    "dots": "theme_dot_plot",
    "heatmap": "theme_heat_map",
}
_PAGE_FIGURES = ("map", "dendrogram", "treemap")


class FigureOptions(NamedTuple):
    plot: Path | None
    figure: str | None
    axes: tuple[str, str] | None
    no_caption: bool

    @property
    def is_page(self) -> bool:
        return self.plot is not None and self.plot.suffix.lower() == ".html" and self.figure is None

    def draw(self, result: Any, default_figure: str) -> None:
        if self.plot is None:
            return
        plots = ontosim.plots
        if self.is_page:
            plots.save_page(plots.cluster_page(result, self.axes), self.plot)
        elif self.axes:
            plots.save(plots.cluster_map(result, self.axes), self.plot, caption=not self.no_caption)
        else:
            figure = getattr(plots, _FIGURE_FUNCTIONS[self.figure or default_figure])(result)
            plots.save(figure, self.plot, caption=not self.no_caption)


def create_figure_options(subject: str, default_description: str) -> Decorator:
    """Add --plot and the options that choose its figure. The command receives `figures: FigureOptions`."""

    def decorate(command: Command) -> Command:
        @make_plot_option(subject)
        @click.option(
            "--figure",
            type=click.Choice(list(_FIGURE_FUNCTIONS)),
            help=f"What --plot draws. Default: {default_description}, or for .html an interactive page.",
        )
        @click.option("--axes", nargs=2, metavar="A B", help="Two representatives as the map's axes.")
        @click.option("--no-caption", is_flag=True, help="Write the caption and method only to the file's metadata.")
        @wraps(command)
        def with_figures(**values: Any) -> None:
            figures = FigureOptions(*map(values.pop, FigureOptions._fields))
            if figures.plot is None and any(figures):
                raise click.UsageError("--figure, --axes and --no-caption require --plot FILE.")
            if figures.figure in _PAGE_FIGURES and figures._replace(figure=None).is_page:
                raise click.UsageError(f"An .html page includes the {figures.figure}. Remove --figure.")
            if figures.axes and figures.figure not in (None, "map"):
                raise click.UsageError(f"--axes applies only to the map, got --figure {figures.figure}.")
            command(**values, figures=figures)

        return with_figures

    return decorate
