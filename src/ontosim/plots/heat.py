"""A clustered heat map of a matrix."""

from collections import Counter

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.collections import LineCollection
from matplotlib.colors import Colormap, Normalize
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from ontosim._core.arrays import Array
from ontosim._core.memory import check_memory_limit
from ontosim.engine.results import Matrix
from ontosim.errors import OptionError
from ontosim.measures.measure import Measure
from ontosim.measures.set_measure import SetMeasure
from ontosim.plots import style
from ontosim.plots.trees import Dendrogram, cluster_rows

_MAX_LABELS = 80
_MAX_ANNOTATED_SIDE = 15
_MAX_TOOLTIP_CELLS = 900
_MAX_BLOCKS = 1000
_BYTES_PER_PAIR = 16


@style.use_style()
def heat_map(matrix: Matrix, measure: Measure | SetMeasure | None = None) -> Figure:
    """Draw the scores with similar rows adjacent. `measure` labels the color bar and the caption."""
    row_count, column_count = matrix.shape
    if not row_count or not column_count:
        raise OptionError(f"matrix must not be empty, got shape {matrix.shape}.")
    check_memory_limit(
        _BYTES_PER_PAIR * max(matrix.shape) ** 2,
        f"A heat map of {row_count:,} x {column_count:,}",
        "Select fewer rows.",
    )
    is_all_by_all = matrix.rows == matrix.columns
    row_dendrogram = cluster_rows(matrix.values, is_all_by_all)
    column_dendrogram = row_dendrogram if is_all_by_all else cluster_rows(matrix.values.T, False)
    cells = compute_block_means(compute_block_means(matrix.values, row_dendrogram.order).T, column_dendrogram.order).T
    rows = _format_labels(matrix.rows, matrix.row_labels, row_dendrogram.order)
    columns = _format_labels(matrix.columns, matrix.column_labels, column_dendrogram.order)

    is_annotated = max(matrix.shape) <= _MAX_ANNOTATED_SIDE
    width, height = (n * 0.36 if is_annotated else _compute_side_length(n) for n in (column_count, row_count))
    figure = style.create_figure(width, height)
    axes = figure.add_axes((0, 0, 1, 1), frame_on=False)
    colormap, norm = _create_color_scale(matrix.values)
    extent = (-0.5, column_count - 0.5, row_count - 0.5, -0.5)
    image = axes.imshow(cells, colormap, norm, aspect="auto", interpolation="none", extent=extent)
    axes.yaxis.tick_right()
    axes.tick_params(length=0, labelsize=8 if is_annotated else 7)
    axes.yaxis.set_label_position("right")
    _label_axis(axes.yaxis, rows, "rows", 0)
    _label_axis(axes.xaxis, columns, "columns", 90)
    if is_annotated:
        _annotate_cells(axes, cells, np.asarray(colormap(norm(cells))))
    if row_count * column_count <= _MAX_TOOLTIP_CELLS:
        _add_cell_tooltips(axes, cells, rows, columns)

    depth = float(np.clip(max(width, height) / 7, 0.5, 1.1))
    _draw_dendrogram(figure.add_axes((-(depth + 0.04) / width, 0, depth / width, 1)), row_dendrogram, is_left=True)
    _draw_dendrogram(figure.add_axes((0, 1 + 0.04 / height, 1, depth / height)), column_dendrogram, is_left=False)
    bar_axes = figure.add_axes((1 + 0.2 / width, 1 + 0.3 / height, 1.4 / width, 0.11 / height))
    name = "score" if measure is None else measure.name
    bar = figure.colorbar(image, bar_axes, orientation="horizontal")
    bar.ax.set_title(name, size=8, pad=4)
    bar.ax.tick_params(labelsize=7, length=2, width=0.6)

    caption = "Ordered by average linkage. " if max(matrix.shape) > 1 else ""
    caption += "Neighbouring cells are averaged. " if cells.shape != matrix.shape else ""
    caption += "Grey: no score." if np.isnan(cells).any() else ""
    return style.finalize_figure(figure, f"Heat map: {name}", caption.strip(), source=measure)


