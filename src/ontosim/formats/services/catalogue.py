"""`read_catalogue`: read files and directories into service records."""

import json
import os
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from ontosim._core.files import PathLike
from ontosim.errors import InputError, emit_warning, format_truncated_list
from ontosim.formats.ontologies.loading import disable_garbage_collection
from ontosim.formats.services.common import NotAServiceError, ReadContext, clean_text
from ontosim.formats.services.detection import SUPPORTED_FORMATS, deduplicate_ids, read_services
from ontosim.formats.services.files import collect_files
from ontosim.formats.services.syntax import get_suffix
from ontosim.formats.source import Source, read_source
from ontosim.ontology.services import Catalogue, Service

# A file with one of these suffixes and other content, such as an error page, is reported as broken.
_SERVICE_SUFFIXES = (".owls", ".wsdl", ".sawsdl")


def read_catalogue(paths: PathLike | Iterable[PathLike]) -> Catalogue:
    """Read a file, a directory tree, `example:services`, `-`, or a list of those.

    The format is detected from each file's content. In a directory, a malformed file is skipped with a warning,
    and a non-service file silently. Both are errors for a file given by path.
    """
    return read_locations([paths] if isinstance(paths, str | os.PathLike) else list(paths), [])


def read_locations(locations: Sequence[PathLike], referenced_paths: list[Path]) -> Catalogue:
    """Implement `read_catalogue`, and append each path that a file references to `referenced_paths`."""
    if not locations:
        raise InputError("paths must contain at least one file or directory, got an empty list.")
    source = " + ".join(map(str, locations))
    services: dict[Path, list[Service]] = {}
    contexts: dict[str, ReadContext] = {}
    broken, skipped = [], []
    with disable_garbage_collection():
        for path, directory in collect_files(locations):
            name = clean_text(path.relative_to(directory).as_posix() if directory else path.name)
            context = ReadContext(directory or path.parent, referenced_paths)
            try:
                services[path] = _read_source(read_source("-" if str(path) == "-" else path), context, not directory)
                contexts[name] = context
            except InputError as error:
                if directory is None:
                    raise
                cause = error.__cause__ or error
                if isinstance(cause, NotAServiceError) and get_suffix(path.name) not in _SERVICE_SUFFIXES:
                    skipped.append(name)
                else:
                    broken.append((name, str(cause)))
    error_summary = format_truncated_list([f"{name}: {reason.rstrip('.')}." for name, reason in broken], " ")
    if not services:
        raise InputError(f"{source} contains no readable service. {error_summary or f'Expected {SUPPORTED_FORMATS}.'}")
    if broken:
        emit_warning(f"{len(broken):,} of the files in {source} cannot be read and are skipped. {error_summary}")
    _emit_context_warnings(contexts)
    files = zip(_make_file_ids(services), services.values(), strict=True)
    identified = deduplicate_ids(service for file_id, group in files for service in _assign_ids(group, file_id))
    return Catalogue(tuple(sorted(identified, key=lambda service: service.id)), source, tuple(broken), tuple(skipped))


def read_single_file(file: Source) -> Catalogue:
    """Build a catalog from an open source, because standard input can be read only once."""
    context = ReadContext(file.path.parent if file.path else None, [])
    services = _read_source(file, context, True)
    _emit_context_warnings({file.name: context})
    return Catalogue(deduplicate_ids(_assign_ids(services, clean_text(file.name))), file.name)


def read_objects(objects: Any) -> Catalogue:
    """Read what a JSON file would contain. Objects may be dictionaries or Pydantic models, as in the MCP SDK.

    Each service has its name as its id, or `tools` if it has none.
    """
    is_one_tool = isinstance(objects, Mapping) and "name" in objects
    try:
        content = json.dumps([objects] if is_one_tool else objects, default=_convert_object).encode()
    except (TypeError, ValueError, RecursionError) as error:
        raise InputError(f"The tools cannot be converted to JSON: {error}.") from None
    with disable_garbage_collection():
        services = read_single_file(Source("the tool list", content)).services
    return Catalogue(deduplicate_ids(service._replace(id=service.name or "tools") for service in services))


def _convert_object(value: Any) -> Any:
    if hasattr(value, "model_dump"):
        return value.model_dump(mode="json", by_alias=True, exclude_none=True)
    if isinstance(value, Mapping):
        return dict(value)
    raise TypeError(f"{value!r:.60} is neither a dictionary nor a Pydantic model")


def _read_source(file: Source, context: ReadContext, is_explicit: bool) -> list[Service]:
    try:
        return read_services(file, context, is_explicit)
    except InputError as error:
        raise InputError(f"Cannot read {file.name}. {error}") from error


def _emit_context_warnings(contexts: dict[str, ReadContext]) -> None:
    if warnings := [f"In {name}, {text}." for name, context in contexts.items() for text in context.warnings]:
        emit_warning(format_truncated_list(warnings, " "))
    if references := [
        f"{ref} in {name}" for name, context in contexts.items() for ref in context.unresolved_references
    ]:
        emit_warning(
            f"{len(references):,} references are unresolved, so parameters or fields may be missing: "
            f"{format_truncated_list(references, max_count=3)}. Only relative paths inside the catalogue are opened."
        )


def _assign_ids(services: list[Service], file_id: str) -> list[Service]:
    has_servers = len(services) > 1
    return [item._replace(id=f"{file_id}#{item.name}" if has_servers and item.name else file_id) for item in services]


def _make_file_ids(paths: Iterable[Path]) -> list[str]:
    """Use file names as ids. Prefix duplicates with parent directories until they are unique."""
    path_parts = [Path(os.path.normpath(path.absolute())).parts for path in paths]
    ids = [parts[-1] for parts in path_parts]
    duplicate_indices = []
    for length in range(2, max(map(len, path_parts)) + 1):
        counts = Counter(ids)
        for index, parts in enumerate(path_parts):
            if counts[ids[index]] > 1:
                ids[index] = "/".join(parts[-length:])
                duplicate_indices.append(index)
    if duplicate_indices:
        qualified_ids = [ids[index] for index in sorted(set(duplicate_indices))]
        examples = format_truncated_list(qualified_ids, max_count=3)
        emit_warning(f"{len(qualified_ids):,} files share a name, so their ids include directories: {examples}.")
    return [name.encode(errors="replace").decode() for name in ids]
