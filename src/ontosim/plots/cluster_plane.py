"""The 2-D projection of the cluster map, and its equipotential lines."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from ontosim._core.arrays import Array
from ontosim.clustering.result import Clustering
from ontosim.errors import OptionError, format_truncated_list
from ontosim.ontology.model import Name
from ontosim.plots.cluster_groups import Group, get_concept_label
from ontosim.plots.packing import generate_spiral, pack_discs
from ontosim.plots.style import create_figure

_GRID_SIZE = 320
_CONTOUR_COUNT = 9
_GAP_FRACTION = 0.025  # The gap between clusters, relative to the square root of the concept count.


class Projection(NamedTuple):
    points: Array
    """One point per row of the clustering."""
    spacing: float
    """The diameter available to one point."""
    sigma: float
    caption: str
    axis_labels: tuple[str, ...] = ()


def project_clustering(clustering: Clustering, root: Group, axes: Sequence[Name] | None = None) -> Projection:
    """Project onto `axes`, onto the only two representatives, or else onto a packed PCA layout."""
    if axes is None and len(clustering.axes) != 2:
        with threadpool_limits(1, "blas"):
            return _project_packed(clustering, root)
    columns = [0, 1] if axes is None else _find_axis_columns(clustering, axes)
    points = clustering.positions[:, columns][clustering.position_of]
    extent = float(np.ptp(points[root.rows], axis=0).max()) or 1.0
    labels = tuple(get_concept_label(clustering, clustering.axes[column]) for column in columns)
    caption = f"Lines of equal potential. The axes are the representatives {labels[0]} and {labels[1]}."
    if len(clustering.axes) == 2:
        return Projection(points, extent / 50, clustering.sigma, caption, labels)
    explained_variance = compute_explained_variance(clustering, root.rows, points)
    caption += f" This projection holds {explained_variance:.0%} of the variance, and the field is rebuilt in it."
    return Projection(points, extent / 50, extent / 20, caption, labels)


def compute_explained_variance(clustering: Clustering, rows: Array, points: Array) -> float:
    """Return the R squared of the positions regressed on `points`."""
    position_indices, positions = clustering.position_of[rows], clustering.positions
    counts = np.bincount(position_indices, minlength=len(positions))
    centered = positions - np.average(positions, axis=0, weights=counts)
    total = (counts[:, None] * centered**2).sum()
    basis, singular_values, _ = np.linalg.svd(points[rows] - points[rows].mean(axis=0), full_matrices=False)
    sums = [np.bincount(position_indices, column, len(positions)) for column in basis.T[singular_values > 1e-9]]
    return float(sum(((column_sums @ centered) ** 2).sum() for column_sums in sums) / total) if total > 1e-12 else 1.0


def compute_potential_grid(points: Array, masses: Array, sigma: float) -> tuple[Array, Array, Array]:
    """Return the grid's x and y and the potential on it, with each mass snapped to the grid."""
    from scipy.ndimage import gaussian_filter

    corner = points.min(axis=0) - 3 * sigma
    step = (np.ptp(points, axis=0).max() + 6 * sigma) / (_GRID_SIZE - 1)
    columns, rows = np.rint((points - corner) / step).astype(int).T
    sources = np.bincount(rows * _GRID_SIZE + columns, masses, _GRID_SIZE**2).reshape(_GRID_SIZE, _GRID_SIZE)
    deviation = max(sigma / 2**0.5 / step, 1)
    values = gaussian_filter(sources, deviation, mode="constant") * 2 * np.pi * deviation**2
    return corner[0] + step * np.arange(_GRID_SIZE), corner[1] + step * np.arange(_GRID_SIZE), values


def compute_contour_lines(clustering: Clustering, root: Group, projection: Projection) -> list[Array]:
    """Return contours at geometric levels, starting at half the minimum mass."""
    x, y, values = compute_potential_grid(projection.points[root.rows], clustering.mass[root.rows], projection.sigma)
    min_level = clustering.mass[root.rows].min() / 2
    levels = np.geomspace(min_level, values.max(), _CONTOUR_COUNT, endpoint=False)
    contours = create_figure(1, 1).add_subplot().contour(x, y, values, levels)
    return [line for lines in contours.allsegs for line in lines if len(line) > 1]


def find_center(group: Group, projection: Projection) -> Array:
    """Return the member nearest to the mean, so that a label never points at empty space."""
    points = projection.points[group.rows]
    center: Array = points[((points - points.mean(axis=0)) ** 2).sum(axis=1).argmin()]
    return center


def _find_axis_columns(clustering: Clustering, axes: Sequence[Name]) -> list[int]:
    available, requested = clustering.axes.tolist(), clustering.ontology.indices(axes).tolist()
    if len(requested) != 2 or len(set(requested) & set(available)) != 2:
        names = [f"{clustering.ontology.names[i]} ({get_concept_label(clustering, i)})" for i in available]
        raise OptionError(f"axes must be two different representatives, from: {format_truncated_list(names)}.")
    return [available.index(index) for index in requested]


def _project_packed(clustering: Clustering, root: Group) -> Projection:
    """Pack the clusters as discs: their positions are nearly orthogonal, so plain PCA overlaps them."""
    points = np.zeros((len(clustering.indices), 2))
    gap = 1 + _GAP_FRACTION * len(root.rows) ** 0.5
    _layout_group(clustering, root, points, gap)
    caption = (
        f"A projection that holds {compute_explained_variance(clustering, root.rows, points):.0%} of the variance, "
        "with lines of equal potential of the field rebuilt in it. Clusters start at their principal components "
        "and are moved apart, so gaps are not to scale."
    )
    return Projection(points, 1.0, max(0.9, 1.4 * (gap - 1)), caption)


def _layout_group(clustering: Clustering, group: Group, points: Array, gap: float) -> float:
    """Write the group's `points`, centered on the origin, and return their bounding radius."""
    if not group.children:
        points[group.rows] = generate_spiral(len(group.rows))
    else:
        radii = np.array([_layout_group(clustering, child, points, 0) + gap for child in group.children])
        means = [clustering.positions[clustering.position_of[c.rows]].mean(axis=0) for c in group.children]
        # The targets overlap deliberately, so that the packed discs touch.
        targets = _compute_principal_components(np.array(means)) * np.linalg.norm(radii)
        targets *= [0.7, 0.4] if gap else 0.15
        for child, center in zip(group.children, pack_discs(targets, radii), strict=True):
            points[child.rows] += center
        points[group.rows] -= (points[group.rows].min(axis=0) + points[group.rows].max(axis=0)) / 2
    return float(np.linalg.norm(points[group.rows], axis=1).max()) + 0.5


def _compute_principal_components(vectors: Array) -> Array:
    """Return the first two components, scaled to [-1, 1]."""
    left, singular_values, _ = np.linalg.svd(vectors - vectors.mean(axis=0), full_matrices=False)
    scores = np.pad(left * singular_values, ((0, 0), (0, 1)))[:, :2].round(6)
    scores *= np.where(scores[0] > 0, -1, 1)  # The signs are otherwise arbitrary.
    return np.asarray(scores / (np.abs(scores).max() or 1))