def _compute_side_length(n: int) -> float:
    return max(n * 0.125, min(n * 0.25, 4.5)) if n <= _MAX_LABELS else 6


def _format_labels(ids: list[str], labels: list[str], order: Array) -> list[str]:
    """Return the labels in `order`, with the id where a label is missing or duplicated."""
    counts = Counter(label for _, label in set(zip(ids, labels, strict=True)))
    return [
        f"{labels[i]} ({ids[i]})" if labels[i] and counts[labels[i]] > 1 else labels[i] or str(ids[i])
        for i in order.tolist()
    ]


def compute_block_means(values: Array, order: Array) -> Array:
    """Return the rows in `order`, averaged into at most `_MAX_BLOCKS` blocks."""
    block_count = min(len(order), _MAX_BLOCKS)
    edges = np.arange(1, block_count) * len(order) // block_count
    blocks = (values[rows] for rows in np.split(order, edges))
    with np.errstate(invalid="ignore"):
        return np.array([np.nansum(block, axis=0) / np.isfinite(block).sum(axis=0) for block in blocks])


def _create_color_scale(values: Array) -> tuple[Colormap, Normalize]:
    """The scale includes [0, 1], so that figures of bounded measures are comparable."""
    is_finite = np.isfinite(values)
    min_score, max_score = values.min(where=is_finite, initial=0), values.max(where=is_finite, initial=1)
    return colormaps["Blues"].with_extremes(bad=style.MISSING_COLOR), Normalize(min_score, max_score)


def _label_axis(axis: Axis, names: list[str], axis_name: str, rotation: int) -> None:
    if len(names) > _MAX_LABELS:
        axis.set_ticks([])
        axis.set_label_text(f"{len(names):,} {axis_name}")
        return
    axis.set_ticks(range(len(names)), list(map(style.truncate_label, names)), rotation=rotation)
    for text, name in zip(axis.get_ticklabels(), names, strict=True):
        style.set_tooltip(text, name)


def _annotate_cells(axes: Axes, cells: Array, fills: Array) -> None:
    is_dark = fills[..., :3] @ [0.3, 0.59, 0.11] < 0.5
    for row, column in np.argwhere(np.isfinite(cells)):
        color = "white" if is_dark[row, column] else "black"
        axes.text(column, row, f"{cells[row, column]:z.2f}", ha="center", va="center", size=7, color=color)


def _add_cell_tooltips(axes: Axes, cells: Array, rows: list[str], columns: list[str]) -> None:
    for (row, column), score in np.ndenumerate(cells):
        # A fully transparent shape would receive no pointer events.
        cell = Rectangle((column - 0.5, row - 0.5), 1, 1, fc=(1, 1, 1, 0.001), ec="white", lw=0.5, zorder=4)
        style.set_tooltip(
            cell, f"{rows[row]} and {columns[column]}: {'no score' if np.isnan(score) else f'{score:.4f}'}"
        )
        axes.add_artist(cell).set_in_layout(False)


def _draw_dendrogram(axes: Axes, dendrogram: Dendrogram, is_left: bool) -> None:
    axes.set_axis_off()
    n, top = len(dendrogram.order), 1.02 * (dendrogram.brackets[..., 1].max(initial=0) or 1)
    lines = list(dendrogram.brackets[..., ::-1] if is_left else dendrogram.brackets)
    axes.add_collection(LineCollection(lines, colors=style.MUTED_COLOR, linewidths=0.7 if n <= _MAX_LABELS else 0.3))
    if is_left:
        axes.set(xlim=(top, 0), ylim=(n - 0.5, -0.5))
    else:
        axes.set(xlim=(-0.5, n - 0.5), ylim=(0, top))
