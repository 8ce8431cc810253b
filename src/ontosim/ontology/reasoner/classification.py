"""Classification: infer the is_a edges that a file entails but does not assert."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from ontosim._core.arrays import (
    Array,
    CsrMatrix,
    compute_indptr,
    decode_pairs,
    encode_pairs,
    find_run_starts,
    is_in_sorted,
)
from ontosim.errors import emit_warning
from ontosim.ontology.axioms import Axiom, Expression
from ontosim.ontology.document import Document
from ontosim.ontology.graph import collapse_cycles
from ontosim.ontology.reasoner.rules import Rules, StepLimitError
from ontosim.ontology.reasoner.saturation import join_rows, saturate


def classify_concepts(
    document: Document, definitions: Sequence[Axiom], concepts: Sequence[str], asserted: Array
) -> tuple[Array, list[str]]:
    """Return the edges to add to `asserted`, and the names of the definitions that may entail more."""
    # Runs first because it rejects a hierarchy that is too deep.
    components, _ = collapse_cycles(CsrMatrix.from_pairs(asserted[0], asserted[1], len(concepts)))
    try:
        rules = Rules(document, concepts)
        ancestors = _compute_ancestors(rules, len(concepts))
        representatives = _find_representatives(ancestors)
        edges = sorted(
            [
                *_make_equivalence_edges(representatives, components),
                *_iter_missing_edges(ancestors, representatives, asserted, rules),
            ]
        )
        unclassified = [definition for definition in definitions if not _is_el_definition(definition)]
    except StepLimitError:
        emit_warning(
            "Classifying the definitions would take too long, so the taxonomy has only the asserted edges. "
            "Classify the file with an OWL reasoner first."
        )
        edges, unclassified = [], list(definitions)
    return np.array(edges, dtype=asserted.dtype).reshape(-1, 2).T, sorted(map(_get_defined_name, unclassified))


def _compute_ancestors(rules: Rules, concept_count: int) -> CsrMatrix:
    """Return each concept's subsumers. An unsatisfiable class is subsumed by everything, so it gets none."""
    concepts, expressions = saturate(rules, concept_count)
    is_satisfiable = np.ones(concept_count, dtype=bool)
    is_satisfiable[concepts[expressions == rules.nothing]] = False
    is_retained = (expressions < concept_count) & is_satisfiable[concepts]
    return CsrMatrix(
        compute_indptr(np.bincount(concepts[is_retained], minlength=concept_count)), expressions[is_retained]
    )


def _find_representatives(ancestors: CsrMatrix) -> Array:
    """Return each concept's lowest-indexed equivalent: an ancestor with the same number of ancestors."""
    sizes, row_indices, representatives = (ancestors.row_lengths, ancestors.row_indices, np.arange(ancestors.row_count))
    is_equivalent = sizes[row_indices] == sizes[ancestors.indices]
    np.minimum.at(representatives, row_indices[is_equivalent], ancestors.indices[is_equivalent])
    return representatives


def _make_equivalence_edges(representatives: Array, components: Array) -> Iterator[tuple[int, int]]:
    """Connect equivalent concepts in a cycle, unless an asserted cycle already does."""
    groups = defaultdict(set)
    for concept in np.flatnonzero(representatives != np.arange(len(representatives))):
        groups[representatives[concept]].update(components[[concept, representatives[concept]]].tolist())
    for members in groups.values():
        if len(cycle := sorted(members)) > 1:
            yield from zip(cycle, [*cycle[1:], cycle[0]], strict=True)


def _iter_missing_edges(
    ancestors: CsrMatrix, representatives: Array, asserted: Array, rules: Rules
) -> Iterator[tuple[int, int]]:
    """Add one direct parent per representative and iteration until all its ancestors are reachable."""
    sizes, row_indices = ancestors.row_lengths, ancestors.row_indices
    is_representative = representatives == np.arange(len(representatives))
    unreached = encode_pairs(row_indices, ancestors.indices)[
        is_representative[row_indices] & is_representative[ancestors.indices] & (row_indices != ancestors.indices)
    ]
    children, parents = representatives[asserted[:, representatives[asserted[0]] != representatives[asserted[1]]]]
    while True:
        reached = np.sort(encode_pairs(*join_rows(rules, children, parents, ancestors)))
        unreached = unreached[~is_in_sorted(unreached, reached)]
        if not len(unreached):
            return
        rules.consume_budget(len(unreached))
        children, parents = decode_pairs(unreached)
        # A class has more ancestors than its superclasses, so the ancestor with the most is a direct parent.
        most_specific = np.lexsort((-sizes[parents], children))[find_run_starts(children)]
        children, parents = children[most_specific], parents[most_specific]
        yield from zip(children.tolist(), parents.tolist(), strict=True)


def _get_defined_name(definition: Axiom) -> str:
    return min((member for member in definition[1:] if isinstance(member, str)), default="an unnamed class")


def _is_el_definition(definition: Axiom) -> bool:
    conditions = definition[1:2] if definition[0] == "SubClassOf" else definition[1:]
    return all(map(_is_existential, conditions))


def _is_existential(expression: Expression) -> bool:
    match expression:
        case str() | ("ObjectSomeValuesFrom", str(), str()) | ("ObjectHasValue" | "DataHasValue", str(), _):
            return True
        case ("ObjectIntersectionOf", *members):
            return all(map(_is_existential, members))
        case ("ObjectSomeValuesFrom", str(), *filler) | ("ObjectMinCardinality", 1, str(), *filler):
            return all(map(_is_existential, filler))
    return False
