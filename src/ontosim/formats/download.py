"""Download a user-supplied URL, with a revalidated cache."""

import io
import json
import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

import httpx2

from ontosim._core.cache import compute_hash, get_cache_directory
from ontosim._core.files import open_atomic
from ontosim._core.progress import log_once, track_progress
from ontosim.errors import InputError, OutputError, emit_warning
from ontosim.formats.decompression import MAX_BYTES

PURL = "https://purl.obolibrary.org/obo/"

_TIMEOUT_SECONDS = 30
_CHUNK_BYTES = 1 << 16
_HEADERS = {
    "User-Agent": "ontosim",
    "Accept": "application/rdf+xml, text/turtle;q=0.9, */*;q=0.5",
    "Accept-Encoding": "identity",  # Only `decompress` limits the size of what it expands.
}
_CONDITIONAL_HEADERS = {"ETag": "If-None-Match", "Last-Modified": "If-Modified-Since"}


class _CachedResponse(NamedTuple):
    conditional_headers: dict[str, str]
    """The request headers that revalidate `body`."""
    target_hash: str
    """Identifies the URL after any redirects. The validators apply to that URL alone."""
    body: bytes


class _NotFoundError(InputError):
    pass


def download_file(location: str, cache: bool) -> tuple[str, bytes]:
    """Return the file name and content of an http(s) URL, or of the OBO Foundry release `obo:NAME`."""
    if not location.lower().startswith("obo:"):
        return _fetch_url(location, cache)
    name = location[len("obo:") :]
    if not re.fullmatch(r"\w[\w.-]*(/\w[\w.-]*)*", name):
        raise InputError(f"{location!r} is not the name of an OBO Foundry ontology. Write it like obo:hp.")
    if "." in name:
        return _fetch_url(PURL + name, cache)
    # Every OBO Foundry ontology is published as OWL. Most also have OBO, which is faster to parse.
    obo_url, owl_url = (f"{PURL}{name.lower()}.{extension}" for extension in ("obo", "owl"))
    if not (cache and _get_cache_path(owl_url).exists() and not _get_cache_path(obo_url).exists()):
        with suppress(_NotFoundError):
            return _fetch_url(obo_url, cache)
    return _fetch_url(owl_url, cache)


def _fetch_url(url: str, cache: bool) -> tuple[str, bytes]:
    redacted_url = re.sub(r"(?<=//)[^/]*@|[?#].*", "", url)  # Keep credentials and tokens out of messages.
    if re.match(r"\w+://[^/?#]*@", url):
        raise InputError(f"Cannot download {redacted_url}: credentials in a URL are not supported. Pass a local file.")
    cached_response = _read_cached_response(_get_cache_path(url)) if cache else None
    try:
        response = _send_request(url, redacted_url, cached_response)
    except (httpx2.HTTPError, httpx2.InvalidURL, OSError, ValueError) as error:
        status = error.response.status_code if isinstance(error, httpx2.HTTPStatusError) else 0
        cause = f"HTTP status {status}" if status else str(error).rstrip(".")
        is_client_error = httpx2.codes.is_client_error(status) and status != httpx2.codes.TOO_MANY_REQUESTS
        if cached_response is None or is_client_error:
            error_type = _NotFoundError if status == httpx2.codes.NOT_FOUND else InputError
            raise error_type(f"Cannot download {redacted_url}: {cause}. Check the URL and the network.") from error
        emit_warning(f"Cannot check {redacted_url} for a newer version ({cause}), so the copy in the cache is used.")
        response = cached_response
    if cache and response is not cached_response:
        _write_cached_response(_get_cache_path(url), response)
    return unquote(redacted_url.rstrip("/").rpartition("/")[2]), response.body


def _send_request(url: str, redacted_url: str, cached_response: _CachedResponse | None) -> _CachedResponse:
    headers = _HEADERS | (cached_response.conditional_headers if cached_response else {})
    with httpx2.stream("GET", url, headers=headers, timeout=_TIMEOUT_SECONDS, follow_redirects=True) as response:
        target_hash = compute_hash(str(response.url))  # It may contain a token.
        if cached_response and response.status_code == httpx2.codes.NOT_MODIFIED:
            return (
                cached_response
                if target_hash == cached_response.target_hash
                else _send_request(url, redacted_url, None)
            )
        response.raise_for_status()
        log_once(f"Downloading {redacted_url}")
        length, body = int(response.headers.get("Content-Length", 0)), io.BytesIO()
        for chunk in track_progress(response.iter_raw(_CHUNK_BYTES), -(-length // _CHUNK_BYTES), "Downloading"):
            body.write(chunk)
            if max(length, body.tell()) > MAX_BYTES:
                raise InputError(f"{redacted_url} is larger than the limit of {MAX_BYTES >> 30} GiB. Use a subset.")
    validators = {name: response.headers[key] for key, name in _CONDITIONAL_HEADERS.items() if key in response.headers}
    return _CachedResponse(validators, target_hash, body.getvalue())


def _get_cache_path(url: str) -> Path:
    """Return a path with the suffix of other cache entries, so that LRU eviction includes it."""
    return get_cache_directory() / f"{compute_hash(url)[:40]}.download.ontosim"


def _read_cached_response(path: Path) -> _CachedResponse | None:
    with suppress(OSError, ValueError, TypeError), path.open("rb") as stream:
        conditional_headers, target_hash, checksum = json.loads(stream.readline())
        body = stream.read()
        if compute_hash(conditional_headers, target_hash, body) == checksum:
            with suppress(OSError):
                path.touch()
            return _CachedResponse(conditional_headers, target_hash, body)
    return None


def _write_cached_response(path: Path, response: _CachedResponse) -> None:
    with suppress(OSError, OutputError):
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with open_atomic(path) as stream:
            stream.write(json.dumps([*response[:2], compute_hash(*response)]).encode() + b"\n")
            stream.write(response.body)
