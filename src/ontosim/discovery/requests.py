"""Conversion of user input to requests."""

import os
import re
from collections.abc import Iterable, Mapping
from typing import cast

from ontosim._core.files import PathLike
from ontosim.errors import OptionError
from ontosim.formats.frames import Frame, is_frame
from ontosim.formats.services.outlines import flatten_service
from ontosim.formats.source import TableInput
from ontosim.ontology.services import Catalogue, Service

type Texts = str | Mapping[str, str] | Iterable[str]
type Requests = PathLike | Frame | Service | Catalogue | Mapping[str, str] | Iterable[str | Service]

_DEFAULT_QUERY_ID = "query"
_REQUEST_FILE_PATTERN = re.compile(r"example:\S+|\S+\.(owls|wsdl|sawsdl|xml|json|ya?ml|ttl|[ct]sv|txt)", re.IGNORECASE)


def parse_requests(requests: Requests | None, text: Texts | None = None) -> list[Service]:
    """Convert one of the two arguments. A string in `requests` is a path if it has a known suffix or exists."""
    if (requests is None) == (text is None):
        raise OptionError("Pass either requests or text.")
    if isinstance(text, str | os.PathLike):
        return [make_text_request(_DEFAULT_QUERY_ID, text)]
    requests = text if requests is None else requests
    if isinstance(requests, str):
        is_file_name = _REQUEST_FILE_PATTERN.fullmatch(requests)
        if not (is_file_name or (re.search(r"[/\\]\w", requests) and os.path.exists(requests))):  # noqa: PTH110
            return [make_text_request(_DEFAULT_QUERY_ID, requests)]
    if isinstance(requests, str | os.PathLike) or is_frame(requests):
        from ontosim.formats.services.requests import read_requests

        requests = read_requests(cast(TableInput, requests))
    if isinstance(requests, Catalogue | Service):
        return list(map(flatten_service, requests.services if isinstance(requests, Catalogue) else [requests]))
    if not isinstance(requests, Iterable):
        raise OptionError(f"requests must be a text, a path, or a mapping from ids to texts, got {requests!r}.")
    keyed_requests = requests.items() if isinstance(requests, Mapping) else enumerate(requests, 1)
    return [
        flatten_service(request) if isinstance(request, Service) else make_text_request(str(key), request)
        for key, request in keyed_requests
    ]


def make_text_request(identifier: str, text: object) -> Service:
    if not isinstance(text, str) or not text.strip():
        raise OptionError(f"A text request must be a string with words, got {text!r}.")
    return Service(identifier, description=text, format="text")
