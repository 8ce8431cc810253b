"""Non-overlapping layouts: disc packing, points in a disc, and treemap tiles."""

from collections.abc import Sequence

import numpy as np

from ontosim._core.arrays import Array

Box = tuple[float, float, float, float]
"""Left, top, width and height."""

_GOLDEN_ANGLE = np.pi * (3 - 5**0.5)
_DIRECTION_COUNT = 24


def to_unit_vectors(angles: Array) -> Array:
    return np.column_stack([np.cos(angles), np.sin(angles)])


def generate_spiral(point_count: int) -> Array:
    """Return points about 1 apart on a Fermat spiral, from the center outwards."""
    steps = np.arange(point_count)
    points: Array = to_unit_vectors(steps * _GOLDEN_ANGLE) * 0.62 * np.sqrt(steps + 0.5 * (point_count > 1))[:, None]
    return points


def pack_discs(targets: Array, radii: Array) -> Array:
    """Return the centers. By descending radius, each disc moves from its target until it overlaps none."""
    directions = to_unit_vectors(np.arange(_DIRECTION_COUNT) * 2 * np.pi / _DIRECTION_COUNT)
    order = np.argsort(-radii, kind="stable")
    centers = targets.astype(float)
    for count, disc in enumerate(order[1:], 1):
        offsets = centers[order[:count]] - centers[disc]
        # Each positioned disc blocks one interval of each ray.
        projections = np.einsum("dk,ok->do", directions, offsets)
        discriminants = projections**2 - (offsets**2).sum(axis=1) + (radii[order[:count]] + radii[disc]) ** 2
        half_chords = np.sqrt(discriminants.clip(0))
        starts, ends = (projections - half_chords, np.where(half_chords > 0, projections + half_chords, 0).clip(0))
        ends = np.take_along_axis(ends, starts.argsort(axis=1), axis=1)
        reached = np.maximum.accumulate(np.pad(ends, ((0, 0), (1, 0))), axis=1)
        is_clear = reached <= np.pad(np.sort(starts), ((0, 0), (0, 1)), constant_values=np.inf)
        displacements = np.where(is_clear, reached, np.inf).min(axis=1).round(6)
        centers[disc] += displacements.min() * directions[displacements.argmin()]
    return centers


def compute_tiles(sizes: Sequence[float], box: Box) -> list[Box]:
    """Compute the squarified treemap of Bruls, Huizing and van Wijk (2000). `sizes` must be descending."""
    left, top, width, height = box
    areas = np.array(sizes) * width * height / sum(sizes)
    boxes: list[Box] = []
    while len(areas):
        side = min(width, height)
        depths = areas.cumsum() / side
        worst_aspect_ratios = np.maximum(areas[0] / depths**2, depths**2 / areas)
        count = int(worst_aspect_ratios.argmin()) + 1
        depth, offset = float(depths[count - 1]), 0.0
        for length in (areas[:count] / depth).tolist():
            boxes.append((left, top + offset, depth, length) if width > height else (left + offset, top, length, depth))
            offset += length
        if width > height:
            left, width = left + depth, width - depth
        else:
            top, height = top + depth, height - depth
        areas = areas[count:]
    return boxes
