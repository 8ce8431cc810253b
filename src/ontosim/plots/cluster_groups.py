"""A clustering as a tree of labeled, colored groups, shared by all its figures."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from ontosim._core.arrays import Array, find_run_starts
from ontosim.clustering.result import Clustering, Level
from ontosim.errors import OptionError
from ontosim.plots.style import BLUE, GREEN, MISSING_COLOR, MUTED_COLOR, ORANGE
from ontosim.plots.trees import Dendrogram, build_dendrogram
from ontosim.table import format_cell

TREE_CAPTION = "Clusters that join sooner are less clearly apart. Heights are on a logarithmic scale."
TREEMAP_CAPTION = "Areas are in proportion to the numbers of concepts."

# The Okabe-Ito palette, then Tol's. Labels and positions distinguish clusters where colors repeat.
COLORS = [BLUE, ORANGE, GREEN, "#cc79a7", "#56b4e9", "#d55e00", "#999933", "#aa4499", "#44aa99", "#cc6677"]


@dataclass(eq=False)
class Group:
    label: str
    short_label: str
    color: str
    rows: Array
    """Rows of the clustering, one per concept, by descending mass."""
    children: list[Group] = field(default_factory=list)
    """By descending size."""

    def walk(self) -> Iterator[Group]:
        yield self
        for child in self.children:
            yield from child.walk()


def build_group_tree(clustering: Clustering) -> Group:
    """Return the root, whose children are the clusters and whose descendants are the finer levels."""
    _, rows = np.unique(clustering.indices, return_index=True)
    rows = rows[clustering.indices[rows] >= 0]
    if not len(rows):
        raise OptionError("There are no clusters to draw, because no concept is significant.")
    root = Group("All", "All", MUTED_COLOR, rows[np.argsort(-clustering.mass[rows], kind="stable")])
    root.children = _split_group(root, clustering.assignment, _format_labels(clustering))
    for index, cluster in enumerate(root.children):
        is_noise = clustering.assignment[cluster.rows[0]] == 0
        cluster.color = MISSING_COLOR if is_noise else COLORS[index % len(COLORS)]
    for level in clustering.levels:
        labels = _format_labels(clustering, level)
        for group in [group for group in root.walk() if not group.children]:
            if len(subgroups := _split_group(group, level.assignment, labels)) > 1:
                group.children = subgroups
    _disambiguate_labels(root, {})
    return root


def get_concept_label(clustering: Clustering, index: int) -> str:
    return format_cell(clustering.ontology.labels[index] or clustering.ontology.names[index])


def build_child_dendrogram(clustering: Clustering, group: Group) -> Dendrogram:
    """Return the merges that join the children of `group`. Children that never merge are ordered last."""
    child_count = len(group.children)
    modes = clustering.heart_of[[child.rows[0] for child in group.children]].tolist()
    node_indices = {mode: child for child, mode in enumerate(modes) if mode >= 0}
    joined = list(node_indices.values())
    node_indices = {mode: node for node, mode in enumerate(node_indices)}
    merges: list[list[float]] = []
    for merge_node, (a, b, height, _) in enumerate(clustering.merges.tolist(), len(clustering.merges) + 1):
        sides = [node_indices[side] for side in (int(a), int(b)) if side in node_indices]
        if len(sides) == 2:
            merges.append([*sides, np.log1p(height), 0])
        if sides:
            node_indices[merge_node] = sides[0] if len(sides) == 1 else len(joined) + len(merges) - 1
    if not merges:
        return Dendrogram(np.arange(child_count), np.empty((0, 4, 2)))
    leaves, brackets = build_dendrogram(np.array(merges))
    unjoined = np.setdiff1d(np.arange(child_count), joined)
    return Dendrogram(np.concatenate([np.array(joined)[leaves], unjoined]), brackets)


def _format_labels(clustering: Clustering, level: Level | None = None) -> list[tuple[str, str]]:
    """Return the full and the short label of each cluster, starting at cluster 0 (noise)."""
    get_label = partial(get_concept_label, clustering)
    labels = [
        (format_cell(name.title),) * 2
        if name.title
        else (name.format_label(get_label), name.format_short_label(get_label))
        for name in clustering.names(level)
    ]
    return [("(no cluster)",) * 2, *labels]


def _disambiguate_labels(group: Group, sizes_by_label: dict[str, int]) -> None:
    """Add the size to each label that repeats an ancestor's. `sizes_by_label` has the ancestors."""
    for child in group.children:
        _disambiguate_labels(child, {child.label: len(child.rows)} | sizes_by_label)
        if child.label in sizes_by_label:
            suffix = f" ({len(child.rows):,} of {sizes_by_label[child.label]:,})"
            child.label, child.short_label = child.label + suffix, child.short_label + suffix


def _split_group(group: Group, assignment: Array, labels: list[tuple[str, str]]) -> list[Group]:
    rows = group.rows[np.argsort(assignment[group.rows], kind="stable")]
    chunks = np.split(rows, find_run_starts(assignment[rows])[1:])
    subgroups = [Group(*labels[int(assignment[chunk[0]])], group.color, chunk) for chunk in chunks]
    return sorted(subgroups, key=lambda subgroup: -len(subgroup.rows))
