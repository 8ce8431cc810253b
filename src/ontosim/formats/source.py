"""Read the bytes of an input file, URL or standard input."""

import math
import os
import re
import sys
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ontosim._core.files import PathLike, protect_input, read_input
from ontosim.errors import InputError, OptionError
from ontosim.formats.decompression import decompress
from ontosim.formats.frames import Frame, is_frame, serialize_frame

type TableInput = PathLike | Frame

EXAMPLES_DIRECTORY = Path(__file__).parent.parent / "examples"

_search_table_suffix = re.compile(r"(?i)\.(tsv|csv|txt|xlsx?|ods|parquet)(\.gz)?$").search


class Source(NamedTuple):
    name: str
    raw_bytes: bytes | memoryview
    path: Path | None = None
    """None for a download or standard input."""

    def read_content(self) -> bytes | memoryview:
        """Return the bytes, decompressed if needed. A workbook is returned as its zip container."""
        return decompress(self.raw_bytes, self.name)


def read_source(location: TableInput, *, cache: bool = True) -> Source:
    """Read a path, `-`, `example:NAME`, an http(s) URL, `obo:NAME` or a data frame. Only a `str` is downloaded."""
    if is_frame(location):
        return Source("the data frame", serialize_frame(location))
    if not isinstance(location, str | os.PathLike):
        raise OptionError(f"Expected a path or a data frame, got {type(location).__name__}.")
    if location == "-":
        protect_input(sys.stdin.buffer)
        return Source("standard input", sys.stdin.buffer.read())
    if isinstance(location, str) and location.lower().startswith(("http://", "https://", "obo:")):
        from ontosim.formats.download import download_file

        return Source(*download_file(location, cache))
    path = resolve_path(location)
    try:
        return Source(path.name, read_input(path), path)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot read {location}: {getattr(error, 'strerror', error)}. Check the path.") from error


def is_table_path(value: object) -> bool:
    """Return whether an argument that may also be a name is a path. A `str` must name an existing table file."""
    if isinstance(value, str):
        return bool(_search_table_suffix(value)) and os.path.isfile(value)  # noqa: PTH113
    return isinstance(value, os.PathLike)


def decode_text(content: bytes | memoryview, name: str) -> str:
    """Decode UTF-8, UTF-16 or Windows-1252, without a byte-order mark. `name` is for the error message."""
    with suppress(UnicodeDecodeError):
        if "\0" not in (text := str(content, "utf-8-sig")):  # NUL suggests UTF-16 without a byte-order mark.
            return text
    from charset_normalizer import from_bytes

    encodings = ["utf_8", "utf_16", "cp1252"]
    matches = from_bytes(bytes(content), cp_isolation=encodings, threshold=math.inf, preemptive_behaviour=False)
    if not matches:
        raise InputError(f"{name} is not text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8.")
    return str(min(matches, key=lambda match: match.encoding == "cp1252"))  # cp1252 decodes almost any bytes.


def resolve_path(location: PathLike) -> Path:
    """Return the file system path of a path or of `example:NAME`."""
    if not str(location).startswith("example:"):
        return Path(location).expanduser()
    examples = {f"example:{path.stem}": path for path in sorted(EXAMPLES_DIRECTORY.iterdir())}
    if str(location) not in examples:
        raise InputError(f"There is no {location}. The examples are {', '.join(examples)}.")
    return examples[str(location)]
