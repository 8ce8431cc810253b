"""Depths, cycles and transitive closures of a directed graph."""

import math
from typing import NamedTuple

import numpy as np

from ontosim._core.arrays import Array, CsrMatrix, argsort_stable, compute_indptr, sort_unique
from ontosim._core.jit import kernel
from ontosim._core.sorting import sort_range
from ontosim.errors import InputError

# NCBITaxon, the largest ontology in common use, is about 40 deep and has under 100 million ancestor pairs.
MAX_DEPTH = 5_000
# The closure may have MAX_ANCESTOR_PAIRS plus MAX_PAIRS_PER_CONCEPT per concept, so memory is linear in the input.
MAX_ANCESTOR_PAIRS = 13_000_000
MAX_PAIRS_PER_CONCEPT = 100


def collapse_cycles(parents: CsrMatrix) -> tuple[Array, Array]:
    """Return each vertex's strongly connected component (as its first vertex) and longest path from a root."""
    vertex_count = parents.row_count
    depth = _compute_longest_paths(parents)
    if depth.min(initial=0) >= 0:
        return np.arange(vertex_count), depth
    from scipy.sparse import csgraph

    graph = parents.with_data(np.ones(len(parents.indices))).to_scipy(vertex_count)
    component_count, component = csgraph.connected_components(graph, connection="strong")
    first_vertex = np.full(component_count, vertex_count)
    np.minimum.at(first_vertex, component, np.arange(vertex_count))
    component_index = first_vertex[component]
    return component_index, _compute_longest_paths(contract_edges(component_index, parents))[component_index]


def contract_edges(component_index: Array, edges: CsrMatrix) -> CsrMatrix:
    """Return the edges between different components, with the minimum value among parallel edges."""
    sources, targets = component_index[edges.row_indices], component_index[edges.indices]
    is_crossing = sources != targets
    values = edges.data[is_crossing] if len(edges.data) else None
    return CsrMatrix.from_pairs(sources[is_crossing], targets[is_crossing], len(component_index), values, np.minimum)


def compute_shortest_paths(parents: CsrMatrix, depth: Array) -> CsrMatrix:
    """Return the shortest distance from each vertex to itself and to every reachable vertex.

    `depth` comes from `collapse_cycles`, so an edge within one level lies on a cycle.
    """
    closure = _ClosureBuilder(parents)
    order = argsort_stable(depth)
    on_cycle = np.zeros(len(depth), dtype=bool)
    on_cycle[parents.indices[depth[parents.indices] == depth[parents.row_indices]]] = True
    # One pass in order of depth suffices, except that each level with a cycle is iterated to a fixed point.
    level_ends = np.searchsorted(depth[order], sort_unique(depth[on_cycle]), "right")
    for vertices in np.split(order, level_ends):
        closure.relax(vertices)
        while closure.relax(vertices[on_cycle[vertices]]):
            pass
    return closure.to_matrix()


def check_closure_size(pair_count: int, concept_count: int) -> None:
    if pair_count > (limit := _get_pair_limit(concept_count)):
        raise InputError(
            f"The hierarchy has more than {limit:,} pairs of concept and ancestor, which is the limit for "
            f"{concept_count:,} concepts. Use fewer relations, or a subset of the ontology."
        )


def _get_pair_limit(concept_count: int) -> int:
    return MAX_ANCESTOR_PAIRS + MAX_PAIRS_PER_CONCEPT * concept_count


def _compute_longest_paths(parents: CsrMatrix) -> Array:
    """Kahn's algorithm. A vertex on or below a cycle gets -1."""
    children = parents.transpose(parents.row_count)
    pending_parent_counts = parents.row_lengths
    depth = np.full(parents.row_count, -1)
    frontier = np.flatnonzero(pending_parent_counts == 0)
    for level in range(MAX_DEPTH + 2):
        if not len(frontier):
            return depth
        depth[frontier] = level
        reached = children.take(frontier).indices
        np.subtract.at(pending_parent_counts, reached, 1)
        frontier = sort_unique(reached[pending_parent_counts[reached] == 0])
    raise InputError(
        f"The hierarchy is more than {MAX_DEPTH:,} levels deep, which is the limit. "
        "Check that its edges are subclass links and not a sequence."
    )


