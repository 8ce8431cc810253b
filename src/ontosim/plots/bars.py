"""A bar chart of nearest neighbors."""

from itertools import groupby
from operator import itemgetter

from matplotlib.figure import Figure

from ontosim.errors import OptionError, emit_warning
from ontosim.measures.measure import Measure
from ontosim.measures.set_measure import SetMeasure
from ontosim.plots import style
from ontosim.table import Table

_MAX_BARS = 100
_ROW_HEIGHT = 0.19


@style.use_style()
def neighbours(table: Table, measure: Measure | SetMeasure | None = None) -> Figure:
    """Draw one bar per row of a `similar` table, grouped by subject."""
    if not len(table):
        raise OptionError("There are no neighbors to draw. Decrease min_score, or allow more candidates.")
    if caption := f"The figure shows the first {_MAX_BARS} of {len(table):,} pairs." * (len(table) > _MAX_BARS):
        emit_warning(caption)
    figure = style.create_figure(3.5, 1)
    axes = figure.add_axes((0, 0, 1, 1))
    tick_positions, tick_labels, y = [], [], 0.0
    for (id_, label), group in groupby(table[:_MAX_BARS], itemgetter("subject_id", "subject_label")):
        title = f"Nearest to {style.truncate_label(label or id_)}"
        axes.text(0, y, title, weight="bold", va="center", transform=axes.get_yaxis_transform())
        for row in group:
            y += 1
            tick_positions.append(y)
            tick_labels.append(style.truncate_label(row["object_label"] or row["object_id"], 60))
            bar = axes.barh(y, row["score"], height=0.7, color=style.BLUE)
            axes.bar_label(bar, fmt="{:.3f}", padding=3, size=7)
            style.set_tooltip(bar[0], f"{row['object_label']} ({row['object_id']}): {row['score']:.4f}")
        y += 1.5
    figure.set_figheight(y * _ROW_HEIGHT)
    name = "score" if measure is None else measure.name
    scores = table[:_MAX_BARS]["score"]
    axes.set(xlim=(1.3 * min(0, *scores), max(1, *scores)), ylim=(y - 0.7, -0.7), xlabel=name)
    axes.set_yticks(tick_positions, tick_labels)
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)
    return style.finalize_figure(figure, f"Nearest neighbours: {name}", caption, source=measure)
