"""The records of a catalog, cached so that a text query decodes none of them."""

import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, cast

import msgspec
import numpy as np

from ontosim._core.arrays import Array, Arrays
from ontosim._core.cache import compute_hash, get_or_compute
from ontosim._core.files import PathLike
from ontosim.errors import InputError, collect_warnings, emit_warnings
from ontosim.formats.frames import Frame, is_frame
from ontosim.formats.overrides import has_overrides
from ontosim.formats.services.files import collect_files
from ontosim.formats.services.outlines import flatten_catalog
from ontosim.formats.source import read_source
from ontosim.ontology.services import Catalogue, Service

type CatalogInput = Catalogue | Service | PathLike | Frame | Mapping[str, Any] | Iterable[Any]

_MAX_CACHED_BYTES = 1 << 30  # A larger directory contains mostly other files.


class CatalogSummary(NamedTuple):
    """What text queries need. Services are sorted by id, and so are the operations of each."""

    header: Catalogue  # Without its services.
    service_ids: list[str]
    operation_counts: list[int]
    operation_ids: list[str]
    has_concepts: bool


class CatalogStore:
    """Flattened records, or their encoded form. `key` identifies the content if it is cached."""

    def __init__(self, summary: CatalogSummary, records: tuple[Service, ...] | Array, key: str | None = None) -> None:
        self.summary, self._records, self.key = summary, records, key

    @staticmethod
    def from_catalog(catalog: Catalogue) -> CatalogStore:
        services = flatten_catalog(catalog).services
        ordered = sorted(services, key=lambda service: service.id)
        operation_ids = [sorted(operation.id for operation in service.operations) or [""] for service in ordered]
        operations = [operation for service in services for operation in service.operations]
        summary = CatalogSummary(
            catalog._replace(services=()),
            [service.id for service in ordered],
            list(map(len, operation_ids)),
            [identifier for ids in operation_ids for identifier in ids],
            any(operation.list_concepts() for operation in operations),
        )
        return CatalogStore(summary, services)

    @cached_property
    def services(self) -> tuple[Service, ...]:
        if isinstance(self._records, tuple):
            return self._records
        return msgspec.msgpack.decode(self._records.data, type=tuple[Service, ...])


def load_store(source: CatalogInput, cache: bool) -> CatalogStore:
    if isinstance(source, Catalogue):
        return CatalogStore.from_catalog(source)
    if isinstance(source, str | os.PathLike | Service):
        source = [source]
    if is_frame(source):
        from ontosim.formats.services.catalogue import read_single_file

        (service,) = read_single_file(read_source(cast(Frame, source))).services
        source = [service._replace(id="tools")]
    if isinstance(source, Iterable) and not isinstance(source, Mapping) and not hasattr(source, "model_dump"):
        source = list(source)
        if all(isinstance(item, Service) for item in source):
            return CatalogStore.from_catalog(Catalogue(tuple(source)))
        if all(isinstance(item, str | os.PathLike) for item in source):
            return _read_files(source, cache)
    from ontosim.formats.services.catalogue import read_objects

    return CatalogStore.from_catalog(read_objects(source))


def _read_files(locations: Sequence[PathLike], cache: bool) -> CatalogStore:
    """Read a catalog, cached by the content of its files and of the files that they reference."""
    with collect_warnings():  # Reading the files repeats them.
        paths = [file.path for file in collect_files(locations)]
    is_cacheable = cache and not has_overrides() and all(map(os.path.isfile, paths))
    if is_cacheable and sum(map(os.path.getsize, paths)) <= _MAX_CACHED_BYTES:
        with suppress(UnicodeEncodeError):  # A file name may have lone surrogates, which cannot be serialized.
            return _read_cached(locations, compute_hash("catalog", list(map(str, locations)), _hash_files(paths)))
    return _read_uncached(locations, [])


def _read_uncached(locations: Sequence[PathLike], referenced_paths: list[Path]) -> CatalogStore:
    from ontosim.formats.services.catalogue import read_locations

    return CatalogStore.from_catalog(read_locations(locations, referenced_paths))


def _read_cached(locations: Sequence[PathLike], key: str) -> CatalogStore:
    built: list[CatalogStore] = []

    def pack() -> Arrays:
        paths: list[Path] = []
        built.append(store := _read_uncached(locations, paths))
        references = sorted(set(map(str, paths)))
        parts = {"summary": (store.summary, references, _hash_files(references)), "records": store.services}
        return {name: np.frombuffer(msgspec.msgpack.encode(part), np.uint8) for name, part in parts.items()}

    # The referenced files are known only after reading. If they changed, their hash extends the key.
    while True:
        with collect_warnings() as diagnostics:
            arrays = get_or_compute(key, pack)
        header_type = tuple[CatalogSummary, list[str], str]
        summary, references, stored_hash = msgspec.msgpack.decode(arrays["summary"].data, type=header_type)
        if built or (current_hash := _hash_files(references)) == stored_hash:
            emit_warnings(diagnostics)
            return CatalogStore(summary, built[0].services if built else arrays["records"], key + stored_hash)
        key = compute_hash(key, current_hash)


def _hash_files(paths: Sequence[PathLike]) -> str:
    hashes = dict.fromkeys(map(str, paths), "")
    for path in filter(os.path.isfile, hashes):
        with suppress(InputError):
            hashes[path] = compute_hash(read_source(Path(path)).raw_bytes)
    return compute_hash(hashes)