class _Rows(NamedTuple):
    """Sparse rows in any order. Row i is at `starts[i]:ends[i]` of `indices` and `data`."""

    starts: Array
    ends: Array
    indices: Array
    data: Array


class _ClosureBuilder:
    def __init__(self, parents: CsrMatrix) -> None:
        self._parents, self._size, count = parents, 0, parents.row_count
        starts, ends = np.zeros((2, count), dtype=np.int64)
        self._rows = _Rows(starts, ends, np.empty(0, dtype=np.int32), np.empty(0))
        self._distances = np.full(count, np.inf)

    def relax(self, vertices: Array) -> bool:
        """Recompute the rows of `vertices`, in order, from those of their parents. Return whether any changed."""
        initial_size, count = self._size, self._parents.row_count
        while len(vertices):
            if self._size + count > len(self._rows.indices):  # The kernel needs capacity for a full row.
                capacity = min(max(2 * self._size, 16 * count), _get_pair_limit(count)) + count
                indices, data = np.empty(capacity, dtype=np.int32), np.empty(capacity)
                indices[: self._size], data[: self._size] = (array[: self._size] for array in self._rows[2:])
                self._rows = self._rows._replace(indices=indices, data=data)
            # A deep graph has long rows, which the growing capacity reflects.
            steps = len(self._parents.indices) * (len(self._rows.indices) // count) * len(vertices) // count
            done, self._size = _relax_rows(
                vertices, self._parents, self._rows, self._size, self._distances, steps=steps
            )
            check_closure_size(self._size, count)
            vertices = vertices[done:]
        return self._size > initial_size

    def to_matrix(self) -> CsrMatrix:
        indptr = compute_indptr(self._rows.ends - self._rows.starts)
        matrix = CsrMatrix(indptr, np.empty(indptr[-1], dtype=np.int32), np.empty(indptr[-1]))
        _copy_rows(self._rows, matrix, steps=indptr[-1])
        return matrix


@kernel
def _relax_rows(vertices: Array, parents: CsrMatrix, rows: _Rows, size: int, distances: Array) -> tuple[int, int]:
    """Append changed rows until `rows` is full. Return the number of vertices done, and the new size."""
    for position in range(len(vertices)):
        if size + len(distances) > len(rows.indices):
            return position, size
        vertex, end = vertices[position], size + 1
        rows.indices[size], distances[vertex] = vertex, 0.0
        for edge in range(parents.indptr[vertex], parents.indptr[vertex + 1]):
            parent, cost = parents.indices[edge], parents.data[edge]
            for i in range(rows.starts[parent], rows.ends[parent]):
                ancestor = rows.indices[i]
                if distances[ancestor] == math.inf:
                    rows.indices[end] = ancestor
                    end += 1
                distances[ancestor] = min(distances[ancestor], rows.data[i] + cost)
        sort_range(rows.indices, size, end)
        is_changed = end - size != rows.ends[vertex] - rows.starts[vertex]
        for i in range(size, end):
            rows.data[i], distances[rows.indices[i]] = distances[rows.indices[i]], math.inf
            is_changed = is_changed or rows.data[i] != rows.data[rows.starts[vertex] + i - size]
        if is_changed:
            rows.starts[vertex], rows.ends[vertex], size = size, end, end
    return len(vertices), size


@kernel
def _copy_rows(rows: _Rows, matrix: CsrMatrix) -> None:
    for row in range(len(rows.starts)):
        shift = matrix.indptr[row] - rows.starts[row]
        for i in range(rows.starts[row], rows.ends[row]):
            matrix.indices[i + shift], matrix.data[i + shift] = rows.indices[i], rows.data[i]
