"""One offline page with the map, the dendrogram and the treemap of a clustering."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ontosim._core.arrays import Array
from ontosim.clustering.result import Clustering
from ontosim.clustering.themes import Themes
from ontosim.ontology.model import Name
from ontosim.plots import cluster_groups
from ontosim.plots.cluster_figures import layout_children
from ontosim.plots.cluster_plane import compute_contour_lines, find_center, project_clustering
from ontosim.plots.pages import render_page
from ontosim.table import format_cell

_CANVAS_SHAPE = (1.4, 1.0)  # The typical aspect ratio of the canvas.


def cluster_page(clustering: Clustering, axes: Sequence[Name] | None = None) -> str:
    """Return the HTML of the page, for `save_page`. `axes` are as in `cluster_map`."""
    root = cluster_groups.build_group_tree(clustering)
    projection = project_clustering(clustering, root, axes)
    group_indices = {group: group_index for group_index, group in enumerate(root.walk())}
    boxes = {child: box for group in group_indices for child, box in layout_children(group, (0, 0, *_CANVAS_SHAPE))}
    group_by_row = np.zeros(len(clustering.indices), dtype=np.int64)
    groups = []

    def scale_points(points: Array) -> Any:
        return (points / projection.spacing).round(2).tolist()

    for group, group_index in group_indices.items():
        group_by_row[group.rows] = group_index  # Preorder, so the finest group is written last.
        x, y = scale_points(find_center(group, projection))
        order, brackets = (
            cluster_groups.build_child_dendrogram(clustering, group) if group.children else np.empty((2, 0))
        )
        groups.append(
            {
                "label": group.label,
                "shortLabel": group.short_label,
                "color": group.color,
                "number": int(clustering.assignment[group.rows[0]]),
                "x": x,
                "y": y,
                "box": (np.array(boxes.get(group, (0, 0, *_CANVAS_SHAPE))) / (_CANVAS_SHAPE * 2)).round(5).tolist(),
                "children": [group_indices[child] for child in group.children],
                "order": order.tolist(),
                "brackets": brackets.round(4).tolist(),
            }
        )
    concepts = clustering.indices[root.rows].tolist()
    captions = {
        "Map": projection.caption,
        "Dendrogram": cluster_groups.TREE_CAPTION,
        "Treemap": cluster_groups.TREEMAP_CAPTION,
    }
    data = {
        "groups": groups,
        "ids": [format_cell(clustering.ontology.names[index]) for index in concepts],
        "labels": [cluster_groups.get_concept_label(clustering, index) for index in concepts],
        "x": scale_points(projection.points[root.rows, 0]),
        "y": scale_points(projection.points[root.rows, 1]),
        "synonyms": [
            [
                format_cell(text)
                for field in ("synonym", "alt_id")
                for text in clustering.ontology.facts(field).get_texts(index)
            ]
            for index in concepts
        ],
        **_describe_terms(clustering, root.rows),
        "mass": clustering.mass[root.rows].round(2).tolist(),
        "group": group_by_row[root.rows].tolist(),
        "contours": [scale_points(line) for line in compute_contour_lines(clustering, root, projection)],
        "captions": {view: format_cell(f"{text} Method: {clustering.method}") for view, text in captions.items()},
    }
    return render_page("clusters", f"Clusters of {clustering.ontology.title}", data)


def _describe_terms(clustering: Clustering, rows: Array) -> dict[str, list[str]]:
    """Return the p-value and the entities of the concept in each of `rows`. A list is empty if none has any."""
    if not isinstance(clustering, Themes):
        return {"pValues": [], "entities": []}
    p_values, entity_sets = clustering.input.aggregate_by_concept(clustering.indices[rows])
    columns = {
        "pValues": ["" if np.isnan(p_value) else f"{p_value:.3g}" for p_value in p_values],
        "entities": [format_cell("|".join(sorted(names))) for names in entity_sets],
    }
    return {name: texts if any(texts) else [] for name, texts in columns.items()}
