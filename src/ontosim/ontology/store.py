"""The contents of an ontology by entity index: views over the dictionary of arrays that the cache stores."""

import json
from bisect import bisect_left
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from ontosim._core import cache
from ontosim._core.arrays import Array, Arrays, CsrMatrix, find_string_offsets, unpack_strings
from ontosim.ontology.axioms import Axiom
from ontosim.ontology.document import SYNONYM_SCOPES, Kind
from ontosim.ontology.identifiers import expand_curie
from ontosim.ontology.taxonomy import Taxonomy

# One binary search takes about as long as inserting this many ids into a dictionary.
_CONCEPTS_PER_SEARCH = 16


class TextField:
    """The values of one field, such as xrefs, each with the index of its entity."""

    def __init__(self, entity_indices: Array, texts: list[str], entity_count: int) -> None:
        self.entity_indices = entity_indices
        self.texts = texts
        self._entity_count = entity_count

    @cached_property
    def _positions(self) -> CsrMatrix:
        return CsrMatrix.from_pairs(self.entity_indices, np.arange(len(self.entity_indices)), self._entity_count)

    def get_texts(self, entity_index: int) -> tuple[str, ...]:
        return tuple(sorted({self.texts[position] for position in self._positions.get_row(entity_index)}))


class EntityStore:
    """Every entity has an integer index. The live concepts come first, sorted by id, followed by properties,
    individuals, obsolete terms and undeclared names.
    """

    def __init__(self, arrays: Arrays, source: str = "", cache_key: str | None = None) -> None:
        self._cache_key = cache_key
        self._derived_arrays: dict[str, Arrays] = {}
        self._arrays = arrays
        self._facts: dict[str, TextField] = {}
        self._search_count = 0
        self.source = source
        self.header: dict[str, Any] = self._decode_json("header")
        self.version: str = self.header["version"]
        self.relations: tuple[str, ...] = tuple(self.header["relations"])
        self.aspects: tuple[str, ...] = tuple(self.header["aspects"])
        self.kinds: Array = arrays["kinds"]
        self.links: Array = arrays["links"]
        """Four rows: subject, relation, target and the kind of `Link`."""

    def __len__(self) -> int:
        return len(self._arrays["aspect"])

    @property
    def uses_cache(self) -> bool:
        """Whether derived arrays may be cached on disk."""
        return self._cache_key is not None

    @property
    def title(self) -> str:
        """The source, with the version if one is declared."""
        return f"{self.source} ({self.version})" if self.version else self.source

    @cached_property
    def names(self) -> list[str]:
        """The id of each entity, by index."""
        return unpack_strings(self._arrays["names"])

    @cached_property
    def labels(self) -> list[str]:
        """The label of each entity, by index."""
        return unpack_strings(self._arrays["labels"])

    @cached_property
    def iris(self) -> list[str]:
        """The IRI of each entity, by index."""
        return list(map(self.iri, range(len(self.kinds))))

    @cached_property
    def definitions(self) -> list[str]:
        """The definition of each entity, by index; empty if it has none."""
        return unpack_strings(self._arrays["definitions"])

    @cached_property
    def numbers(self) -> dict[str, int]:
        """The index of each live concept, by id."""
        return dict(zip(self.names[: len(self)], range(len(self)), strict=True))

    @cached_property
    def axioms(self) -> tuple[Axiom, ...]:
        """The logical axioms other than subclass edges and links, with ids instead of IRIs."""
        return _to_tuples(self._decode_json("axioms"))  # type: ignore[no-any-return]

    @cached_property
    def taxonomy(self) -> Taxonomy:
        """The hierarchy under the selected relations, as arrays."""
        return Taxonomy(self._arrays)

    def get_label(self, index: int) -> str:
        """Return `labels[index]` without decoding every label."""
        return str(
            self._arrays["labels"].data[self._label_offsets[index] : self._label_offsets[index + 1] - 1], "utf-8"
        )

    def find_index(self, concept_id: str) -> int | None:
        """Return `numbers.get(concept_id)`. The first calls use binary search, since `numbers` is slow to build."""
        self._search_count += 1
        if self._search_count * _CONCEPTS_PER_SEARCH <= len(self):
            index = bisect_left(self.names, concept_id, hi=len(self) - 1)
            if self.names[index] == concept_id:
                return index
        return self.numbers.get(concept_id)  # Replacing invalid characters may have changed the order of the ids.

    def facts(self, field: str) -> TextField:
        """Return all values of a text field, such as `synonym`, `xref` or `subset`."""
        if field not in self._facts:
            texts = unpack_strings(self._arrays[f"{field}.texts"])
            self._facts[field] = TextField(self._arrays[f"{field}.owners"], texts, len(self.kinds))
        return self._facts[field]

    def get_packed_texts(self, field: str) -> tuple[Array, Array]:
        """Return the entity indices and the `pack_strings` array of a text field or of "definitions", undecoded."""
        if field == "definitions":
            return np.arange(len(self.kinds)), self._arrays[field]
        return self._arrays[f"{field}.owners"], self._arrays[f"{field}.texts"]

    def synonym_details(self) -> tuple[Array, Array]:
        """Return the scope and the language tag of each text in `facts("synonym")`."""
        scopes = np.array(SYNONYM_SCOPES)[self._arrays["synonym.run_scopes"]]
        languages = np.array(unpack_strings(self._arrays["synonym.run_languages"]), dtype=str)
        lengths = self._arrays["synonym.run_lengths"]
        return np.repeat(scopes, lengths), np.repeat(languages, lengths)

    def iri(self, number: int) -> str:
        """Return the IRI of the entity with index `number`."""
        name = self.names[number]
        return self._explicit_iris.get(name) or expand_curie(name, self.header["idspaces"], self.header["name"])

    def of_kind(self, kind: Kind) -> Array:
        """Return the indices of the entities of one kind, such as object properties."""
        return np.flatnonzero(self.kinds & kind.value)

    def prepared(self, key: str, compute: Callable[[], Arrays]) -> Arrays:
        """Return the derived arrays identified by `key`, calling `compute` on a cache miss."""
        if key not in self._derived_arrays:
            arrays = cache.get_or_compute(f"{self._cache_key} {key}", compute) if self.uses_cache else compute()
            self._derived_arrays[key] = arrays
        return self._derived_arrays[key]

    @cached_property
    def _label_offsets(self) -> Array:
        return find_string_offsets(self._arrays["labels"])

    @cached_property
    def _explicit_iris(self) -> dict[str, str]:
        return self._decode_json("iris")  # type: ignore[no-any-return]

    def _decode_json(self, name: str) -> Any:
        return json.loads(self._arrays[name].tobytes())


def _to_tuples(value: Any) -> Any:
    return tuple(map(_to_tuples, value)) if isinstance(value, list) else value
