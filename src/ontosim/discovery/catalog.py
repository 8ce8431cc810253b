"""`discover` and `ServiceCatalogue`, the reusable index of a catalog."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np

from ontosim._core.files import PathLike
from ontosim._core.validation import check_choice, check_fraction, check_positive_int, check_scalar_arguments
from ontosim.discovery.embeddings import EntryEncoder
from ontosim.discovery.hits import Hits, build_table, list_details, merge_hits
from ontosim.discovery.index import CatalogIndex, IndexOptions
from ontosim.discovery.requests import Requests, Texts, parse_requests
from ontosim.discovery.resolver import Ontologies, check_ontologies
from ontosim.discovery.store import CatalogInput, CatalogStore, load_store
from ontosim.discovery.text_search import search_texts
from ontosim.errors import InputError, OptionError, UnknownNameError, emit_warning, format_truncated_list
from ontosim.formats.overrides import ColumnOverrides, override_columns
from ontosim.ontology.services import Service
from ontosim.table import Table

DEFAULT_DUPLICATE_THRESHOLD = 0.7


class ServiceCatalogue:
    """An index of services that answers many requests.

    Args:
        catalogue: A file, a directory or a list of those; records from `read_catalogue`; or tool definitions or an
            OpenAPI document in memory, as dictionaries or Pydantic models. It may be empty, to be filled by `add`.
        ontologies: A directory, a file, a list of those or a loaded ontology. Files in or next to the catalog
            are found without it.
        requests: Example services to come, if they reference ontologies that the catalog does not.
        embeddings: True, or the name or directory of a sentence encoder.
        measure: The name of a measure for the concepts of parameters.
        cache: Whether to use the on-disk cache.
        columns: For a table of tools, the columns of the roles `name` and `text`.

    Raises:
        InputError: If `catalogue` contains no readable service.

    Examples:
        >>> ServiceCatalogue("example:services").discover("book an eye test", k=1)["service_id"]
        ['eye-test.owls']
    """

    @check_scalar_arguments
    def __init__(
        self,
        catalogue: CatalogInput = (),
        *,
        ontologies: Ontologies = None,
        requests: Requests = (),
        embeddings: bool | PathLike = False,
        measure: PathLike | None = None,
        cache: bool = True,
        columns: ColumnOverrides = None,
    ) -> None:
        encoder = EntryEncoder(embeddings, cache) if embeddings else None
        examples = [request for request in parse_requests(requests) if request.operations]
        self._options = IndexOptions(check_ontologies(ontologies), examples, encoder, measure, cache)
        with override_columns(columns):
            self._store = load_store(catalogue, cache)
        self._index = CatalogIndex(self._store, self._options)

    @cached_property
    def _index(self) -> CatalogIndex:
        """Rebuilt by the first request after `add` or `remove`, because a change alters every IDF."""
        return CatalogIndex(self._store, self._options)

    @property
    def services(self) -> tuple[Service, ...]:
        return self._store.services

    @property
    def source(self) -> str:
        return self._store.summary.header.source

    @property
    def broken(self) -> tuple[tuple[str, str], ...]:
        """Each file that could not be read, with the reason."""
        return self._store.summary.header.broken

    @property
    def method(self) -> str:
        """A line that states how requests are scored."""
        return self._index.describe_method()

    def __len__(self) -> int:
        """The number of operations."""
        return len(self._store.summary.operation_ids)

    def __repr__(self) -> str:
        counts = f"{len(self._store.summary.service_ids):,} services, {len(self):,} operations"
        return f"<ServiceCatalogue {self.source or 'in memory'}: {counts}>"

    def add(self, tools: CatalogInput, *, service_id: str | None = None) -> None:
        """Add operations, replacing those with the same service id and operation id.

        Args:
            tools: Anything that the constructor takes as `catalogue`.
            service_id: The service that gets the operations. The default is their file or server name, or `tools`.

        Examples:
            >>> catalogue = ServiceCatalogue()
            >>> catalogue.add([{"name": "send_mail", "description": "Send an email"}], service_id="mail")
            >>> catalogue.discover(text="email my landlord")["operation_id"]
            ['send_mail']
        """
        services = {service.id: service for service in self.services}
        for added in load_store(tools, self._options.cache).services:
            identifier = added.id if service_id is None else str(service_id)
            service = services.get(identifier, added)
            operations = {operation.id: operation for operation in (*service.operations, *added.operations)}
            name = service.name or ("" if service_id is None else identifier)
            services[identifier] = service._replace(id=identifier, name=name, operations=tuple(operations.values()))
        self._set_services(services.values())

    def remove(self, ids: str | Iterable[str], *, service_id: str | None = None) -> None:
        """Remove operations or whole services.

        Args:
            ids: Ids of operations or of services.
            service_id: Remove operations from this service only.

        Raises:
            UnknownNameError: If an id is unknown or occurs in several services. Nothing is removed.
        """
        ids = set(map(str, ids if isinstance(ids, Iterable) and not isinstance(ids, str) else [ids]))
        services_by_id: dict[str, set[str]] = {identifier: set() for identifier in sorted(ids)}
        for service in self.services:
            if service_id in (None, service.id):
                names = [*(item.id for item in service.operations), *([service.id] if service_id is None else [])]
                for identifier in ids.intersection(names):
                    services_by_id[identifier].add(service.id)
        for identifier, matches in services_by_id.items():
            if len(matches) != 1:
                problem = (
                    f"occurs in {format_truncated_list(sorted(matches))}. Pass service_id" if matches else "is unknown"
                )
                raise UnknownNameError(f"The id {identifier!r} {problem}.")
        affected_ids, retained = set[str]().union(*services_by_id.values()), []
        for service in self.services:
            if service.id not in affected_ids:
                retained.append(service)
            elif service_id is not None or service.id not in ids:
                operations = tuple(item for item in service.operations if item.id not in ids)
                retained += [service._replace(operations=operations)] if operations else []
        self._set_services(retained)

    @check_scalar_arguments
    def discover(
        self,
        requests: Requests | None = None,
        k: int | None = 10,
        *,
        text: Texts | None = None,
        min_score: float | None = None,
        by: str | None = None,
        explain: bool = False,
        details: bool = False,
    ) -> Table:
        """Return the top `k` hits of each request, by descending score and then by id.

        Args:
            requests: A text, a path, a mapping from ids to texts, or a list of texts or services.
            k: None ranks the whole catalog.
            text: In place of `requests`: a text, a list of texts or a mapping from ids to texts. It is never a path.
            min_score: Omit hits with a lower score.
            by: "operation" or "service". The default is "service" only if an example has several operations
                and the catalog has several services.
            explain: Give each hit a row for its text, its best clause and each parameter.
            details: Add the columns `description` and `input_schema`, which is JSON text.
        """
        limit = len(self) if k is None else check_positive_int("k", k)
        threshold = 0 if min_score is None else check_fraction("min_score", min_score)
        by = by and check_choice("by", by, ("operation", "service"))
        index, services = self._index, parse_requests(requests, text)
        hits = _search(index, services, limit, threshold, by, explain)
        _warn_about_hits(hits, services, limit, reports_unmatched=not threshold)
        columns = {
            "query_id": np.array([request.id for request in services], object)[hits.requests],
            "rank": np.arange(1, len(hits.requests) + 1) - np.searchsorted(hits.requests, hits.requests),
            "service_id": index.service_ids[hits.entries],
            "operation_id": index.operation_ids[hits.entries],
            "score": hits.scores,
            **(list_details([index.entries[entry] for entry in hits.entries.tolist()]) if details else {}),
        }
        return build_table(columns, hits.explanations if explain else None)

    @check_scalar_arguments
    def duplicates(self, min_score: float = DEFAULT_DUPLICATE_THRESHOLD, *, explain: bool = False) -> Table:
        """Return each pair of operations that scores at least `min_score`, by descending score.

        Pairs with different HTTP methods, such as PUT and DELETE, are excluded.
        """
        from ontosim.discovery.example_search import find_duplicates

        index = self._index
        hits = find_duplicates(index, check_fraction("min_score", min_score, allow_zero=False), explain)
        columns = {
            "service_id": index.service_ids[hits.requests],
            "operation_id": index.operation_ids[hits.requests],
            "other_service_id": index.service_ids[hits.entries],
            "other_operation_id": index.operation_ids[hits.entries],
            "score": hits.scores,
        }
        return build_table(columns, hits.explanations if explain else None)

    def _set_services(self, services: Iterable[Service]) -> None:
        self._store = CatalogStore.from_catalog(self._store.summary.header._replace(services=tuple(services)))
        vars(self).pop("_index", None)


@check_scalar_arguments
def discover(
    catalogue: ServiceCatalogue | CatalogInput,
    requests: Requests | None = None,
    k: int | None = 10,
    *,
    text: Texts | None = None,
    min_score: float | None = None,
    by: str | None = None,
    explain: bool = False,
    details: bool = False,
    **options: Any,
) -> Table:
    """Rank the operations of `catalogue` for each request, which is a text or an example service.

    The arguments are those of `ServiceCatalogue` and its method `discover`. Build one to query it repeatedly.

    Examples:
        >>> discover("example:services", text="send an ambulance", k=1)["service_id"]
        ['ambulance.wsdl']
    """
    services = parse_requests(requests, text)
    if not isinstance(catalogue, ServiceCatalogue):
        catalogue = ServiceCatalogue(catalogue, requests=services, **options)
        if not len(catalogue):
            raise InputError("catalogue must contain at least one service, got none.")
    elif options:
        raise OptionError(f"catalogue is already built. Pass {', '.join(options)} to ServiceCatalogue.")
    return catalogue.discover(services, k, min_score=min_score, by=by, explain=explain, details=details)


def _search(
    index: CatalogIndex, requests: list[Service], k: int, min_score: float, by: str | None, explain: bool
) -> Hits:
    parts: list[tuple[list[int], Hits]] = []
    searched = list(enumerate(requests)) if len(index.operation_ids) else []
    if texts := {position: request.description for position, request in searched if not request.operations}:
        hits = search_texts(index, list(texts.values()), k, min_score, by == "service")
        if explain:
            from ontosim.discovery.explanation import explain_text_hits

            hits = hits._replace(explanations=list(explain_text_hits(index, list(texts.values()), hits)))
        parts.append((list(texts), hits))
    if examples := {position: request for position, request in searched if request.operations}:
        from ontosim.discovery.example_search import search_examples

        parts.append((list(examples), search_examples(index, list(examples.values()), k, min_score, by, explain)))
    return parts[0][1] if len(parts) == 1 else merge_hits(parts)


def _warn_about_hits(hits: Hits, requests: list[Service], k: int, reports_unmatched: bool) -> None:
    matched = set(hits.requests.tolist())
    if reports_unmatched and (unmatched := [item for position, item in enumerate(requests) if position not in matched]):
        is_single_text = len(requests) == 1 and not requests[0].operations
        names = (
            repr(requests[0].description[:60])
            if is_single_text
            else format_truncated_list([item.id for item in unmatched])
        )
        emit_warning(
            f"The catalogue has no word or concept of {names}, so nothing is ranked. Try other words, or --embeddings."
        )
    if hits.tied_requests:
        examples = format_truncated_list([requests[position].id for position in hits.tied_requests], max_count=1)
        emit_warning(f"The cut after k={k} is inside a tie for {examples}. Ties are ordered by id.")
