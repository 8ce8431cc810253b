"""Statements derived by inheritance and from property characteristics (theorems 2.2, 3.2, 4.1 and 5)."""

from collections import defaultdict

import numpy as np

from ontosim._core.arrays import Array, CsrMatrix, decode_pairs, encode_pairs, is_in, sort_unique
from ontosim._core.key_set import KeySet
from ontosim.errors import TooLargeError
from ontosim.measures.pseudo_concepts.properties import Properties
from ontosim.measures.pseudo_concepts.statements import Statements
from ontosim.measures.pseudo_concepts.symbols import EXACTLY_ONE, NOT, SOME, UNRESTRICTED, Symbols
from ontosim.ontology.model import Ontology

# Each statement takes about 160 bytes until the vectors are built.
MAX_TRANSITIVE_STATEMENTS = 20_000_000


def derive_statements(asserted: Statements, ontology: Ontology, symbols: Symbols, properties: Properties) -> Statements:
    """Return the asserted and derived statements, deduplicated and sorted by concept."""
    if not len(asserted.concepts):
        return asserted
    rules = _Rules(ontology, symbols, properties)
    inherited = rules.inherit_statements(asserted.concatenate(rules.derive_reversed(asserted)))
    statements = rules.drop_redundant_unrestricted(inherited)
    if not (properties.transitive or properties.functional or properties.datatype):
        return statements
    statements = rules.apply_functional(rules.expand_transitive(statements))
    return rules.merge_datatype_restrictions(statements).propagate(len(ontology))


class _Rules:
    def __init__(self, ontology: Ontology, symbols: Symbols, properties: Properties) -> None:
        self._ontology = ontology
        self._symbols = symbols
        self._properties = properties
        self._targets = symbols.expand_targets()

    def derive_reversed(self, asserted: Statements) -> Statements:
        """Theorems 5.4 and 5.5."""
        symbols, properties = self._symbols, self._properties

        def get_symmetric_head(head: int) -> int:
            relation, restriction = symbols.split_head(head)
            return head if restriction == SOME else relation

        def get_inverse_head(head: int) -> int:
            return symbols.intern_head(properties.inverse[symbols.split_head(head)[0]], EXACTLY_ONE)

        invertible = {
            relation
            for relation in properties.inverse_functional.intersection(properties.inverse)
            if properties.inverse[relation] not in properties.excluded
        }
        parts = []
        for relations, get_head in ((properties.symmetric, get_symmetric_head), (invertible, get_inverse_head)):
            selected = asserted.select(self._is_positive_use(asserted, relations))
            targets = self._targets.take(selected.fillers)
            selected = selected.select(targets.row_indices)
            parts.append(Statements(targets.indices, selected.map_heads(get_head), selected.concepts))
        return Statements.concatenate(*parts)

    def inherit_statements(self, asserted: Statements) -> Statements:
        taxonomy = self._ontology.subclass_taxonomy
        by_component = asserted._replace(concepts=taxonomy.component_index[asserted.concepts])
        return by_component.propagate(len(self._ontology), taxonomy.ancestors)

    def drop_redundant_unrestricted(self, statements: Statements) -> Statements:
        relations = self._get_relations(statements)
        is_unrestricted = relations == statements.heads
        if not is_unrestricted.any():
            return statements
        keys = encode_pairs(statements.concepts, relations)
        mask = ~is_unrestricted
        mask[is_unrestricted] = ~is_in(keys[is_unrestricted], keys[~is_unrestricted])
        return statements.select(mask)

    def expand_transitive(self, statements: Statements) -> Statements:
        """Theorem 5.3. A derived statement reuses the concept's head for that property, restricted or not."""
        n = len(self._ontology)
        is_transitive = statements.map_heads(
            lambda head: self._symbols.split_head(head)[1] in (UNRESTRICTED, SOME), bool
        )
        is_transitive &= self._is_positive_use(statements, self._properties.transitive)
        candidates = statements.select(is_transitive)
        relations = self._get_relations(candidates)
        parts = []
        for relation in sort_unique(relations).tolist():
            selected = candidates.select(relations == relation)
            heads = np.zeros(n, dtype=np.int64)
            heads[selected.concepts] = selected.heads
            edges = CsrMatrix.from_pairs(selected.concepts, selected.fillers, n)
            concepts, fillers = decode_pairs(self._compute_closure(edges, relation))
            parts.append(Statements(concepts, heads[concepts], fillers))
        return statements.select(~is_transitive).concatenate(*parts)

    def apply_functional(self, statements: Statements) -> Statements:
        """Theorems 5.1 and 5.2."""
        symbols = self._symbols
        is_functional = self._is_positive_use(statements, self._properties.functional)
        selected = statements.select(is_functional)
        heads = selected.map_heads(lambda head: symbols.intern_head(symbols.split_head(head)[0], EXACTLY_ONE))
        is_replaced = is_functional & (self._get_relations(statements) == statements.heads)
        return statements.select(~is_replaced).concatenate(selected._replace(heads=heads))

    def merge_datatype_restrictions(self, statements: Statements) -> Statements:
        """Theorem 4.1."""
        symbols = self._symbols
        is_merged = statements.map_heads(lambda head: symbols.split_head(head)[0] in self._properties.datatype, bool)
        is_merged &= self._get_relations(statements) != statements.heads
        restrictions = defaultdict(set)
        for concept, head in zip(*(column[is_merged].tolist() for column in statements[:2]), strict=True):
            relation, restriction = symbols.split_head(head)
            restrictions[concept, relation].add(restriction)
        rows = [
            (concept, symbols.intern_head(relation, " ".join(sorted(words))), symbols.empty_phrase)
            for (concept, relation), words in restrictions.items()
        ]
        return statements.select(~is_merged).concatenate(Statements(*np.array(rows, dtype=np.int64).reshape(-1, 3).T))

    def _get_relations(self, statements: Statements) -> Array:
        return statements.map_heads(lambda head: self._symbols.split_head(head)[0])

    def _is_positive_use(self, statements: Statements, relations: set[int]) -> Array:
        def is_positive(head: int) -> bool:
            relation, restriction = self._symbols.split_head(head)
            return relation in relations and not restriction.startswith(NOT)

        return statements.map_heads(is_positive, bool)

    def _compute_closure(self, edges: CsrMatrix, relation: int) -> Array:
        """Return the encoded (concept, reachable filler) pairs, by semi-naive evaluation."""
        successors = self._targets.compose_rows(edges)
        fanout = successors.row_lengths
        visited = KeySet()
        frontier = visited.add(encode_pairs(edges.row_indices, edges.indices))
        while len(frontier):
            concepts, fillers = decode_pairs(frontier)
            if len(visited) + fanout[fillers].sum() > MAX_TRANSITIVE_STATEMENTS:
                name = self._symbols.get_text(relation)
                raise TooLargeError(
                    f"The closure of the transitive relation {name!r} exceeds the limit of "
                    f"{MAX_TRANSITIVE_STATEMENTS:,} statements. Exclude that relation."
                )
            reached = successors.take(fillers)
            frontier = visited.add(encode_pairs(concepts[reached.row_indices], reached.indices))
        return visited.to_sorted_array()
