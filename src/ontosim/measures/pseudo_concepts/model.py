"""The pseudo-concepts of an ontology, as vectors and as text."""

from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np

from ontosim._core.arrays import CsrMatrix, sort_unique, unpack_strings
from ontosim.errors import OptionError
from ontosim.measures.pseudo_concepts.conversion import convert_ontology
from ontosim.measures.pseudo_concepts.symbols import SymbolKind
from ontosim.measures.pseudo_concepts.turtle import serialize_turtle
from ontosim.ontology.document import Kind
from ontosim.ontology.model import Ontology
from ontosim.table import CategoricalColumn, Table


class PseudoConcepts:
    """Each concept as a bag of its name, properties, restrictions and related concepts.

    `exclude` names the relations to leave out. Concepts are given by their index.
    """

    def __init__(self, ontology: Ontology, exclude: Sequence[str] = ()) -> None:
        self.excluded = excluded = resolve_excluded_relations(ontology, exclude)
        self._ontology = ontology
        self._arrays = ontology.prepared(f"pseudo-concepts {excluded}", lambda: convert_ontology(ontology, excluded))
        self._counts = CsrMatrix.unpack(self._arrays, "counts")
        self.vectors = CsrMatrix.unpack(self._arrays, "vectors")
        """Unit-length rows. A row is empty if all of its components occur in every concept."""
        self.n_dimensions = int(self._arrays["n_dimensions"][0])

    @cached_property
    def related(self) -> CsrMatrix:
        """The non-obsolete concepts that each concept's statements mention outside a negation."""
        statements, size = CsrMatrix.unpack(self._arrays, "statements"), len(self._ontology)
        fillers = CsrMatrix(statements.indptr // 2, statements.indices[1::2])
        mentioned = fillers.compose_rows(CsrMatrix.unpack(self._arrays, "spelling"))
        return mentioned.filter_entries(mentioned.indices < size)

    def compute_contradictions(self) -> CsrMatrix:
        """Return the vectors with each entry for B moved to the dimension of `complementOf B`, and vice
        versa.
        """
        positive, negative = self._arrays["opposites"].T
        opposite = np.full(self.n_dimensions, -1)
        opposite[positive], opposite[negative] = negative, positive
        return self.vectors.filter_entries(opposite[self.vectors.indices] >= 0).reindex_columns(opposite)

    def components(self, index: int) -> list[str]:
        """The concept's names, then its statements in alphabetical order. A component can repeat."""
        taxonomy, expansions = self._ontology.subclass_taxonomy, CsrMatrix.unpack(self._arrays, "spelling")
        names = sorted(
            taxonomy.members.get_row(taxonomy.component_index[index]).tolist(), key=lambda name: name != index
        )
        statements = CsrMatrix.unpack(self._arrays, "statements").get_row(index).reshape(-1, 2)
        texts = sorted(self._format_symbols(expansions.take(statement).indices) for statement in statements)
        return self._format_symbols(names) + [text for statement in texts for text in statement]

    def compare(self, a: int, b: int) -> tuple[list[str], list[str], list[str]]:
        """Return the shared components, those only in `a` and those only in `b`, each by descending weight.

        A property that both have under different restrictions is shared as its unrestricted name.
        """
        first, weights = self._arrays["first"], self._arrays["weights"]
        counts_a, counts_b = self._counts.get_row_entries(a), self._counts.get_row_entries(b)
        shared = {symbol: min(counts_a[symbol], counts_b[symbol]) for symbol in counts_a.keys() & counts_b.keys()}
        heads_a, heads_b, covered = (set(first[list(symbols)].tolist()) for symbols in (counts_a, counts_b, shared))
        shared |= dict.fromkeys(heads_a & heads_b - covered, 0.5)

        def rank_symbols(counts: dict[int, float], omitted: Iterable[int] = ()) -> list[str]:
            symbols = counts.keys() - omitted
            return self._format_symbols(sorted(symbols, key=lambda s: (-counts[s] * weights[s], self._texts[s])))

        return rank_symbols(shared), rank_symbols(counts_a, shared), rank_symbols(counts_b, shared)

    def table(self) -> Table:
        """One row for each concept and distinct component. `weight` is its count times its idf."""
        counts, row_indices = self._counts, self._counts.row_indices
        return Table(
            {
                "concept_id": CategoricalColumn(self._ontology.names, row_indices),
                "concept_label": CategoricalColumn(self._ontology.labels, row_indices),
                "component": CategoricalColumn(self._texts, counts.indices),
                "kind": CategoricalColumn(
                    [role.name.lower() for role in SymbolKind], self._arrays["roles"][counts.indices]
                ),
                "count": counts.data,
                "weight": counts.data * self._arrays["weights"][counts.indices],
            }
        )

    def turtle(self) -> bytes:
        """The lightweight ontology: the is_a hierarchy, with each concept's components as annotations."""
        return serialize_turtle(self._ontology, lambda index: self._format_symbols(self._counts.get_row(index)))

    @cached_property
    def _texts(self) -> list[str]:
        return self._ontology.labels + unpack_strings(self._arrays["texts"])

    def _format_symbols(self, symbols: Iterable[int]) -> list[str]:
        return [self._texts[symbol] for symbol in symbols]


def resolve_excluded_relations(ontology: Ontology, names: Sequence[str]) -> list[int]:
    indices: set[int] = set()
    for name in [names] if isinstance(names, str) else names:
        if not (matches := ontology.relations_named(name)):
            declared = ontology.of_kind(Kind.OBJECT_PROPERTY | Kind.DATA_PROPERTY)
            known = sorted(map(ontology.relation_name, sort_unique(np.append(declared, ontology.links[1]))))
            hint = f"Choose among {', '.join(known[:30])}." if known else "This ontology has none."
            raise OptionError(f"There is no relation {name!r} to exclude. {hint}")
        indices.update(matches)
    return sorted(indices)
