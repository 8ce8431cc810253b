"""The symbol table of pseudo-concept components.

The ontology's names keep their indices. They are followed by keywords such as `unionOf`, (property,
restriction) tuples, and phrases, which are sequences of other symbols.
"""

from collections.abc import Hashable, Sequence
from enum import IntEnum
from functools import cached_property
from itertools import chain

import numpy as np

from ontosim._core.arrays import Arrays, CsrMatrix, compute_indptr, pack_strings
from ontosim.ontology.document import Kind
from ontosim.ontology.identifiers import PART_OF, PART_OF_ID, get_local_name
from ontosim.ontology.model import Ontology

UNRESTRICTED = ""
SOME = "someValuesFrom"
EXACTLY_ONE = "cardinality 1"
NOT = "not "


class SymbolKind(IntEnum):
    CONCEPT = 0
    INDIVIDUAL = 1
    PROPERTY = 2
    RESTRICTED_PROPERTY = 3
    OPERATOR = 4
    COMPLEMENT = 5
    PART = 6  # A restriction or a phrase, which is never a component by itself.


class Symbols:
    def __init__(self, ontology: Ontology) -> None:
        self._ontology = ontology
        self._name_count = len(ontology.kinds)
        self._added: dict[Hashable, int] = {}
        self._texts: list[str] = []
        self._kinds: dict[int, SymbolKind] = {}
        self._tuples: dict[int, tuple[int, str]] = {}
        self._phrases: dict[int, Sequence[int]] = {}
        self._targets: dict[int, Sequence[int]] = {}
        self._complements: dict[int, int] = {}
        self.empty_phrase = self.intern_phrase((), ())

    def __len__(self) -> int:
        return self._name_count + len(self._texts)

    @cached_property
    def _indices_by_name(self) -> dict[str, int]:
        return dict(zip(self._ontology.names, range(self._name_count), strict=True))

    def intern_name(self, name: str, symbol_kind: SymbolKind = SymbolKind.CONCEPT) -> int:
        """Return the symbol of `name`. A name that occurs only in axioms gets a new one."""
        symbol = self._indices_by_name.get(name)
        if symbol is None:
            return self._intern(name, get_local_name(name), symbol_kind)
        if symbol_kind != SymbolKind.CONCEPT and symbol >= len(self._ontology):
            self._kinds[symbol] = symbol_kind
        return symbol

    def intern_word(self, text: str, symbol_kind: SymbolKind) -> int:
        return self._intern(("word", text), text, symbol_kind)

    def intern_modified(self, modifier: str, symbol: int, symbol_kind: SymbolKind) -> int:
        return self._intern((modifier, symbol), f"{modifier} {self.get_text(symbol)}", symbol_kind)

    def intern_complement(self, symbol: int) -> int:
        self._complements[symbol] = self.intern_modified("complementOf", symbol, SymbolKind.COMPLEMENT)
        return self._complements[symbol]

    def intern_head(self, relation: int, restriction: str) -> int:
        """Return the symbol of a statement's head: the property itself, or a (property, restriction) tuple."""
        if restriction == UNRESTRICTED:
            return relation
        self.intern_word(restriction, SymbolKind.PART)
        text = f"[{self.get_text(relation)}, {restriction}]"
        symbol = self._intern((relation, restriction), text, SymbolKind.RESTRICTED_PROPERTY)
        self._tuples[symbol] = relation, restriction
        return symbol

    def split_head(self, head: int) -> tuple[int, str]:
        return self._tuples.get(head, (head, UNRESTRICTED))

    def intern_phrase(self, components: Sequence[int], targets: Sequence[int]) -> int:
        """`targets` are the components outside any nested restriction."""
        if len(components) == 1:
            return components[0]
        symbol = self._intern(("phrase", tuple(components)), "", SymbolKind.PART)
        self._phrases[symbol] = components
        self._targets.setdefault(symbol, targets)
        return symbol

    def expand_components(self) -> CsrMatrix:
        """Return the sequence of components that each symbol expands to."""
        return self._expand_phrases(self._phrases)

    def expand_targets(self) -> CsrMatrix:
        """Return the non-obsolete concepts that each symbol refers to as a filler."""
        rows = self._expand_phrases(self._targets)
        return rows.filter_entries(rows.indices < len(self._ontology))

    def to_arrays(self) -> Arrays:
        roles = np.full(len(self), SymbolKind.CONCEPT, dtype=np.int8)
        for kind, symbol_kind in (
            (Kind.INDIVIDUAL, SymbolKind.INDIVIDUAL),
            (Kind.OBJECT_PROPERTY, SymbolKind.PROPERTY),
        ):
            roles[self._ontology.of_kind(kind)] = symbol_kind
        roles[self._ontology.links[1]] = SymbolKind.PROPERTY
        roles[: len(self._ontology)] = SymbolKind.CONCEPT
        roles[list(self._kinds)] = list(self._kinds.values())
        # A tuple's property and restriction. For any other symbol, both are the symbol itself.
        first, second = np.arange(len(self), dtype=np.int32), np.arange(len(self), dtype=np.int32)
        for symbol, (relation, restriction) in self._tuples.items():
            first[symbol], second[symbol] = relation, self.intern_word(restriction, SymbolKind.PART)
        opposites = np.array([*self._complements.items()], dtype=np.int64).reshape(-1, 2)
        texts = pack_strings(self._texts)
        return {"texts": texts, "roles": roles, "first": first, "second": second, "opposites": opposites}

    def get_text(self, symbol: int) -> str:
        added = symbol - self._name_count
        if added >= 0:
            return self._texts[added]
        label = self._ontology.labels[symbol]
        return PART_OF if label == PART_OF_ID else label

    def _intern(self, key: Hashable, text: str, symbol_kind: SymbolKind) -> int:
        if key not in self._added:
            self._added[key] = symbol = len(self)
            self._texts.append(text)
            self._kinds[symbol] = symbol_kind
        return self._added[key]

    def _expand_phrases(self, phrases: dict[int, Sequence[int]]) -> CsrMatrix:
        added = [phrases.get(symbol, (symbol,)) for symbol in range(self._name_count, len(self))]
        lengths = np.concatenate([np.ones(self._name_count, dtype=np.int64), list(map(len, added))])
        items = np.fromiter(chain.from_iterable(added), dtype=np.int32)
        return CsrMatrix(compute_indptr(lengths), np.concatenate([np.arange(self._name_count, dtype=np.int32), items]))
