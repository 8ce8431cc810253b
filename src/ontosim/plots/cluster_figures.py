"""The equipotential map, the dendrogram and the treemap of a clustering."""

import textwrap
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from matplotlib.transforms import Bbox

from ontosim._core.arrays import Array
from ontosim.clustering.result import Clustering
from ontosim.clustering.themes import Themes
from ontosim.ontology.model import Name
from ontosim.plots import style
from ontosim.plots.cluster_groups import TREE_CAPTION, TREEMAP_CAPTION, Group, build_child_dendrogram, build_group_tree
from ontosim.plots.cluster_plane import compute_contour_lines, find_center, project_clustering
from ontosim.plots.packing import Box, compute_tiles, generate_spiral
from ontosim.plots.theme_figures import theme_treemap

_WIDTH = 7.0
_MAX_MAP_LABELS = 40
_SAMPLES_PER_CLUSTER = 40
_OCCLUSION_PENALTY = 120  # In pixels of label displacement per fully occluded cluster.
_MAX_DENDROGRAM_ROWS = 200
_MAX_LABEL_LENGTH, _MAX_AREA_LABEL_LENGTH = 90, 60
_MAX_VECTOR_POINTS = 3000


@style.use_style()
def cluster_map(clustering: Clustering, axes: Sequence[Name] | None = None) -> Figure:
    """Draw the concepts, colored by cluster, on equipotential lines. `axes` are two representatives."""
    root = build_group_tree(clustering)
    projection = project_clustering(clustering, root, axes)
    figure = style.create_figure(_WIDTH, _WIDTH)
    plot = figure.add_axes((0, 0, 1, 1), aspect="equal")
    lines = compute_contour_lines(clustering, root, projection)
    plot.add_collection(LineCollection(lines, colors="#9aa5ae", linewidths=0.35, zorder=0))
    plot.update_datalim(projection.points[root.rows])
    plot.margins(0.04)
    plot.autoscale_view()
    plot.apply_aspect()
    points_per_unit = 72 * _WIDTH / max(np.ptp(plot.get_xlim()), np.ptp(plot.get_ylim()))
    area = min(7, max(0.5, 0.8 * projection.spacing * points_per_unit)) ** 2
    is_dense = len(root.rows) > _MAX_VECTOR_POINTS
    for cluster in root.children:
        x, y = projection.points[cluster.rows].T
        points = plot.scatter(x, y, area, cluster.color, linewidths=0, rasterized=is_dense)
        style.set_tooltip(points, _format_with_count(cluster))
    if projection.axis_labels:
        plot.set(
            xlabel=style.truncate_label(projection.axis_labels[0]),
            ylabel=style.truncate_label(projection.axis_labels[1]),
        )
    else:
        plot.set_axis_off()
    label_boxes: list[Bbox] = []
    labeled = root.children[:_MAX_MAP_LABELS]
    quantiles = np.linspace(0, 1, _SAMPLES_PER_CLUSTER, endpoint=False)
    sampled = np.concatenate([cluster.rows[(quantiles * len(cluster.rows)).astype(int)] for cluster in labeled])
    samples = plot.transData.transform(projection.points[sampled])
    for cluster in labeled:
        _draw_map_label(plot, cluster, find_center(cluster, projection), samples, label_boxes)
    caption = f"{len(label_boxes)} of the {len(root.children):,} clusters are named, largest first."
    caption = caption if len(label_boxes) < len(root.children) else ""
    return style.finalize_figure(figure, "Equipotential map", projection.caption, caption, source=clustering)


@style.use_style()
def cluster_dendrogram(clustering: Clustering) -> Figure:
    """Draw the dendrogram above the clusters."""
    root = build_group_tree(clustering)
    cluster_count = len(root.children)
    root.children = root.children[:_MAX_DENDROGRAM_ROWS]
    order, brackets = build_child_dendrogram(clustering, root)
    figure = style.create_figure(3, 0.17 * len(order) + 0.1)
    plot = figure.add_axes((0, 0, 1, 1))
    plot.add_collection(LineCollection(list(brackets[:, :, ::-1]), colors=style.MUTED_COLOR, linewidths=0.7))
    clusters = [root.children[child] for child in order]
    colors = [cluster.color for cluster in clusters]
    plot.scatter(np.zeros(len(order)), range(len(order)), 30, colors, marker="s", clip_on=False, zorder=3)
    plot.set(xlim=(1.03 * (brackets[:, :, 1].max(initial=0) or 1), 0), ylim=(len(order) - 0.3, -0.7), yticks=[])
    plot.set_xlabel("ln(1 + height of the merge)")
    plot.spines["left"].set_visible(False)
    for row, cluster in enumerate(clusters):
        text = f"{_fit_label(cluster, _MAX_LABEL_LENGTH)} ({len(cluster.rows):,})"
        style.set_tooltip(plot.annotate(text, (0, row), (7, 0), textcoords="offset points", va="center"), cluster.label)
    caption = f"These are the {len(order)} largest of {cluster_count:,} clusters." if len(order) < cluster_count else ""
    return style.finalize_figure(figure, "Dendrogram of clusters", TREE_CAPTION, caption, source=clustering)


