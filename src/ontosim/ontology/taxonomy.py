"""The hierarchy under the selected relations: components, depths and ancestors.

Equivalent concepts and cycles collapse to one component, which has the index of its first member. An aspect
with several roots gets a virtual root, whose index follows the concept indices.
"""

from collections.abc import Mapping
from functools import cached_property

import numpy as np

from ontosim._core.arrays import Array, Arrays, CsrMatrix
from ontosim.ontology.graph import check_closure_size, collapse_cycles, compute_shortest_paths, contract_edges


class Taxonomy:
    def __init__(self, arrays: Mapping[str, Array]) -> None:
        self.aspect: Array = arrays["aspect"]
        self.component_index: Array = arrays["node"]
        self.depth: Array = arrays["depth"]
        """The longest path from the root, for concepts and then virtual roots."""
        self.parents = CsrMatrix.unpack(arrays, "parents")
        """The asserted direct parents of each concept."""
        self._ancestor_distances = CsrMatrix.unpack(arrays, "routes")

    def __len__(self) -> int:
        return len(self.component_index)

    @cached_property
    def ancestor_distances(self) -> CsrMatrix:
        """The ancestor components of each concept, including itself and virtual roots, with shortest distances."""
        return self._ancestor_distances.with_data(self._ancestor_distances.data)

    @property
    def rooted_ancestors(self) -> CsrMatrix:
        """The entries of `ancestor_distances`, without its copy of the values."""
        return CsrMatrix(self._ancestor_distances.indptr, self._ancestor_distances.indices)

    @cached_property
    def ancestors(self) -> CsrMatrix:
        """The ancestor components of each concept, including itself."""
        rows = self.rooted_ancestors
        return rows.filter_entries(rows.indices < len(self)) if len(self.depth) > len(self) else rows

    @cached_property
    def descendant_counts(self) -> Array:
        """The number of descendants of each concept, including itself."""
        return self.count_components(self.ancestors)

    @cached_property
    def children(self) -> CsrMatrix:
        return self.parents.transpose(len(self))

    @cached_property
    def members(self) -> CsrMatrix:
        """The concepts of each component."""
        return CsrMatrix.from_pairs(self.component_index, np.arange(len(self)), len(self))

    @cached_property
    def component_parents(self) -> CsrMatrix:
        """The edges between components, in the row of each component's first member."""
        return contract_edges(self.component_index, self.parents)

    @property
    def roots(self) -> Array:
        """The concepts whose component has no parent."""
        return np.flatnonzero(self.component_parents.row_lengths[self.component_index] == 0)

    def count_components(self, rows: CsrMatrix) -> Array:
        """Return, for each concept, the number of `rows` that contain its component."""
        return np.bincount(rows.indices, minlength=len(self))[self.component_index]

    def get_descendants(self, concept: int) -> Array:
        """Return the descendants of `concept`, including itself."""
        positions = np.flatnonzero(self.ancestors.indices == self.component_index[concept])
        return np.searchsorted(self.ancestors.indptr, positions, side="right") - 1

    def compute_aspect_maxima(self, values: Array) -> Array:
        """Return, for each concept, the maximum of `values` in its aspect."""
        maxima = np.zeros(self.aspect.max() + 1)
        np.maximum.at(maxima, self.aspect, values[: len(self)].astype(np.float64))
        result: Array = maxima[self.aspect]
        return result


def build_taxonomy_arrays(children: Array, parents: Array, aspect: Array) -> Arrays:
    concept_count = len(aspect)
    is_retained = (aspect[children] == aspect[parents]) & (children != parents)
    asserted = CsrMatrix.from_pairs(children[is_retained], parents[is_retained], concept_count)
    component_index, depth = collapse_cycles(asserted)
    edges = contract_edges(component_index, asserted)

    roots = np.flatnonzero((depth == 0) & (component_index == np.arange(concept_count)))
    needs_root = np.bincount(aspect[roots]) > 1
    roots = roots[needs_root[aspect[roots]]]
    virtual_root = concept_count + np.cumsum(needs_root) - 1
    depth = np.concatenate([depth + needs_root[aspect], np.zeros(needs_root.sum(), dtype=np.int64)])
    sources = np.concatenate([edges.row_indices, roots])
    targets = np.concatenate([edges.indices, virtual_root[aspect[roots]]])
    rooted = CsrMatrix.from_pairs(sources, targets, len(depth))

    distances = compute_shortest_paths(rooted.with_data(np.ones(len(sources))), depth)
    distances = distances._replace(data=distances.data.astype(np.uint16))
    if not np.array_equal(component_index, np.arange(distances.row_count)):
        check_closure_size(int(distances.row_lengths[component_index].sum()), concept_count)
        distances = distances.take(component_index)
    arrays = {"aspect": aspect, "node": component_index, "depth": depth}
    return arrays | asserted.pack("parents") | distances.pack("routes")
