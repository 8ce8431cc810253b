"""The indexes of a catalog. Those that only example requests need are built on first use."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ontosim._core.arrays import Arrays, compute_indptr
from ontosim._core.cache import compute_hash, get_or_compute
from ontosim._core.files import PathLike
from ontosim.discovery.embeddings import EntryEncoder
from ontosim.discovery.entries import OperationEntry, list_entries
from ontosim.discovery.resolver import ConceptResolver, Ontologies
from ontosim.discovery.store import CatalogStore
from ontosim.discovery.text_index import TextIndex, build_text_arrays
from ontosim.discovery.weights import DiscoveryWeights
from ontosim.ontology.services import Service

if TYPE_CHECKING:
    from ontosim.discovery.assignment import ColumnSets
    from ontosim.discovery.parameters import ParameterIndex


class IndexOptions(NamedTuple):
    """The arguments of `ServiceCatalogue` that are unchanged by `add` and `remove`."""

    ontologies: Ontologies
    requests: Sequence[Service]
    encoder: EntryEncoder | None
    measure: PathLike | None
    cache: bool
    weights: DiscoveryWeights = DiscoveryWeights()


class CatalogIndex:
    """Entries are in the order of `CatalogSummary`: by service id, then by operation id."""

    def __init__(self, store: CatalogStore, options: IndexOptions) -> None:
        summary, self._store, self.weights = store.summary, store, options.weights
        self.operation_ids = np.array(summary.operation_ids, object)
        self.service_ids = np.array(summary.service_ids, object).repeat(summary.operation_counts)
        self.service_indptr = compute_indptr(np.array(summary.operation_counts, np.int64))
        needs_records = summary.has_concepts or any(request.operations for request in options.requests)
        services = [*store.services, *options.requests] if needs_records else []
        self.resolver = ConceptResolver(services, summary.header, options.ontologies, options.measure, options.cache)

        def build_arrays() -> Arrays:
            from ontosim.formats.ontologies.loading import disable_garbage_collection

            with disable_garbage_collection():
                return build_text_arrays(self.entries, self.resolver, self.weights)

        key = store.key and compute_hash("text index", store.key, self.resolver.names, self.weights)
        arrays = get_or_compute(key, build_arrays) if key else build_arrays()
        embeddings = options.encoder.index_entries(self.entries, self.weights) if options.encoder else None
        self.texts = TextIndex(arrays, len(self.operation_ids), self.resolver, embeddings, self.weights)

    @cached_property
    def entries(self) -> list[OperationEntry]:
        services = sorted(self._store.services, key=lambda service: service.id)
        return [entry for service in services for entry in sorted(list_entries(service), key=lambda e: e.operation.id)]

    @cached_property
    def parameters(self) -> ParameterIndex:
        from ontosim.discovery.parameters import ParameterIndex

        return ParameterIndex(self.entries, self.resolver, self.texts.tokenizer, self.weights)

    @cached_property
    def service_sets(self) -> ColumnSets:
        from ontosim.discovery.assignment import ColumnSets

        return ColumnSets([range(*pair) for pair in pairwise(self.service_indptr)])

    def describe_method(self) -> str:
        concepts, measure, embeddings = self.resolver.concepts, self.resolver.measure, self.texts.embeddings
        parts = ["TF-IDF of names and descriptions" + (f", with {embeddings.encoder.model}" if embeddings else "")]
        parts.append("for examples, the best assignment of inputs and of outputs")
        if concepts is not None:
            default_method = f"weighted shared ancestors in {concepts.ontology.source}"
            parts.append(f"concepts by {measure.method if measure else default_method}")
        return "; ".join(parts)