@style.use_style()
def cluster_treemap(clustering: Clustering) -> Figure:
    """Draw one tile per cluster, subdivided into its subclusters. Themes with p-values give `theme_treemap`."""
    if isinstance(clustering, Themes) and not np.isnan(clustering.p_values).all():
        return theme_treemap(clustering)
    root, height = build_group_tree(clustering), 4.8
    figure = style.create_figure(_WIDTH, height)
    plot = figure.add_axes((0, 0, 1, 1), xlim=(0, _WIDTH), ylim=(height, 0))
    plot.set_axis_off()
    for cluster, box in layout_children(root, (0, 0, _WIDTH, height)):
        tile = Rectangle(box[:2], *box[2:], facecolor=to_rgba(cluster.color, 0.5), edgecolor="white", lw=1.5)
        style.set_tooltip(plot.add_artist(tile), _format_with_count(cluster))
        for _, child_box in layout_children(cluster, box):
            plot.add_artist(Rectangle(child_box[:2], *child_box[2:], fill=False, edgecolor="#ffffff70", lw=0.4))
        _draw_tile_label(plot, cluster, box)
    return style.finalize_figure(figure, "Treemap of clusters", TREEMAP_CAPTION, source=clustering)


def layout_children(group: Group, box: Box) -> list[tuple[Group, Box]]:
    return list(zip(group.children, compute_tiles([len(child.rows) for child in group.children], box), strict=True))


def _format_with_count(group: Group) -> str:
    return f"{group.label} ({len(group.rows):,})"


def _fit_label(group: Group, max_length: int) -> str:
    return style.truncate_label(
        group.label if len(group.label) <= max_length else group.short_label, style.MAX_LABEL_LENGTH
    )


def _wrap_label(group: Group, length: int) -> str:
    return textwrap.fill(_fit_label(group, _MAX_AREA_LABEL_LENGTH), length, break_long_words=False)


def _draw_map_label(plot: Axes, cluster: Group, center: Array, samples: Array, label_boxes: list[Bbox]) -> None:
    """Draw the label near `center`, avoiding `label_boxes` and occluding few `samples` (in pixels)."""
    background = {"boxstyle": "round,pad=0.15", "facecolor": "#ffffffe0", "edgecolor": "none"}
    text = plot.text(0, 0, _wrap_label(cluster, 22), size=7, ha="center", va="center", bbox=background)
    half_size = np.array(text.get_window_extent().padded(3).size) / 2
    anchor = plot.transData.transform(center)
    candidates = anchor + np.vstack([[0, 0], 6 * generate_spiral(900)])
    for other in label_boxes:
        extent = np.array(other.size) / 2
        candidates = candidates[(np.abs(candidates - other.min - extent) > half_size + extent).any(axis=1)]
    if not len(candidates):
        text.remove()
        return
    occlusion = (np.abs(candidates[:, None] - samples) < half_size + 2).all(axis=2).sum(axis=1) / _SAMPLES_PER_CLUSTER
    position = candidates[np.argmin(np.linalg.norm(candidates - anchor, axis=1) + _OCCLUSION_PENALTY * occlusion)]
    label_boxes.append(Bbox([position - half_size, position + half_size]))
    to_data = plot.transData.inverted().transform
    text.set_position(tuple(to_data(position)))
    style.set_tooltip(text, _format_with_count(cluster))
    edge = anchor.clip(position - half_size + 2, position + half_size - 2)
    if np.linalg.norm(edge - anchor) > 5:
        x, y = to_data([anchor, edge]).T
        plot.plot(x, y, color=style.TEXT_COLOR, lw=0.4, scalex=False, scaley=False, clip_on=False)


def _draw_tile_label(plot: Axes, cluster: Group, box: Box) -> None:
    """Draw the label at the largest font size that fits, if any."""
    left, top, width, height = box
    if min(width, height) < 0.15:
        return
    text = plot.text(left + width / 2, top + height / 2, "", ha="center", va="center")
    style.set_tooltip(text, _format_with_count(cluster))
    available_size = (np.array([width, height]) - 0.06) * plot.figure.dpi
    for suffix in (f"\n({len(cluster.rows):,})", ""):
        for size in (10, 9, 8, 7, 6, 5):
            text.set(text=_wrap_label(cluster, max(1, int(width * 115 / size))) + suffix, size=size)
            if (text.get_window_extent().size <= available_size).all():
                return
    text.remove()
