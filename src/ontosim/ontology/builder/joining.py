"""Addition of is_a edges to a built ontology."""

import json

import numpy as np

from ontosim._core.arrays import Array, Arrays, CsrMatrix, sort_unique
from ontosim.errors import emit_warning
from ontosim.ontology.graph import collapse_cycles
from ontosim.ontology.model import Concept, Ontology
from ontosim.ontology.taxonomy import build_taxonomy_arrays


def add_subclass_edges(arrays: Arrays, edges: Array, source: str) -> Arrays:
    """Return `arrays` with the (child, parent) columns `edges` added. Aspects that they connect become one."""
    before = Ontology(arrays)
    aspect_names, aspect = _merge_aspects(before, edges)
    header = json.dumps(before.header | {"aspects": aspect_names}).encode()
    is_a = np.hstack([arrays["is_a"], edges]).astype(np.int32)
    arrays = arrays | {"is_a": is_a, "aspect": aspect, "header": np.frombuffer(header, dtype=np.uint8)}
    arrays |= build_taxonomy_arrays(*Ontology(arrays).edges(before.relations), aspect)
    _warn_about_collapsed_edges(before, arrays["node"], source)
    return arrays


def _merge_aspects(ontology: Ontology, edges: Array) -> tuple[list[str], Array]:
    aspect = ontology.taxonomy.aspect
    first, second = aspect[edges]
    links = CsrMatrix.from_pairs(np.append(first, second), np.append(second, first), int(aspect.max()) + 1)
    groups, merged = np.unique(collapse_cycles(links)[0], return_inverse=True)
    if len(groups) == 1:
        return [], merged[aspect]
    return ["+".join(np.array(ontology.aspects)[merged == group]) for group in range(len(groups))], merged[aspect]


def _warn_about_collapsed_edges(before: Ontology, component_index: Array, source: str) -> None:
    """Mappings that contradict a hierarchy put a parent and its child on one cycle."""
    edges = before.taxonomy.component_parents
    is_collapsed = component_index[edges.row_indices] == component_index[edges.indices]
    if len(children := edges.row_indices[is_collapsed]):
        child, parent = Concept(before, children[0]), Concept(before, edges.indices[is_collapsed][0])
        emit_warning(
            f"The mappings in {source} make {len(sort_unique(children)):,} concepts equivalent to their own parents, "
            f"such as {child} and {parent}, so those pairs score 1. Check the exact matches around them."
        )
